// expect: safe undefined-behaviour | --property unreach-call --engine symex -DLENGTH=0
// expect: unsafe assertion | --property unreach-call --engine symex -DLENGTH=1 -DBUG
// The first schedule runs off the array, which must not hide the one in which the string has an end.
#include <pthread.h>
#include <string.h>
extern void reach_error(void);
static char text[2] = {1, 1};
static void *blink(void *unused) { return text[1] = 0, text[1] = 1, NULL; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, blink, 0);
  if (strlen(text) == LENGTH) reach_error(); // fails: BUG
  pthread_join(thread, 0);
}
