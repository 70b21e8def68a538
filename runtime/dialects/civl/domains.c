/* Ranges and domains. */
#include "civl.h"

#include <domain.cvh>

struct __civl_cursor __civl_domain_cursor($domain domain, int dimension) {
    require(domain.__dimension == dimension, "the domain's dimension is not the number of variables");
    return (struct __civl_cursor){.__domain = domain};
}

struct __civl_cursor __civl_range_cursor($range range, int dimension) {
    return __civl_domain_cursor(($domain){1, {range}}, dimension);
}

static int first_of(const $range *range) {
    require(range->__step != 0, "the step of a range is 0");
    return range->__step > 0 ? range->__low : range->__high;
}

/* Moves to the next tuple in lexicographic order, if there is one. */
_Bool __civl_advance(struct __civl_cursor *cursor) {
    const $range *ranges = cursor->__domain.__ranges;
    int dimension = cursor->__domain.__dimension;
    if (!cursor->__has_started) {
        for (int index = 0; index < dimension; index++) {
            cursor->__tuple[index] = first_of(&ranges[index]);
            if (ranges[index].__low > ranges[index].__high) return 0;
        }
        return cursor->__has_started = 1;
    }
    for (int index = dimension - 1; index >= 0; index--) {
        long long next = (long long)cursor->__tuple[index] + ranges[index].__step;
        if ((ranges[index].__low <= next) & (next <= ranges[index].__high)) {
            cursor->__tuple[index] = next;
            return 1;
        }
        cursor->__tuple[index] = first_of(&ranges[index]);
    }
    return 0;
}

int $dimension_of($domain domain) { return domain.__dimension; }

$range $range_of_rectangular_domain($domain domain, int index) {
    require(0 <= index && index < domain.__dimension, "the domain has no such dimension");
    return domain.__ranges[index];
}

int $low_of_regular_range($range range) { return range.__low; }
int $high_of_regular_range($range range) { return range.__high; }
int $step_of_regular_range($range range) { return range.__step; }
