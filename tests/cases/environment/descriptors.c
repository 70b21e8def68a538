// expect: safe
// expect: unsafe invalid-deref | -DFULL_BUFFER
// expect: unsafe invalid-deref | -DUNCHECKED
// expect: unsafe vararg | -DNO_MODE
// repeat: ILP32
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
int main(void) {
  char buffer[4096];
  struct stat status;
#if NO_MODE
  open("new", O_WRONLY | O_CREAT); // fails: NO_MODE
#endif
  int file = open("data", O_RDONLY);
  if (file < 0 || fstat(file, &status)) return 1;
  assert(status.st_size >= 0 && write(file, "x", 1) == -1);
#if FULL_BUFFER
  ssize_t length = read(file, buffer, sizeof buffer);
#else
  ssize_t length = read(file, buffer, sizeof buffer - 1);
#endif
#ifndef UNCHECKED
  if (length < 0) return 1;
#endif
  buffer[length] = 0; // fails: FULL_BUFFER UNCHECKED
  close(file);
  assert(read(file, buffer, 1) == -1 && errno == EBADF);
}
