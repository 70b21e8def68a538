// expect: unknown library-call
#include "smack.h"
int main(void) { __SMACK_code("assert false;"); }
