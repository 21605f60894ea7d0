/* A dense square matrix applied along one axis of a 3D array. */
#ifndef RHAM_SOLVE_MODES_KERNEL_H
#define RHAM_SOLVE_MODES_KERNEL_H

#include "core/kernel.h"

typedef struct {
  const double *matrix, *transpose; /* both [size][size] */
  const double *in;
  double *out;
  int64_t size, inner; /* the arrays are [outer][size][inner] */
} rham_dense_sweep_args;
RHAM_STATIC_ASSERT(sizeof(rham_dense_sweep_args) == 48, "one layout for C and CUDA");

RHAM_POINT void rham_dense_sweep_point(const rham_dense_sweep_args *a, int64_t entry)
{
  const int64_t i = entry / a->inner % a->size;
  const double *line = a->in + (entry - i * a->inner);
  double sum = 0;
  for (int64_t j = 0; j < a->size; j++) sum += a->transpose[j * a->size + i] * line[j * a->inner];
  a->out[entry] = sum;
}
RHAM_DECLARE_KERNEL(rham_dense_sweep);

RHAM_DECLARE_HOT(void, rham_dense_sweep_all, (const rham_dense_sweep_args *args, int64_t outer, int threads));

#endif
