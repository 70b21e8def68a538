/* Clocks and sleeping. The time of day is arbitrary at each reading, since it can be set back. The other clocks
 * never decrease. No signal handler runs, so no sleep is interrupted. */
#include <limits.h>
#include <sys/time.h>
#include <time.h>

#include "branchless.h"

enum { BILLION = 1000000000 };

/* Linux counts nanoseconds in 64 bits, which bounds every clock. */
#define MOST_SECONDS (sizeof(time_t) == 8 ? LLONG_MAX / BILLION : INT_MAX)

/* The least that each clock can show next. */
static struct timespec earliest[CLOCK_TAI + 1];
/* Until then sleeping changes nothing, so a loop that polls and sleeps comes back to the same state. */
static int was_read;

static long any_between(long least, long most) {
  long value = __cinch_any_long();
  __cinch_assume((value >= least) & (value <= most));
  return value;
}

static int fail_with(int code) {
  errno = code;
  return -1;
}

static int is_time_of_day(clockid_t clock) {
  return (clock == CLOCK_REALTIME) | (clock == CLOCK_REALTIME_COARSE) | (clock == CLOCK_TAI);
}

static int is_valid(clockid_t clock) {
  if ((clock < 0) | (clock == CLOCK_REALTIME_ALARM) | (clock == CLOCK_BOOTTIME_ALARM))
    __cinch_unsupported("clocks of devices, alarms and other processes");
  return (clock <= CLOCK_BOOTTIME) | (clock == CLOCK_TAI);
}

static int read_clock(clockid_t clock, struct timespec *result) {
  if (!is_valid(clock)) return fail_with(EINVAL);
  /* From 2038 on, the time of day does not fit in 32 bits. */
  if (sizeof(time_t) == 4 && is_time_of_day(clock) && __cinch_any_bool()) return fail_with(EOVERFLOW);
  struct timespec *least = &earliest[clock];
  struct timespec now = {any_between(0, MOST_SECONDS), any_between(0, BILLION - 1)};
  if (!is_time_of_day(clock)) {
    __cinch_assume((now.tv_sec > least->tv_sec) | ((now.tv_sec == least->tv_sec) & (now.tv_nsec >= least->tv_nsec)));
    *least = now;
    was_read = 1;
  }
  *result = now;
  return 0;
}

int clock_gettime(clockid_t clock, struct timespec *result) { return read_clock(clock, result); }

int timespec_get(struct timespec *result, int base) {
  return base == TIME_UTC && read_clock(CLOCK_REALTIME, result) == 0 ? base : 0;
}

int clock_getres(clockid_t clock, struct timespec *result) {
  if (!is_valid(clock)) return fail_with(EINVAL);
  /* One tick at the lowest rate that Linux offers. */
  if (result) *result = (struct timespec){0, any_between(1, BILLION / 100)};
  return 0;
}

int timespec_getres(struct timespec *result, int base) {
  return base == TIME_UTC && clock_getres(CLOCK_REALTIME, result) == 0 ? base : 0;
}

time_t time(time_t *result) {
  time_t now = any_between(-1, MOST_SECONDS);
  set_errno_if(now == -1, EOVERFLOW);
  if (result) *result = now;
  return now;
}

int gettimeofday(struct timeval *result, void *zone) {
  *result = (struct timeval){any_between(0, MOST_SECONDS), any_between(0, 999999)};
  if (zone) *(struct timezone *)zone = (struct timezone){0};
  return 0;
}

clock_t clock(void) {
  static clock_t latest;
  /* A 32-bit count of microseconds wraps within the hour. */
  if (sizeof(clock_t) == 4) return __cinch_any_long();
  clock_t now = any_between(-1, LONG_MAX / 1000);
  __cinch_assume((now == -1) | (now >= latest));
  latest = __cinch_select_u64(now == -1, latest, now);
  return now;
}

/* Stops at the last second, so that some reading always remains possible. */
static void advance(struct timespec *least, unsigned long long seconds, unsigned nanoseconds) {
  nanoseconds += least->tv_nsec;
  int carries = nanoseconds >= BILLION;
  seconds = seconds + least->tv_sec + carries;
  least->tv_sec = __cinch_select_u64(seconds < MOST_SECONDS, seconds, MOST_SECONDS);
  least->tv_nsec = __cinch_select_int(carries, nanoseconds - BILLION, nanoseconds);
}

static int pass_time(unsigned long long seconds, unsigned nanoseconds) {
  __cinch_output(seconds, nanoseconds);
  if (!was_read) return 0;
  advance(&earliest[CLOCK_MONOTONIC], seconds, nanoseconds);
  advance(&earliest[CLOCK_BOOTTIME], seconds, nanoseconds);
  return 0;
}

static int is_duration(const struct timespec *time) {
  return (time->tv_sec >= 0) & ((unsigned long)time->tv_nsec < BILLION);
}

unsigned sleep(unsigned seconds) { return pass_time(seconds, 0); }
int usleep(unsigned microseconds) { return pass_time(microseconds / 1000000, microseconds % 1000000 * 1000); }

int nanosleep(const struct timespec *duration, struct timespec *remaining) {
  return is_duration(duration) ? pass_time(duration->tv_sec, duration->tv_nsec) : fail_with(EINVAL);
}

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time, struct timespec *remaining) {
  if ((clock != CLOCK_REALTIME) & (clock != CLOCK_MONOTONIC) & (clock != CLOCK_BOOTTIME))
    __cinch_unsupported("sleeping by this clock");
  if (!is_duration(time)) return EINVAL;
  if (!(flags & TIMER_ABSTIME)) return pass_time(time->tv_sec, time->tv_nsec);
  struct timespec *least = &earliest[clock], deadline = {0};
  advance(&deadline, time->tv_sec, time->tv_nsec);
  int is_ahead = (deadline.tv_sec > least->tv_sec) |
                 ((deadline.tv_sec == least->tv_sec) & (deadline.tv_nsec > least->tv_nsec));
  if (!is_time_of_day(clock) && is_ahead) *least = deadline;
  return 0;
}
