/* `scanf` and `fscanf`. */
#include "scan_stream.h"

SCANNER(scanf, scan_stream(stdin, format, arguments))
SCANNER(fscanf, scan_stream(file, format, arguments), FILE *file, )
