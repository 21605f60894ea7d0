/* One component of a tensor-product grad, curl or div, or of a transpose: a signed sum of differences. */
#ifndef RHAM_POLAR_DIFFERENCE_KERNEL_H
#define RHAM_POLAR_DIFFERENCE_KERNEL_H

#include "core/kernel.h"

typedef struct {
  const double *plus, *minus; /* in a patch, at the first row */
  int64_t stride[2];
} rham_difference_term;

typedef struct {
  rham_difference_term term[3];
  double *out;
  int32_t count[3], terms;
} rham_difference_args;
RHAM_STATIC_ASSERT(sizeof(rham_difference_args) == 120, "one layout for C and CUDA");

RHAM_POINT void rham_difference_entry(const rham_difference_args *a, int terms, int64_t i, int64_t j, int64_t k)
{
  double sum = 0;
  RHAM_UNROLL for (int t = 0; t < 3; t++)
  {
    if (t >= terms) break;
    const int64_t at = i * a->term[t].stride[0] + j * a->term[t].stride[1] + k;
    sum += a->term[t].plus[at] - a->term[t].minus[at];
  }
  a->out[(i * a->count[1] + j) * a->count[2] + k] = sum;
}

RHAM_POINT void rham_difference_point(const rham_difference_args *a, int64_t n)
{
  rham_difference_entry(a, a->terms, n / a->count[2] / a->count[1], n / a->count[2] % a->count[1], n % a->count[2]);
}
RHAM_DECLARE_KERNEL(rham_difference);
RHAM_DECLARE_HOT(void, rham_difference, (const rham_difference_args *args, int threads));

#endif
