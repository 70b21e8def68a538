/* Fused multiplication and addition. The product of two `long double`s is too wide for the machine's integers. */
#define WITHOUT_LONG_DOUBLE
#define TEMPLATE "fma_functions.h"
#include "for_each_float.h"
