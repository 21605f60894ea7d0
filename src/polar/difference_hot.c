#include "polar/difference_kernel.h"

RHAM_POINT void difference_plane(const rham_difference_args *args, int terms, int i)
{
  const rham_difference_args a = *args;
  for (int j = 0; j < a.count[1]; j++) {
    RHAM_SIMD
    for (int k = 0; k < a.count[2]; k++) rham_difference_entry(&a, terms, i, j, k);
  }
}

void RHAM_HOT(rham_difference)(const rham_difference_args *a, int threads)
{
  RHAM_PARALLEL_FOR(threads, (int64_t)a->count[0] * a->count[1] * a->count[2])
  for (int i = 0; i < a->count[0]; i++) switch (a->terms) {
    case 0: difference_plane(a, 0, i); break;
    case 1: difference_plane(a, 1, i); break;
    case 2: difference_plane(a, 2, i); break;
    default: difference_plane(a, 3, i);
    }
}
