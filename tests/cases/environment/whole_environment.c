// expect: unknown unsupported
#include <string.h>
extern char **environ;
int main(void) { return environ[0] && strlen(environ[0]) > 10; }
