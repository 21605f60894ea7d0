/* The kernels of the matrix-free product. Directions are called outer, middle and inner; idle ones come first. */
#ifndef RHAM_FEEC_FREE_KERNEL_H
#define RHAM_FEEC_FREE_KERNEL_H

#include "feec/operand_point.h"
#include "stencil/band.h"

/* Output quantity k gets the sum over l of weight number pair[k][l] times input quantity l; -1 stands for zero. */
typedef struct {
  int16_t pair[RHAM_MAX_QUANTITIES][RHAM_MAX_QUANTITIES];
  int32_t outputs, inputs;
} rham_coupling;

/* On the device: whole arrays, `stride` apart. */
typedef struct {
  rham_coupling coupling;
  const double *weights, *in;
  double *out;
  int64_t stride;
} rham_weigh_args;
RHAM_STATIC_ASSERT(sizeof(rham_weigh_args) == 328, "one layout for C and CUDA");

RHAM_POINT void rham_weigh_point(const rham_weigh_args *a, int64_t n)
{
  for (int k = 0; k < a->coupling.outputs; k++) {
    double sum = 0;
    for (int l = 0; l < a->coupling.inputs; l++)
      if (a->coupling.pair[k][l] >= 0)
        sum += a->weights[a->coupling.pair[k][l] * a->stride + n] * a->in[l * a->stride + n];
    a->out[k * a->stride + n] = sum;
  }
}
RHAM_DECLARE_KERNEL(rham_weigh);

/* On the CPU: one cell of the outer direction, between planes that are already swept along the inner one. */
typedef struct {
  int quantity;
  const rham_band *outer, *middle;
  double *plane[RHAM_MAX_DEGREE + 1]; /* [middle index][line_stride], for the functions alive on the cell */
} rham_free_piece;

typedef struct {
  const rham_coupling *coupling;
  int in_count, out_count;
  rham_free_piece in[RHAM_MAX_QUANTITIES], out[RHAM_MAX_QUANTITIES];
  const bool *alone; /* the piece is the same on both sides, and coupled with itself alone */
  int alone_count;
  int first_point, points; /* of the outer direction */
  int middle_points, points_per_cell;
  int vectors, pairs;
  int64_t line_stride;
  const double *weights; /* [vector][outer point][middle point][pair][lane] */
  double *work;          /* rham_free_work() numbers, aligned */
} rham_free_args;

#define RHAM_FREE_BLOCK 64 /* points of the middle direction that are in the first cache at once */
static inline int64_t rham_free_work(int line_entries)
{
  return 8 * 2 * RHAM_MAX_QUANTITIES * (rham_aligned(line_entries) + RHAM_FREE_BLOCK + 2);
}
RHAM_DECLARE_HOT(void, rham_free_cell, (const rham_free_args *args));

#endif
