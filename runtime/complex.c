/* The parts of a complex number, and the multiplication and division that compilers call. */
#define TEMPLATE "complex_functions.h"
#include "for_each_float.h"
