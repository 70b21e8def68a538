/* The process, its owner and its children. No other program is run: only how it ended is drawn. */
#define _GNU_SOURCE
#include <stdarg.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "descriptor.h"

/* Linux's PID_MAX_LIMIT. */
enum { MOST_PROCESSES = 1 << 22, PAGE_BYTES = 4096 };

static pid_t own_id;
static _Bool has_own_id;

static pid_t any_process(void) {
  pid_t id = __cinch_any_int();
  __cinch_assume((id > 0) & (id <= MOST_PROCESSES));
  return id;
}

pid_t __cinch_own_process(void) {
  if (!has_own_id) own_id = any_process();
  has_own_id = 1;
  return own_id;
}

pid_t getpid(void) { return __cinch_own_process(); }
/* It changes when the parent ends. */
pid_t getppid(void) { return any_process(); }
pid_t setsid(void) { return unless_failed(may_fail(), __cinch_own_process()); }

struct identity {
  _Bool is_drawn;
  unsigned real, effective;
};

static struct identity user, group;

static struct identity *drawn(struct identity *identity) {
  if (!identity->is_drawn) *identity = (struct identity){1, __cinch_any_int(), __cinch_any_int()};
  return identity;
}

/* A privileged process sets the real id as well. */
static int change(struct identity *identity, unsigned id, int may_set_real) {
  int sets_real = may_set_real & ((drawn(&user)->effective == 0) | __cinch_choose_bool()), fails = may_fail();
  identity->real = __cinch_select_int(!fails & sets_real, id, drawn(identity)->real);
  identity->effective = __cinch_select_int(fails, identity->effective, id);
  return -fails;
}

uid_t getuid(void) { return drawn(&user)->real; }
uid_t geteuid(void) { return drawn(&user)->effective; }
gid_t getgid(void) { return drawn(&group)->real; }
gid_t getegid(void) { return drawn(&group)->effective; }
int setuid(uid_t id) { return change(&user, id, 1); }
int seteuid(uid_t id) { return change(&user, id, 0); }
int setgid(gid_t id) { return change(&group, id, 1); }
int setegid(gid_t id) { return change(&group, id, 0); }

/* The processes share no memory, so each is a path of its own. */
pid_t fork(void) {
  if (may_fail()) return -1;
  pid_t child = any_process();
  __cinch_assume(child != __cinch_own_process());
  if (__cinch_choose_bool()) return child;
  own_id = child;
  return 0;
}

/* It exited with any status, or a signal ended it. */
static int any_ending(void) {
  int status = __cinch_any_int();
  __cinch_assume(((status & ~0xff00) == 0) | (((status & ~0xff) == 0) & IS_BETWEEN(status & 0x7f, 1, 64)));
  return status;
}

int system(const char *command) {
  if (!command) return __cinch_any_bool();
  length_of(command);
  return unless_failed(may_fail(), any_ending());
}

static pid_t await(pid_t wanted, int *status, int options) {
  if (options & ~WNOHANG) __cinch_unsupported("waiting for a process to stop or go on");
  if (may_fail()) return -1;
  if (options && __cinch_choose_bool()) return 0;
  __cinch_inexact_if(status != NULL, "how a child process ended");
  if (status) *status = any_ending();
  return wanted > 0 ? wanted : any_process();
}

pid_t wait(int *status) { return await(-1, status, 0); }
pid_t waitpid(pid_t wanted, int *status, int options) { return await(wanted, status, options); }

static void check_strings(char *const *strings) {
  extern char *__cinch_environment_block[];
  if (strings == __cinch_environment_block) return;
  while (strings && *strings) length_of(*strings++);
}

/* On success this program is over. */
static int replace_program(const char *path, char *const *arguments, char *const *environment) {
  length_of(path);
  check_strings(arguments);
  check_strings(environment);
  if (may_fail()) return -1;
  __builtin_abort();
}

int execv(const char *path, char *const *arguments) { return replace_program(path, arguments, NULL); }
int execvp(const char *path, char *const *arguments) { return replace_program(path, arguments, NULL); }
int execve(const char *path, char *const *arguments, char *const *environment) {
  return replace_program(path, arguments, environment);
}

#define EXEC_LIST(name)                                               \
  int name(const char *path, const char *argument, ...) {             \
    va_list rest;                                                     \
    va_start(rest, argument);                                         \
    for (; argument; argument = va_arg(rest, const char *)) length_of(argument); \
    va_end(rest);                                                     \
    return replace_program(path, NULL, NULL);                         \
  }

EXEC_LIST(execl)
EXEC_LIST(execlp)

static int page_size(void) {
  __cinch_note_assumption("a page has 4096 bytes");
  return PAGE_BYTES;
}

int getpagesize(void) { return page_size(); }

long sysconf(int name) {
  static long processors;
  switch (name) {
  case _SC_PAGESIZE: return page_size();
  case _SC_CLK_TCK: return 100;
  case _SC_OPEN_MAX: return any_size_between(20, __INT_MAX__);
  case _SC_NPROCESSORS_CONF: return processors ? processors : (processors = any_size_between(1, 8192));
  case _SC_NPROCESSORS_ONLN: return any_size_between(1, 8192);
  default: __cinch_unsupported("this name for sysconf");
  }
}

int gethostname(char *buffer, size_t size) {
  size_t length = any_size_between(0, 64);
  memcpy(buffer, any_text("the host name", length), min_size(length + 1, size));
  return -fails_if(length >= size, ENAMETOOLONG);
}

/* Linux completes any request of up to 256 bytes. */
ssize_t getrandom(void *buffer, size_t size, unsigned flags) {
  if (may_fail()) return -1;
  size_t length = size <= 256 ? size : any_size_between(256, size);
  __cinch_make_input(buffer, length, "random bytes");
  return length;
}

int getentropy(void *buffer, size_t size) {
  if (may_fail_or(size > 256, EIO)) return -1;
  __cinch_make_input(buffer, size, "random bytes");
  return 0;
}
