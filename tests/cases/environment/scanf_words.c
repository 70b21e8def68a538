// expect: safe
// expect: unsafe invalid-deref | -DNO_WIDTH
// expect: unsafe invalid-deref | -DNO_ROOM_FOR_ZERO
// expect: unsafe invalid-deref | -DLINE
// expect: unsafe assertion | -DPASSWORD
// repeat: ILP32
#include <assert.h>
#include <stdio.h>
#include <string.h>
int main(void) {
  char word[8], letter;
#if NO_WIDTH
  scanf("%s", word); // fails: NO_WIDTH
#elif NO_ROOM_FOR_ZERO
  scanf("%8s", word); // fails: NO_ROOM_FOR_ZERO
#elif LINE
  scanf("%[^\n]", word); // fails: LINE
#elif PASSWORD
  if (scanf("%7s", word) == 1) assert(strcmp(word, "secret")); // fails: PASSWORD
#endif
  if (scanf("%7s", word) == 1) assert(!strchr(word, ' '));
  if (scanf("%7[a-c]", word) == 1) assert(word[0] && strspn(word, "abc") == strlen(word));
  if (scanf(" %c", &letter) == 1) assert(letter != '\n');
}
