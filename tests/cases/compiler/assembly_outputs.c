// flags: --property unreach-call
// expect: safe
// expect: unsafe assertion | -DFENCED
// expect: unknown inexact-model | -DRESULT
// expect: unknown inexact-model | -DMEMORY
// expect: not-safe | -DADDRESS
// expect: safe | -DPOINTER
// expect: safe | -DBARRIER
// expect: unknown unsupported | -DTHROUGH
// expect: unknown unsupported | -DCALL
// repeat: ILP32
void reach_error(void);

int counter, other;

void pause(void) { other = 1; }

int main(void) {
  unsigned low = 0, high;
  __asm__ volatile("mfence" ::: "memory");
#ifdef FENCED
  reach_error(); // fails: FENCED
#endif
  __asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
  __asm__ volatile("lock; addl %1, %0" : "+m"(counter) : "ir"(low) : "memory");
#if defined RESULT
  if (low == 7) reach_error();
#elif defined MEMORY
  if (counter) reach_error();
#elif defined ADDRESS
  unsigned long address;
  __asm__("mov %1, %0" : "=r"(address) : "r"((unsigned long)&other));
  *(int *)address = 1;
#elif defined POINTER
  __asm__("mov %1, %0" : "=r"((unsigned long){0}) : "r"(&other));
#elif defined BARRIER
  __asm__("pause" : "=r"((unsigned long){0}) : "0"(&counter));
#elif defined THROUGH
  __asm__("movl $1, (%0)" : : "r"(&other) : "memory");
#elif defined CALL
  __asm__("call main");
#endif
  if (other || low % 8 > 7) reach_error();
}
