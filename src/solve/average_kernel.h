/* The integral of a weight's absolute value along each line of points in eta3. */
#ifndef RHAM_SOLVE_AVERAGE_KERNEL_H
#define RHAM_SOLVE_AVERAGE_KERNEL_H

#include "core/kernel.h"

#include <math.h>

typedef struct {
  const double *weight; /* [lines][length] */
  const double *rule;   /* [length] */
  double *sums;         /* [lines] */
  int64_t length;
} rham_line_integral_args;
RHAM_STATIC_ASSERT(sizeof(rham_line_integral_args) == 32, "one layout for C and CUDA");

RHAM_POINT void rham_line_integral_point(const rham_line_integral_args *a, int64_t line)
{
  const double *weight = a->weight + line * a->length;
  double sum[4] = {0, 0, 0, 0}; /* independent sums, so that the additions overlap */
  int64_t k = 0;
  for (; k + 4 <= a->length; k += 4) {
    RHAM_UNROLL for (int l = 0; l < 4; l++) sum[l] += a->rule[k + l] * fabs(weight[k + l]);
  }
  for (; k < a->length; k++) sum[0] += a->rule[k] * fabs(weight[k]);
  a->sums[line] = (sum[0] + sum[1]) + (sum[2] + sum[3]);
}
RHAM_DECLARE_KERNEL(rham_line_integral);

#endif
