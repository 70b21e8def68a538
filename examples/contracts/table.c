#include <cinch.h>

/* The position of the first key that is not below `key`, in sorted keys. */
int position_of(const int *keys, int count, int key)
  cinch_requires(count >= 0 && count <= 1000000 && cinch_fresh(keys, count * sizeof *keys))
  cinch_ensures(cinch_result <= count)
{
  int low = 0, high = count;
  while (low < high)
    cinch_loop_invariant(0 <= low && low <= high && high <= count)
    cinch_decreases(high - low)
  {
    int middle = low + (high - low) / 2;
    if (keys[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

int contains(const int *keys, int count, int key)
  cinch_requires(count >= 0 && count <= 1000000 && cinch_fresh(keys, count * sizeof *keys))
{
  int at = position_of(keys, count, key);
  return at < count && keys[at] == key;
}

void clear(int *keys, int count) {
  for (int i = 0; i < count; i++) keys[i] = 0;
}
