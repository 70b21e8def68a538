/* The barriers of `concurrency.cvh`. */
#include "civl.h"

#include <concurrency.cvh>

/* A place is RELEASED only between the two calls of a split barrier. */
enum status { AWAY, WAITING, RELEASED };

struct __civl_barrier {
    int size, waiting_count;
    struct place {
        _Bool is_taken;
        unsigned char status;
    } places[];
};

struct __civl_barrier_handle {
    $gbarrier global;
    int place;
};

$gbarrier $gbarrier_create($scope scope, int size) {
    require(size >= 0, "the size of a barrier is negative");
    $gbarrier global = __civl_own(calloc(1, sizeof *global + size * sizeof(struct place)), scope);
    global->size = size;
    return global;
}

$barrier $barrier_create($scope scope, $gbarrier global, int place) {
    ATOMICALLY;
    require(0 <= place && place < global->size, "the barrier has no such place");
    require(!global->places[place].is_taken, "this place of the barrier is taken already");
    global->places[place].is_taken = 1;
    $barrier barrier = __civl_own(malloc(sizeof *barrier), scope);
    barrier->global = global;
    barrier->place = place;
    return barrier;
}

void $gbarrier_destroy($gbarrier global) { free(global); }
void $barrier_destroy($barrier barrier) { free(barrier); }
int $get_nprocs($gbarrier global) { return global->size; }

static unsigned char *status_of($barrier barrier) { return &barrier->global->places[barrier->place].status; }

/* If that makes `count`, calls the action, and gives those who wait the status `opened`. */
static void arrive($barrier barrier, int count, void action(void), enum status opened) {
    ATOMICALLY;
    $gbarrier global = barrier->global;
    require(*status_of(barrier) == AWAY, "this place has come to the barrier already");
    *status_of(barrier) = WAITING;
    if (++global->waiting_count < count && global->waiting_count < global->size) return;
    if (action) action();
    for (int place = 0; place < global->size; place++)
        if (global->places[place].status == WAITING) global->places[place].status = opened;
    global->waiting_count = 0;
}

static void pass($barrier barrier, int count, void action(void), void pause(void)) {
    arrive(barrier, count, action, AWAY);
    pause();
    ATOMICALLY;
    if (*status_of(barrier) == WAITING) __cinch_block("the others at a barrier");
}

void $barrier_call($barrier barrier) { pass(barrier, barrier->global->size, NULL, __civl_step); }
void $barrier_call_yield($barrier barrier) { pass(barrier, barrier->global->size, NULL, $yield); }
void $barrier_call_subset($barrier barrier, int count) { pass(barrier, count, NULL, __civl_step); }

void $barrier_call_execute($barrier barrier, void action(void)) {
    pass(barrier, barrier->global->size, action, __civl_step);
}

$gibarrier $gibarrier_create($scope scope, int size) { return $gbarrier_create(scope, size); }
$ibarrier $ibarrier_create($scope scope, $gibarrier global, int place) { return $barrier_create(scope, global, place); }
void $gibarrier_destroy($gibarrier global) { free(global); }
void $ibarrier_destroy($ibarrier barrier) { free(barrier); }
void $ibarrier_arrive($ibarrier barrier) { arrive(barrier, barrier->global->size, NULL, RELEASED); }

_Bool __civl_can_pass($ibarrier barrier) { return *status_of(barrier) == RELEASED; }

void $ibarrier_wait($ibarrier barrier) {
    ATOMICALLY;
    if (!__civl_can_pass(barrier)) __cinch_block("the others at a barrier");
    *status_of(barrier) = AWAY;
}
