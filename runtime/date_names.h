/* The names of days and months in the C locale. */
#ifndef CINCH_DATE_NAMES_H
#define CINCH_DATE_NAMES_H

enum { NAME_SIZE = 10, ABBREVIATION = 3 };

static const char weekdays[][NAME_SIZE] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                           "Thursday", "Friday", "Saturday"};
static const char months[][NAME_SIZE] = {"January", "February", "March",     "April",   "May",      "June",
                                         "July",    "August",   "September", "October", "November", "December"};

#endif
