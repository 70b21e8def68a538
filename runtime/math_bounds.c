/* The functions of math.h whose results no standard fixes. */
#include <math.h>

int signgam;

#define WITHOUT_LONG_DOUBLE
#define TEMPLATE "math_bounds_functions.h"
#include "for_each_float.h"
