/* Converts between counts of seconds and dates. */
#include <limits.h>

#include "calendar.h"

char *tzname[2] = {"UTC", "UTC"};
long timezone;
int daylight;

void tzset(void) { assume_utc(); }

/* The value is in that range already. Saying so spares the solver from proving it through the divisions. */
static int known_within(unsigned value, unsigned least, unsigned most) {
  return __cinch_select_int((value >= least) & (value <= most), value, least);
}

/* For the years 1000 to 9999, where nearly everything fits 32 bits. */
static void fill_date(struct tm *date, long long time) {
  unsigned long long seconds = (unsigned long long)time + (unsigned long long)DAYS_BEFORE_1970 * DAY_SECONDS;
  unsigned days = (unsigned)(seconds >> 7) / (DAY_SECONDS >> 7), second = (seconds - days * DAY_SECONDS) & 0x1FFFF;
  unsigned quarters = 4 * days + 3, century = quarters / ERA_DAYS, in_century = quarters % ERA_DAYS | 3;
  unsigned year = 100 * century + in_century / 1461, day = in_century % 1461 / 4, month = (5 * day + 2) / 153;
  int is_next_year = day >= DAYS_FROM_MARCH_TO_JANUARY;
  unsigned before_march = 59 + ((year % 4 == 0) & ((in_century >= 1461) | (century % 4 == 0)));
  unsigned year_day = day + __cinch_select_int(is_next_year, -DAYS_FROM_MARCH_TO_JANUARY, before_march);
  date->tm_year = known_within(year + is_next_year, 1000, 9999) - 1900;
  date->tm_mon = known_within(month + __cinch_select_int(is_next_year, -10, 2), 0, 11);
  date->tm_mday = known_within(day - days_before_month(month) + 1, 1, 31);
  date->tm_yday = known_within(year_day, 0, 365);
  date->tm_wday = known_within((days + 3) % 7, 0, 6);
  date->tm_hour = known_within(second / 3600, 0, 23);
  date->tm_min = known_within(second / 60 % 60, 0, 59);
  date->tm_sec = known_within(second % 60, 0, 59);
}

static struct tm *overflow(void) {
  errno = EOVERFLOW;
  return NULL;
}

static struct tm *to_date(long long time, struct tm *result, const char *zone) {
  const long long start_of_1000 = -30610224000, start_of_10000 = 253402300800;
  const long long era_seconds = (long long)ERA_DAYS * DAY_SECONDS;
  struct tm date = {.tm_zone = zone};
  __cinch_output(time);
  if ((time >= start_of_1000) & (time < start_of_10000)) {
    fill_date(&date, time);
  } else {
    fill_date(&date, time % era_seconds);
    long long year = date.tm_year + time / era_seconds * ERA_YEARS;
    if ((year < INT_MIN) | (year > INT_MAX)) return overflow();
    date.tm_year = year;
  }
  *result = date;
  return result;
}

static struct tm *to_local_date(time_t time, struct tm *result) {
  assume_utc();
  return to_date(time, result, "UTC");
}

/* C lets each of the two overwrite the other's result. */
static struct tm unguarded_date;

struct tm *gmtime_r(const time_t *time, struct tm *result) { return to_date(*time, result, "GMT"); }
struct tm *gmtime(const time_t *time) { return to_date(*time, &unguarded_date, "GMT"); }
struct tm *localtime_r(const time_t *time, struct tm *result) { return to_local_date(*time, result); }
struct tm *localtime(const time_t *time) { return to_local_date(*time, &unguarded_date); }

static time_t normalize(struct tm *date, long long time, const char *zone) {
  if (time != (time_t)time) return overflow(), -1;
  return to_date(time, date, zone) ? time : -1;
}

/* Summer time in a zone that has none counts as one hour ahead. */
static time_t from_local_date(struct tm *date) {
  assume_utc();
  return normalize(date, (unsigned long long)seconds_of(date) - 3600 * (date->tm_isdst > 0), "UTC");
}

time_t timegm(struct tm *date) { return normalize(date, seconds_of(date), "GMT"); }
time_t mktime(struct tm *date) { return from_local_date(date); }
time_t timelocal(struct tm *date) { return from_local_date(date); }
int dysize(int year) { return 365 + is_leap(year); }

/* The difference is exact before it is rounded. */
double difftime(time_t end, time_t start) {
  unsigned long long ahead = (unsigned long long)end - start;
  double magnitude = __cinch_select_u64(end < start, -ahead, ahead);
  return __cinch_select_double(end < start, -magnitude, magnitude);
}
