// expect: safe
// expect: unsafe vararg | -DMISSING
// expect: unsafe vararg | -DWRONG_TYPE
// expect: unsafe vararg | -DINVALID
// expect: unsafe vararg | -DSKIPPED
// expect: unsafe vararg | -DFROM_INPUT
// expect: unsafe invalid-deref | -DUNTERMINATED
// expect: unsafe invalid-deref | -DWIDE
// expect: unsafe uninitialized | -DUNWRITTEN
// repeat: ILP32
#include <stdio.h>
#include <wchar.h>
int main(void) {
  char letters[3] = {'a', 'b', 'c'}, line[8];
  wchar_t wide[2] = {L'a', L'b'};
  int never_set;
  printf("%d %-5.3s %lld %zu %*.2f %Lg %p %c%%\n", 1, letters, 2LL, sizeof line, 8, 0.5, 1.0L, (void *)line, 'x');
  fprintf(stderr, "%2$s %1$d\n", 1, "two");
  wprintf(L"%.2ls %s\n", wide, "narrow");
#if MISSING
  printf("%d %d\n", 1); // fails: MISSING
#elif WRONG_TYPE
  fprintf(stderr, "%s\n", 1); // fails: WRONG_TYPE
#elif INVALID
  printf("100%"); // fails: INVALID
#elif SKIPPED
  printf("%2$d\n", 1, 2); // fails: SKIPPED
#elif FROM_INPUT
  if (fgets(line, sizeof line, stdin)) printf(line); // fails: FROM_INPUT
#elif UNTERMINATED
  printf("%s\n", letters); // fails: UNTERMINATED
#elif WIDE
  wprintf(L"%ls\n", wide); // fails: WIDE
#elif UNWRITTEN
  printf("%d\n", never_set); // fails: UNWRITTEN
#endif
}
