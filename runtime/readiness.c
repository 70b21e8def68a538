/* Waiting for descriptors. Any of those asked about may be ready. */
#include <poll.h>
#include <sys/select.h>

#include "descriptor.h"

int poll(struct pollfd *requests, nfds_t count, int timeout) {
  if (may_fail()) return -1;
  int ready = 0;
  for (struct pollfd *request = requests; count--; request++) {
    int events = __cinch_choose_int() & (request->events | POLLERR | POLLHUP);
    events = __cinch_select_int(has_trait(request->fd, IS_CLOSED), POLLNVAL, events);
    request->revents = __cinch_select_int(request->fd < 0, 0, events);
    ready += request->revents != 0;
  }
  __cinch_assume((ready > 0) | (timeout >= 0));
  return ready;
}

/* Keeps any of the first `count` members, and returns how many. */
static int keep_some(fd_set *set, int count) {
  unsigned long *words = (unsigned long *)set;
  int kept = 0;
  for (; set && count > 0; count -= NFDBITS, words++) {
    unsigned long asked = __cinch_select_size(count < NFDBITS, (1UL << count % NFDBITS) - 1, -1);
    kept += __builtin_popcountl(*words &= asked & __cinch_choose_size());
  }
  return kept;
}

/* Linux leaves in the timeout how much of it remains. */
int select(int count, fd_set *readable, fd_set *writable, fd_set *exceptional, struct timeval *timeout) {
  if (may_fail_or(count < 0, EINVAL)) return -1;
  int ready = keep_some(readable, count) + keep_some(writable, count) + keep_some(exceptional, count);
  __cinch_assume((ready > 0) | (timeout != NULL));
  if (timeout) {
    size_t seconds = any_size_between(0, __cinch_select_size(ready, timeout->tv_sec, 0));
    size_t most = __cinch_select_size(seconds < (size_t)timeout->tv_sec, 999999, timeout->tv_usec);
    *timeout = (struct timeval){seconds, any_size_between(0, __cinch_select_size(ready, most, 0))};
  }
  return ready;
}

long __fdelt_chk(long number) {
  if ((unsigned long)number >= FD_SETSIZE) __cinch_fail("invalid-deref", "a descriptor outside an fd_set");
  return number / NFDBITS;
}
