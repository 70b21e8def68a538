/* Sections for generated programs. A section is copied if the program calls a name in its heading, and has no body for it. */
//# (always)
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What a call returns. Or bytes that it first stores through an argument. Or that the last inputs come again. */
struct input {
  unsigned long long value, high_bits;
  const char *bytes;
  size_t size;
  int argument;
  long distance;
  size_t repeat_last;
  unsigned long long times;
};

static const struct input *next, *end;

static const struct input *next_input(void *const *arguments) {
  static unsigned long long repeats;
  /* Before the run, a sanitizer or this file may call the program's own version of a library function. */
  static const struct input zero;
  if (!next) return &zero;
  while (next != end) {
    const struct input *input = next++;
    if (input->repeat_last) {
      if (repeats++ < input->times) next = input - input->repeat_last;
      else repeats = 0;
    } else if (input->bytes && arguments) {
      memcpy((char *)arguments[input->argument] + input->distance, input->bytes, input->size);
    } else {
      return input;
    }
  }
  fputs("cinch: the inputs have run out\n", stderr);
  exit(0);
}

static void fail(const char *what) {
  fprintf(stderr, "cinch: %s\n", what);
  abort();
}

/* Which of the program's calls of a function fails, counted from 1. Null while calls are not the program's. */
static const struct failure {
  const char *function;
  unsigned long long call;
  int error;
} *failures;

static int fails(const char *function, unsigned long long *calls) {
  unsigned long long call = failures ? __atomic_add_fetch(calls, 1, __ATOMIC_RELAXED) : 0;
  for (const struct failure *failure = failures; call && failure->function; failure++)
    if (failure->call == call && !strcmp(failure->function, function)) return errno = failure->error, 1;
  return 0;
}
#define FAILS(function) ({ static _Alignas(8) unsigned long long calls; fails(#function, &calls); })

/* AddressSanitizer gives an empty block one byte, which this makes a part of its red zone. */
void __asan_get_shadow_mapping(size_t *scale, size_t *offset) __attribute__((weak));
__attribute__((no_sanitize("address"), noinline)) static void *guarded(void *start, size_t size) {
  size_t scale, offset;
  if (!start || size || !__asan_get_shadow_mapping) return start;
  __asan_get_shadow_mapping(&scale, &offset);
  *(unsigned char *)(((uintptr_t)start >> scale) + offset) = 0xfa;
  return start;
}

/* A block of exactly that size, so that a sanitizer sees an overrun. */
static char *block(size_t size, const char *bytes, size_t known) {
  const struct failure *listed = failures;
  failures = NULL;
  char *start = memalign(16, size);
  failures = listed;
  return guarded(memcpy(memset(start, 0, size), bytes, known), size);
}

static const char *input_file(const char *name) {
  static char path[4096];
  const char *folder = getenv("CINCH_INPUTS");
  snprintf(path, sizeof path, "%s/%s", folder ? folder : ".", name);
  return path;
}
//# LLVMFuzzerTestOneInput
static char *read_input_file(const char *name, size_t *size) {
  char *bytes = NULL;
  int file = openat(AT_FDCWD, input_file(name), O_RDONLY);
  if (file >= 0) bytes = block(*size = lseek(file, 0, SEEK_END), "", 0);
  if (!bytes || pread(file, bytes, *size, 0) != (ssize_t)*size) fail("cannot read the input file");
  return bytes;
}
//# reach_error
void reach_error(void) { fail("reach_error() is called"); }
//# __VERIFIER_error
void __VERIFIER_error(void) { fail("__VERIFIER_error() is called"); }
//# __VERIFIER_assume
void __VERIFIER_assume(int holds) { if (!holds) exit(0); }
//# __CPROVER_assume
void __CPROVER_assume(int holds) { if (!holds) exit(0); }
//# __cinch_assume
void __cinch_assume(int holds) { if (!holds) exit(0); }
//# assert
void assert(int holds) { if (!holds) fail("assertion failed"); }
//# __VERIFIER_assert
void __VERIFIER_assert(int holds) { if (!holds) fail("assertion failed"); }
//# __CPROVER_assert __CPROVER_precondition __CPROVER_postcondition
void __CPROVER_assert(int holds) { if (!holds) fail("assertion failed"); }
void __CPROVER_precondition(int holds) { __CPROVER_assert(holds); }
void __CPROVER_postcondition(_Bool holds) { __CPROVER_assert(holds); }
//# __cinch_assert __cinch_invariant
void __cinch_assert(int holds, const char *text) {
  if (holds) return;
  fprintf(stderr, "cinch: assertion failed: %s\n", text);
  abort();
}
void __cinch_invariant(int holds, const char *text) { __cinch_assert(holds, text); }
//# __VERIFIER_atomic_begin __VERIFIER_atomic_end
#include <pthread.h>
static pthread_mutex_t atomic_section = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
void __VERIFIER_atomic_begin(void) { pthread_mutex_lock(&atomic_section); }
void __VERIFIER_atomic_end(void) { pthread_mutex_unlock(&atomic_section); }
//# __cinch_make_input cinch_any_buffer klee_make_symbolic klee_int klee_range klee_choose
void __cinch_make_input(void *start) { next_input(&start); }
//# cinch_any_buffer
void *cinch_any_buffer(size_t size) {
  void *buffer = block(size, "", 0);
  __cinch_make_input(buffer);
  return buffer;
}
//# cinch_any_string
char *cinch_any_string(void) {
  const struct input *text = next_input(NULL);
  return block(text->size + 1, text->bytes, text->size);
}
//# cinch_any_bool
int cinch_any_bool(void) { return next_input(NULL)->value; }
//# cinch_any_range
long cinch_any_range(void) { return next_input(NULL)->value; }
//# klee_make_symbolic klee_int klee_range klee_choose klee_assume klee_silent_exit klee_report_error klee_abort
static uintptr_t any_word(void) {
  uintptr_t word = 0;
  next_input((void *[]){&word});
  return word;
}
void klee_make_symbolic(void *start) { next_input(&start); }
int klee_int(void) { return any_word(); }
int klee_range(void) { return any_word(); }
uintptr_t klee_choose(void) { return any_word(); }
void klee_assume(uintptr_t holds) { if (!holds) exit(0); }
void klee_silent_exit(int status) { exit(status); }
void klee_report_error(const char *file, int line, const char *message) { fail(message); }
void klee_abort(void) { fail("klee_abort() is called"); }
//# klee_prefer_cex klee_print_expr klee_warning klee_warning_once klee_open_merge klee_close_merge __CPROVER_cover
void klee_prefer_cex(void) {}
void klee_print_expr(void) {}
void klee_warning(void) {}
void klee_warning_once(void) {}
void klee_open_merge(void) {}
void klee_close_merge(void) {}
void __CPROVER_cover(void) {}
//# Frama_C_interval Frama_C_interval_split Frama_C_char_interval Frama_C_unsigned_char_interval Frama_C_short_interval Frama_C_unsigned_short_interval Frama_C_int_interval Frama_C_unsigned_int_interval Frama_C_long_interval Frama_C_unsigned_long_interval Frama_C_long_long_interval Frama_C_unsigned_long_long_interval Frama_C_size_t_interval Frama_C_ptrdiff_t_interval Frama_C_intmax_t_interval Frama_C_uintmax_t_interval Frama_C_float_interval Frama_C_double_interval Frama_C_long_double_interval Frama_C_real_interval_as_double
#define INTERVAL(name, type) type Frama_C_##name(void) { type value; memcpy(&value, next_input(NULL), sizeof value); return value; }
INTERVAL(interval, int) INTERVAL(interval_split, int) INTERVAL(char_interval, char)
INTERVAL(unsigned_char_interval, unsigned char) INTERVAL(short_interval, short) INTERVAL(unsigned_short_interval, unsigned short)
INTERVAL(int_interval, int) INTERVAL(unsigned_int_interval, unsigned int) INTERVAL(long_interval, long)
INTERVAL(unsigned_long_interval, unsigned long) INTERVAL(long_long_interval, long long) INTERVAL(unsigned_long_long_interval, unsigned long long)
INTERVAL(size_t_interval, size_t) INTERVAL(ptrdiff_t_interval, intptr_t) INTERVAL(intmax_t_interval, intmax_t)
INTERVAL(uintmax_t_interval, uintmax_t) INTERVAL(float_interval, float) INTERVAL(double_interval, double)
INTERVAL(long_double_interval, long double) INTERVAL(real_interval_as_double, double)
//# Frama_C_nondet Frama_C_nondet_ptr Frama_C_make_unknown Frama_C_abort Frama_C_update_entropy
int Frama_C_nondet(int first, int second) { return next_input(NULL)->value ? first : second; }
void *Frama_C_nondet_ptr(void *first, void *second) { return next_input(NULL)->value ? first : second; }
void Frama_C_make_unknown(void *start) { next_input(&start); }
void Frama_C_abort(void) { _Exit(0); }
void Frama_C_update_entropy(void) {}
//# rand random arc4random
int __wrap_rand(void) { return next_input(NULL)->value; }
long __wrap_random(void) { return next_input(NULL)->value; }
uint32_t __wrap_arc4random(void) { return next_input(NULL)->value; }
//# fopen fopen64 open open64
/* No real file is read or written: a name leads to an input file, or else to nothing. */
static const char *const *files;

static int open_input(const char *path, int flags) {
  for (const char *const *file = files; *file && (flags & O_ACCMODE) != O_WRONLY; file += 2)
    if (!*file[0] || !strcmp(file[0], path)) return openat(AT_FDCWD, input_file(file[1]), O_RDONLY);
  return openat(AT_FDCWD, "/dev/null", O_RDWR);
}
static FILE *open_input_stream(const char *path, const char *mode) {
  const struct failure *listed = failures;
  failures = NULL;
  FILE *stream = fdopen(open_input(path, *mode == 'r' ? O_RDONLY : O_WRONLY), *mode == 'r' ? "r" : mode);
  failures = listed;
  return stream;
}
int __wrap_open(const char *path, int flags) { return FAILS(open) ? -1 : open_input(path, flags); }
int __wrap_open64(const char *path, int flags) { return FAILS(open64) ? -1 : open_input(path, flags); }
FILE *__wrap_fopen(const char *path, const char *mode) { return FAILS(fopen) ? NULL : open_input_stream(path, mode); }
FILE *__wrap_fopen64(const char *path, const char *mode) { return FAILS(fopen64) ? NULL : open_input_stream(path, mode); }
//# asprintf
#include <stdarg.h>
int __wrap_asprintf(char **text, const char *format, ...) {
  if (FAILS(asprintf)) return -1;
  const struct failure *listed = failures;
  va_list arguments;
  va_start(arguments, format);
  failures = NULL;
  int length = vasprintf(text, format, arguments);
  failures = listed;
  va_end(arguments);
  return length;
}
//# (wrappers)
/* For any function that takes integers and pointers. Those that it does not take are passed on unread. */
#define WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g
#define WRAP(name, failure, size) \
  void *__real_##name(WORDS); \
  __attribute__((no_sanitize("memory"))) void *__wrap_##name(WORDS) { \
    return FAILS(name) ? (void *)(intptr_t)(failure) : guarded(__real_##name(a, b, c, d, e, f, g), size); \
  }
//# (changes)
/* What a device or another program stores in `volatile` objects, each just before the read that sees it. */
static const struct change {
  void *address;
  const char *bytes;
  size_t size;
} *changes;

__attribute__((no_sanitize("address"))) static void before_load(void *address) {
  if (!changes || !address || changes->address != address) return;
  memcpy(address, changes->bytes, changes->size);
  changes++;
}
void __sanitizer_cov_load1(void *address) { before_load(address); }
void __sanitizer_cov_load2(void *address) { before_load(address); }
void __sanitizer_cov_load4(void *address) { before_load(address); }
void __sanitizer_cov_load8(void *address) { before_load(address); }
void __sanitizer_cov_load16(void *address) { before_load(address); }
void __sanitizer_cov_bool_flag_init(void *start, void *end) {}
//# (stack)
#include <pthread.h>
#include <sys/mman.h>
/* `ulimit -s` would leave a small stack too little to start the program with. So a guard ends it here. */
static void limit_stack(size_t size) {
  enum { GUARD_SIZE = 1 << 20 };
  uintptr_t here = (uintptr_t)__builtin_frame_address(0), page = getpagesize();
  if (size + GUARD_SIZE < here)
    mmap((void *)((here - size - GUARD_SIZE) / page * page), GUARD_SIZE, PROT_NONE, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size < PTHREAD_STACK_MIN ? PTHREAD_STACK_MIN : size);
  pthread_setattr_default_np(&attributes);
}
//# (leaks)
/* The sanitizer looks for leaks only in `exit`. */
void __wrap_abort(void) { exit(0); }
void __wrap__exit(void) { exit(0); }
void __wrap__Exit(void) { exit(0); }
void __wrap___assert_fail(void) { exit(0); }
const char *__lsan_default_suppressions(void) { return "leak:_IO_file_doallocate\nleak:setenv\nleak:libc_freeres\n"; }
//# (error function)
/* The property forbids the call, whatever the body does. */
extern char error_function[] __asm__(ERROR_FUNCTION) __attribute__((weak));
void __cyg_profile_func_enter(void *function, void *caller) { if (function == error_function) fail(ERROR_FUNCTION "() is called"); }
void __cyg_profile_func_exit(void *function, void *caller) {}
//# (tests)
/* Coverage is written in `exit`, so a test that crashes or hangs must end there too. */
static void end_test(int signal) { exit(signal == SIGALRM ? 0 : 128 + signal); }

static void guard_test(void) {
  static char stack[1 << 16];
  const int signals[] = {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
    sigaction(signals[i], &(struct sigaction){.sa_handler = end_test, .sa_flags = SA_ONSTACK}, NULL);
  alarm(5);
}
