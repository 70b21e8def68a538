/* Numbers from wide strings. */
#define CHAR wchar_t
#include "text.h"

#define NAME(narrow, wide) wide
#include "parse_float.h"
#include "parse_integer.h"
