/* `swscanf`. */
#define CHAR wchar_t
#define NAME(narrow, wide) wide
#include "scan_text.h"

SCANNER(swscanf, scan_text(text, format, arguments), const wchar_t *text, )
