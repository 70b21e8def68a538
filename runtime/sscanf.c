/* `sscanf`. */
#define NAME(narrow, wide) narrow
#include "scan_text.h"

SCANNER(sscanf, scan_text(text, format, arguments), const char *text, )
