#include "klee/klee.h"
