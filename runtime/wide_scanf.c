/* `wscanf` and `fwscanf`. */
#define CHAR wchar_t
#include "scan_stream.h"

SCANNER(wscanf, scan_stream(stdin, format, arguments))
SCANNER(fwscanf, scan_stream(file, format, arguments), FILE *file, )
