#include "bandwidth.h"

#include <stdlib.h>
#include <sys/mman.h>

double *create_ones(size_t bytes, bool huge_pages)
{
  double *array = aligned_alloc(2 << 20, bytes);
  if (!array) return NULL;
#ifdef MADV_HUGEPAGE
  madvise(array, bytes, huge_pages ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
#endif
  for (size_t i = 0; i < bytes / sizeof *array; i++) array[i] = 1;
  return array;
}

/* Eight independent sums keep the additions out of the way. With 4 streams each quarter of the array feeds two. */
#define DEFINE_READER(name, lanes)                                                                                     \
  static double name(const double *array, size_t bytes, int streams)                                                   \
  {                                                                                                                    \
    typedef double vector __attribute__((vector_size(8 * (lanes)), may_alias));                                        \
    const size_t count = bytes / sizeof(vector), step = streams == 1 ? 8 : 2, apart = streams == 1 ? 2 : count / 4;    \
    const vector *at = (const vector *)array;                                                                          \
    vector sums[8] = {{0}};                                                                                            \
    for (size_t i = 0; i < count / 8; i++, at += step)                                                                 \
      for (size_t k = 0; k < 8; k++) sums[k] += at[k / 2 * apart + k % 2];                                             \
    const vector all = sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];                  \
    double total = 0;                                                                                                  \
    for (int lane = 0; lane < (lanes); lane++) total += all[lane];                                                     \
    return total;                                                                                                      \
  }

DEFINE_READER(read_128, 2)
#ifdef __x86_64__
__attribute__((target("avx"))) DEFINE_READER(read_256, 4) __attribute__((target("avx512f"))) DEFINE_READER(read_512, 8)
#endif

    double read_array(const double *array, size_t bytes, int streams)
{
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return read_512(array, bytes, streams);
  if (__builtin_cpu_supports("avx")) return read_256(array, bytes, streams);
#endif
  return read_128(array, bytes, streams);
}
