/* string.h. `memcpy`, `memmove` and `memset` are primitives of the machine. */
#include <stdlib.h>
#include <string.h>

size_t strlen(const char *text) {
  size_t length = 0;
  while (text[length]) length++;
  return length;
}

size_t strnlen(const char *text, size_t most) {
  size_t length = 0;
  while (length < most && text[length]) length++;
  return length;
}

int strncmp(const char *left, const char *right, size_t most) {
  for (size_t i = 0; i < most; i++) {
    unsigned char first = left[i], second = right[i];
    if (first != second) return first - second;
    if (!first) break;
  }
  return 0;
}

int strcmp(const char *left, const char *right) { return strncmp(left, right, (size_t)-1); }

int memcmp(const void *left, const void *right, size_t length) {
  const unsigned char *first = left, *second = right;
  /* C lets an implementation read both ranges whole, wherever they first differ. */
  if (length) (void)*(volatile const char *)&first[length - 1], (void)*(volatile const char *)&second[length - 1];
  for (size_t i = 0; i < length; i++)
    if (first[i] != second[i]) return first[i] - second[i];
  return 0;
}

void *memchr(const void *start, int wanted, size_t length) {
  const unsigned char *bytes = start;
  for (size_t i = 0; i < length; i++)
    if (bytes[i] == (unsigned char)wanted) return (void *)&bytes[i];
  return NULL;
}

char *strchr(const char *text, int wanted) {
  for (; *text != (char)wanted; text++)
    if (!*text) return NULL;
  return (char *)text;
}

char *strcpy(char *target, const char *source) { return memcpy(target, source, strlen(source) + 1); }

char *strncpy(char *target, const char *source, size_t size) {
  size_t length = strnlen(source, size);
  memcpy(target, source, length);
  memset(target + length, 0, size - length);
  return target;
}

char *strcat(char *target, const char *source) {
  strcpy(target + strlen(target), source);
  return target;
}

char *strdup(const char *text) {
  size_t size = strlen(text) + 1;
  char *copy = malloc(size);
  return copy ? memcpy(copy, text, size) : NULL;
}
