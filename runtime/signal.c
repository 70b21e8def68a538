/* Signals. One is delivered only when the program sends it to itself. */
#include <signal.h>

#include "failure.h"

void *memset(void *, int, size_t);
/* Defined in process.c. */
pid_t __cinch_own_process(void);

typedef unsigned long long signal_bits;

static struct sigaction actions[_NSIG];
static signal_bits blocked, pending;

static int is_invalid(int number) { return fails_if((number < 1) | (number >= _NSIG), EINVAL); }
static signal_bits bit_of(int number) { return 1ULL << (number - 1); }
static signal_bits *bits_of(const sigset_t *set) { return (signal_bits *)set; }

#define UNSTOPPABLE (bit_of(SIGKILL) | bit_of(SIGSTOP))

static void assume_none_arrives(void) {
  __cinch_note_assumption("no signal arrives from outside, and none was ignored or blocked at the start");
}

static void deliver(int number) {
  /* A stopped process is taken to be continued. */
  signal_bits harmless = bit_of(SIGCHLD) | bit_of(SIGURG) | bit_of(SIGWINCH) | bit_of(SIGCONT) | bit_of(SIGSTOP) |
                         bit_of(SIGTSTP) | bit_of(SIGTTIN) | bit_of(SIGTTOU);
  struct sigaction action = actions[number];
  if (action.sa_handler == SIG_IGN) return;
  if (action.sa_handler == SIG_DFL) {
    if (harmless & bit_of(number)) return;
    __builtin_abort();
  }
  signal_bits before = blocked;
  blocked |= (*bits_of(&action.sa_mask) | (action.sa_flags & SA_NODEFER ? 0 : bit_of(number))) & ~UNSTOPPABLE;
  if (action.sa_flags & SA_RESETHAND) actions[number].sa_handler = SIG_DFL;
  if (action.sa_flags & SA_SIGINFO) {
    siginfo_t information = {.si_signo = number, .si_code = SI_USER};
    information.si_pid = __cinch_own_process();
    action.sa_sigaction(number, &information, NULL);
  } else {
    action.sa_handler(number);
  }
  blocked = before;
}

static void deliver_pending(void) {
  while (pending & ~blocked) {
    int number = __builtin_ctzll(pending & ~blocked) + 1;
    pending &= ~bit_of(number);
    deliver(number);
  }
}

static int send_to_self(int number) {
  if (!number) return 0;
  if (is_invalid(number)) return -1;
  assume_none_arrives();
  if (number >= __SIGRTMIN && pending & bit_of(number)) __cinch_unsupported("queued real-time signals");
  pending |= bit_of(number);
  deliver_pending();
  return 0;
}

int raise(int number) { return send_to_self(number); }

int kill(pid_t process, int number) {
  if (process == 0 || process == __cinch_own_process()) return send_to_self(number);
  return -may_fail_or((unsigned)number >= _NSIG, EINVAL);
}

static int exchange_action(int number, const struct sigaction *action, struct sigaction *old) {
  if (is_invalid(number) || fails_if(action && UNSTOPPABLE & bit_of(number), EINVAL)) return -1;
  assume_none_arrives();
  struct sigaction before = actions[number];
  if (action) {
    __cinch_output(action->sa_handler, action->sa_flags);
    actions[number] = *action;
    if (action->sa_handler == SIG_IGN) pending &= ~bit_of(number);
  }
  if (old) *old = before;
  return 0;
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old) {
  return exchange_action(number, action, old);
}

static __sighandler_t exchange_handler(int number, __sighandler_t handler, int flags) {
  struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, old;
  return exchange_action(number, &action, &old) ? SIG_ERR : old.sa_handler;
}

__sighandler_t signal(int number, __sighandler_t handler) { return exchange_handler(number, handler, SA_RESTART); }

/* What `signal` means in strict ISO C. */
__sighandler_t __sysv_signal(int number, __sighandler_t handler) {
  return exchange_handler(number, handler, SA_RESETHAND | SA_NODEFER);
}

unsigned alarm(unsigned seconds) {
  static unsigned last;
  __cinch_note_assumption("no alarm goes off");
  unsigned left = any_size_between(last != 0, last);
  last = seconds;
  return left;
}

int sigemptyset(sigset_t *set) { return memset(set, 0, sizeof *set), 0; }
int sigfillset(sigset_t *set) { return memset(set, -1, sizeof *set), 0; }
int sigaddset(sigset_t *set, int number) { return is_invalid(number) ? -1 : (*bits_of(set) |= bit_of(number), 0); }
int sigdelset(sigset_t *set, int number) { return is_invalid(number) ? -1 : (*bits_of(set) &= ~bit_of(number), 0); }
int sigismember(const sigset_t *set, int number) {
  return is_invalid(number) ? -1 : (*bits_of(set) & bit_of(number)) != 0;
}

int sigprocmask(int how, const sigset_t *set, sigset_t *old) {
  signal_bits before = blocked;
  if (set) {
    if (fails_if(how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK, EINVAL)) return -1;
    signal_bits given = *bits_of(set) & ~UNSTOPPABLE;
    blocked = how == SIG_BLOCK ? blocked | given : how == SIG_UNBLOCK ? blocked & ~given : given;
  }
  if (old) *bits_of(memset(old, 0, sizeof *old)) = before;
  deliver_pending();
  return 0;
}
