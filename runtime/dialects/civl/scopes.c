/* Scopes: the blocks that they own, the variables that live in them, and their tree. */
#include "civl.h"

#include <scope.cvh>

struct __civl_scope __civl_root;

static _Thread_local $scope innermost;

$scope __civl_enter($scope parent, int slot_count) {
    size_t size = sizeof(struct __civl_scope) + slot_count * sizeof(struct __civl_slot);
    $scope scope = memset(__cinch_create(size, "a scope"), 0, size);
    scope->__parent = parent;
    scope->__previous = innermost;
    scope->__holders = 1;
    scope->__slot_count = slot_count;
    /* That tells a scope from a `$heap`. */
    __cinch_set_owner(scope, scope);
    return innermost = scope;
}

void __civl_end_heap(void *heap) { __cinch_require_no_blocks(heap); }

static void destroy_cell(struct __civl_slot *slot) {
    if (!slot->__is_cell) return;
    __civl_end_heap(slot->__address);
    __cinch_destroy(slot->__address);
}

static void let_go($scope scope) {
    if (--scope->__holders > 0) return;
    __cinch_require_no_blocks(scope);
    for (int slot = 0; slot < scope->__slot_count; slot++) destroy_cell(&scope->__slots[slot]);
    __cinch_destroy(scope);
}

void __civl_leave($scope *scope) {
    ATOMICALLY;
    innermost = (*scope)->__previous;
    let_go(*scope);
}

void __civl_unwind(void) {
    for ($scope scope; (scope = innermost);) __civl_leave(&scope);
}

void __civl_hold($scope scope) {
    for (; scope != &__civl_root; scope = scope->__parent) scope->__holders++;
}

void __civl_release($scope scope) {
    while (scope && scope != &__civl_root) {
        $scope parent = scope->__parent;
        let_go(scope);
        scope = parent;
    }
}

/* `$malloc` cannot fail. */
void *__civl_own(void *block, void *owner) {
    __cinch_assume(block != NULL);
    __cinch_require_readable(owner, 1);
    if (owner != &__civl_root) __cinch_set_owner(block, owner);
    return block;
}

void $free(void *block) { free(block); }

void __civl_free_from(void *owner, void *block) {
    void *actual = __cinch_owner_of(block);
    if (block && owner != (actual ? actual : &__civl_root))
        __cinch_fail("invalid-free", "the block is not from this heap");
    free(block);
}

/* A jump back may repeat a declaration. */
void __civl_create_cell($scope scope, int index, const void *model) {
    struct __civl_slot *slot = &scope->__slots[index];
    destroy_cell(slot);
    slot->__address = __cinch_create_like(model);
    slot->__is_cell = 1;
    __cinch_set_owner(slot->__address, scope);
}

void *__civl_create_global(const void *model) {
    return memset(__cinch_create_like(model), 0, __cinch_object_size(model));
}

void $input(void *object, const char *name) { __cinch_make_input(object, __cinch_object_size(object), name); }

size_t __civl_length(long long length) {
    require(length >= 0, "the length of an array is negative");
    return length;
}

void __civl_initialize(void *object, const void *value) {
    size_t size = __cinch_object_size(value);
    memcpy(object, value, size);
    memset((char *)object + size, 0, __cinch_object_size(object) - size);
}

void __civl_clear(void *start, size_t length) { memset(start, 0, length); }

$scope __civl_scope_of(void *object) {
    __cinch_require_readable(object, 1);
    void *owner = __cinch_owner_of(object);
    while (owner && __cinch_owner_of(owner) != owner) owner = __cinch_owner_of(owner);
    return owner ? owner : &__civl_root;
}

$scope $scope_parent($scope scope) { return scope->__parent; }

_Bool __civl_is_same_scope($scope left, $scope right) {
    if (left) __cinch_require_readable(left, 1);
    if (right) __cinch_require_readable(right, 1);
    return left == right;
}

_Bool __civl_is_within($scope inner, $scope outer) {
    __cinch_require_readable(outer, 1);
    while (inner != outer && inner != &__civl_root) inner = inner->__parent;
    return inner == outer;
}

_Bool __civl_is_strictly_within($scope inner, $scope outer) {
    return __civl_is_within(inner, outer) && inner != outer;
}

$scope __civl_common_scope($scope left, $scope right) {
    while (!__civl_is_within(left, right)) right = right->__parent;
    return right;
}
