/* The device's matrix-free product in one pass over the weights. Axes are outer, middle and inner, as in free_kernel.h.
 *
 * A block takes a tile of points. Neighbouring tiles reach the same coefficients, so each leaves its share in a box of
 * its own, and a second kernel adds the boxes in a fixed order: the result repeats bit for bit. */
#ifndef RHAM_FEEC_FUSED_KERNEL_H
#define RHAM_FEEC_FUSED_KERNEL_H

#include "core/kernel.h"
#include "stencil/band.h"

enum { RHAM_FUSED_LEAST_ORDER = 3, RHAM_FUSED_MOST_ORDER = 5, RHAM_FUSED_QUANTITIES = 3, RHAM_FUSED_SLOTS = 6 };

/* One piece of an operand; all zeros where a quantity has fewer pieces than the kernel has room for. */
typedef struct {
  const double *values[3]; /* of its bands */
  int64_t offset;          /* of its component in the patch */
  int32_t width[3], columns[3];
  int32_t box, unused; /* which of a tile's boxes takes the output */
} rham_fused_slot;

typedef struct {
  const rham_run *runs[3]; /* the first function alive at each point, which all pieces share */
  int32_t points[3], per_cell;
  int32_t tile[3], tiles[3]; /* points in a tile, whole cells along the outer axis; and tiles */
  int32_t span[3], boxes;    /* the shape of a box, and how many a tile has: one for each component of the output */
} rham_fused_tiling;

typedef struct {
  rham_fused_tiling tiling;
  rham_fused_slot in[RHAM_FUSED_SLOTS], out[RHAM_FUSED_SLOTS];         /* [quantity][piece] */
  const double *weights[RHAM_FUSED_QUANTITIES][RHAM_FUSED_QUANTITIES]; /* [output][input]; NULL stands for zero */
  const double *patch;
  double *shares;                    /* [tile][box][span][span][span] */
  int32_t order, quantities, pieces; /* the kernel's template arguments */
  int32_t unused;
} rham_fused_args;
RHAM_STATIC_ASSERT(sizeof(rham_fused_args) == 952, "one layout for C and CUDA");

/* Where a block keeps what, in doubles from the start of its shared memory. */
typedef struct {
  int outer, middle, inner; /* the bands of each slot, inputs first: [point][order] for the outer axis, else dense */
  int lines_in, lines_out;  /* [slot][middle function][inner point] */
  int plane;                /* [slot][middle point][inner point] */
  int runs;                 /* rham_run[]: the tile's points under each middle function, then each inner one */
  int size;
} rham_fused_layout;

/* Rows of odd length do not collide in the banks of shared memory. */
RHAM_POINT int rham_fused_pitch(int length) { return length | 1; }

RHAM_POINT rham_fused_layout rham_fused_layout_of(const rham_fused_tiling *t, int order, int slots)
{
  const int lines = slots * t->span[1] * rham_fused_pitch(t->tile[2]);
  rham_fused_layout at;
  at.outer = 0;
  at.middle = at.outer + 2 * slots * t->tile[0] * order;
  at.inner = at.middle + 2 * slots * t->tile[1] * rham_fused_pitch(t->span[1]);
  at.lines_in = at.inner + 2 * slots * t->tile[2] * rham_fused_pitch(t->span[2]);
  at.lines_out = at.lines_in + lines;
  at.plane = at.lines_out + lines;
  at.runs = at.plane + slots * t->tile[1] * t->tile[2];
  at.size = at.runs + t->span[1] + t->span[2];
  return at;
}

RHAM_POINT int64_t rham_fused_box_size(const rham_fused_tiling *t)
{
  return (int64_t)t->span[0] * t->span[1] * t->span[2];
}
RHAM_POINT int64_t rham_fused_tile_count(const rham_fused_tiling *t)
{
  return (int64_t)t->tiles[0] * t->tiles[1] * t->tiles[2];
}

typedef struct {
  const rham_run *support[3]; /* the points under each function */
  double *patch;
  int32_t columns[3], unused;
} rham_fused_component;

typedef struct {
  rham_fused_tiling tiling;
  rham_fused_component component[3]; /* by box */
  const double *shares;
} rham_fused_sum_args;
RHAM_STATIC_ASSERT(sizeof(rham_fused_sum_args) == 232, "one layout for C and CUDA");

RHAM_BEGIN_DECLS
void rham_fused_cuda(rham_ctx *ctx, const rham_fused_args *args, const rham_fused_sum_args *sum);
RHAM_END_DECLS

#endif
