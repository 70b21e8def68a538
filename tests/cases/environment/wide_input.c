// expect: safe
// expect: unsafe invalid-deref | -DSIZE_IN_BYTES
// expect: unsafe invalid-deref | -DWORD
// expect: unsafe invalid-deref | -DPRINTED
#include <assert.h>
#include <stdio.h>
#include <wchar.h>
int main(void) {
  wchar_t line[10], copy[4];
#if SIZE_IN_BYTES
  fgetws(line, sizeof line, stdin); // fails: SIZE_IN_BYTES
#elif WORD
  wscanf(L"%ls", line); // fails: WORD
#endif
  if (!fgetws(line, 10, stdin)) return 1;
  assert(wcslen(line) < 10);
  swprintf(copy, 4, L"%ls", line);
#if PRINTED
  swprintf(copy, 10, L"%ls", line); // fails: PRINTED
#endif
}
