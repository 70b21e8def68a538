/* Pointers to nested functions. Each such function has a few copies, and a copy is bound to a scope until
 * that scope ends. */
#include "civl.h"

#define MOST_BINDINGS 64

static struct binding {
    void *copy;
    $scope scope;
} bindings[MOST_BINDINGS];

/* The copy's binding, or else the first that is unused. */
static struct binding *find(void *copy) {
    for (struct binding *binding = bindings; binding < bindings + MOST_BINDINGS; binding++)
        if (!binding->copy || binding->copy == copy) return binding;
    __cinch_unsupported("so many pointers to nested functions");
}

static _Bool is_alive($scope scope) { return __cinch_can_read(scope, 1); }

void *__civl_bind(void **copies, int count, $scope scope) {
    ATOMICALLY;
    for (int index = 0; index < count; index++)
        if (find(copies[index])->scope == scope) return copies[index];
    for (int index = 0; index < count; index++) {
        struct binding *binding = find(copies[index]);
        if (is_alive(binding->scope)) continue;
        *binding = (struct binding){copies[index], scope};
        return binding->copy;
    }
    __cinch_unsupported("pointers to one nested function in so many scopes at once");
}

$scope __civl_bound_scope(void *copy) {
    ATOMICALLY;
    $scope scope = find(copy)->scope;
    if (!is_alive(scope)) __cinch_fail("invalid-deref", "a nested function is called after its scope has ended");
    return scope;
}

$scope __civl_scope_of_function(void *function) {
    ATOMICALLY;
    return find(function)->copy ? __civl_bound_scope(function) : &__civl_root;
}
