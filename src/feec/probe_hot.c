#include "feec/probe_kernel.h"

void RHAM_HOT(rham_probe)(const rham_probe_args *args, int64_t count, int threads)
{
  RHAM_PARALLEL_FOR(threads, 100 * count)
  for (int64_t n = 0; n < count; n++) rham_probe_point(args, n);
}
