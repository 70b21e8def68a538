/* Numbers from narrow strings. */
#include "text.h"

#define NAME(narrow, wide) narrow
#include "parse_float.h"
#include "parse_integer.h"

/* C leaves a value out of range undefined. These do what glibc does, since nearly every caller would be reported. */
int atoi(const char *text) { return to_signed(scan_integer(text, NULL, 10, C17), LONG_MAX); }
long atol(const char *text) { return to_signed(scan_integer(text, NULL, 10, C17), LONG_MAX); }
long long atoll(const char *text) { return to_signed(scan_integer(text, NULL, 10, C17), LLONG_MAX); }
double atof(const char *text) { return parse_real(text, NULL); }
