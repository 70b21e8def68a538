/* Sequences and bundles. The elements of either are an object of exactly their size, so that every access is
 * checked, and a sequence gets a new one at each change. */
#include "civl.h"

#include <bundle.cvh>
#include <seq.cvh>

static void copy(void *to, const void *from, size_t size) {
    if (size > 0) memcpy(to, from, size);
}

$bundle $bundle_pack(const void *start, int size) {
    require(size >= 0, "the size of a bundle is negative");
    void *bytes = __cinch_create(size, "a bundle");
    copy(bytes, start, size);
    return ($bundle){bytes, size};
}

int $bundle_size($bundle bundle) { return bundle.__size; }

void $bundle_unpack($bundle bundle, void *start) {
    require(bundle.__bytes, "the bundle was never packed");
    copy(start, bundle.__bytes, bundle.__size);
}

int __civl_sequence_length(void **array, size_t element_size) { return __cinch_object_size(*array) / element_size; }

static void replace(void **array, void *elements) {
    if (*array) __cinch_destroy(*array);
    *array = elements;
}

static char *create(size_t size) { return __cinch_create(size, "a sequence"); }

void __civl_fill_sequence(void **array, size_t element_size, int count, const void *value) {
    ATOMICALLY;
    char *elements = create(__civl_length(count) * element_size);
    for (int index = 0; index < count; index++) memcpy(elements + index * element_size, value, element_size);
    replace(array, elements);
}

void __civl_insert(void **array, size_t element_size, int index, const void *values, int count) {
    ATOMICALLY;
    int length = __civl_sequence_length(array, element_size);
    require(0 <= index && index <= length && count >= 0, "the insertion is outside the sequence");
    size_t before = index * element_size, added = count * element_size, after = (length - index) * element_size;
    char *old = *array, *elements = create(before + added + after);
    copy(elements, old, before);
    copy(elements + before, values, added);
    copy(elements + before + added, old + before, after);
    replace(array, elements);
}

void __civl_append(void **array, size_t element_size, const void *values, int count) {
    ATOMICALLY;
    __civl_insert(array, element_size, __civl_sequence_length(array, element_size), values, count);
}

void __civl_remove(void **array, size_t element_size, int index, void *values, int count) {
    ATOMICALLY;
    int length = __civl_sequence_length(array, element_size);
    require(0 <= index && 0 <= count && count <= length - index, "the removal is outside the sequence");
    size_t before = index * element_size, removed = count * element_size;
    size_t after = (length - index - count) * element_size;
    char *old = *array, *elements = create(before + after);
    copy(elements, old, before);
    copy(elements + before, old + before + removed, after);
    if (values) copy(values, old + before, removed);
    replace(array, elements);
}
