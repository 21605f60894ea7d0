/* The two triangular sweeps of a solve along lines. */
#ifndef RHAM_STENCIL_LINE_SOLVER_KERNEL_H
#define RHAM_STENCIL_LINE_SOLVER_KERNEL_H

#include "core/kernel.h"

#define RHAM_LINE_TILE 32

/* One row of the factors. The ordering, the pivoting and the scaling are all folded into these tables. */
typedef struct {
  double in_scale, out_scale;
  int32_t source, target;    /* its index in the right side and in the solution */
  int64_t lower, upper, end; /* its terms of L, and then those of U */
} rham_line_step;
RHAM_STATIC_ASSERT(sizeof(rham_line_step) == 48, "one layout for C and CUDA");

typedef struct {
  double value;
  int64_t index; /* in the solution */
} rham_line_term;

typedef struct {
  const rham_line_step *steps;
  const rham_line_term *terms;
  const double *in;
  double *out;
  int64_t size, inner; /* the arrays are [outer][size][inner] */
} rham_line_solve_args;
RHAM_STATIC_ASSERT(sizeof(rham_line_solve_args) == 48, "one layout for C and CUDA");

RHAM_POINT void rham_line_subtract(const rham_line_solve_args *a, int64_t first, int64_t end, const double *out,
                                   int lines, int64_t gap, double *sum)
{
  for (int64_t t = first; t < end; t++) {
    const double value = a->terms[t].value, *known = out + a->terms[t].index * a->inner;
    for (int l = 0; l < lines; l++) sum[l] -= value * known[l * gap];
  }
}

/* Solve up to RHAM_LINE_TILE lines side by side, which start `gap` apart from `start` on. */
RHAM_POINT void rham_line_solve_tile(const rham_line_solve_args *a, int64_t start, int lines, int64_t gap)
{
  const double *in = a->in + start;
  double *out = a->out + start;
  double sum[RHAM_LINE_TILE];
  for (int64_t k = 0; k < a->size; k++) {
    const rham_line_step step = a->steps[k];
    for (int l = 0; l < lines; l++) sum[l] = step.in_scale * in[step.source * a->inner + l * gap];
    rham_line_subtract(a, step.lower, step.upper, out, lines, gap, sum);
    for (int l = 0; l < lines; l++) out[step.target * a->inner + l * gap] = sum[l];
  }
  for (int64_t k = a->size - 1; k >= 0; k--) {
    const rham_line_step step = a->steps[k];
    for (int l = 0; l < lines; l++) sum[l] = out[step.target * a->inner + l * gap];
    rham_line_subtract(a, step.upper, step.end, out, lines, gap, sum);
    for (int l = 0; l < lines; l++) out[step.target * a->inner + l * gap] = step.out_scale * sum[l];
  }
}

RHAM_POINT void rham_line_solve_point(const rham_line_solve_args *a, int64_t line)
{
  rham_line_solve_tile(a, line / a->inner * a->size * a->inner + line % a->inner, 1, 1);
}
RHAM_DECLARE_KERNEL(rham_line_solve);

RHAM_DECLARE_HOT(void, rham_line_solve_all, (const rham_line_solve_args *args, int64_t outer, int threads));

#endif
