/* Patches: a rank's working copy of a box of each component, which may reach beyond the entries that it owns. */
#ifndef RHAM_STENCIL_HALO_H
#define RHAM_STENCIL_HALO_H

#include "linalg/exchange.h"
#include "stencil/grid.h"

RHAM_BEGIN_DECLS

/* Indices run on past the ends: periodic ones wrap, any number of times, and past a clamped end lie zeros. */
typedef struct {
  int start[3], count[3];
} rham_box;

static inline int64_t rham_box_size(const rham_box *box)
{
  return (int64_t)box->count[0] * box->count[1] * box->count[2];
}

/* Row-major boxes, one after the other. */
typedef struct {
  int components;
  rham_box box[3];
  int64_t offset[3], size;
} rham_patch;

/* The place of an index in a box. */
static inline int64_t rham_box_place(const rham_box *box, const int index[3])
{
  return ((int64_t)(index[0] - box->start[0]) * box->count[1] + index[1] - box->start[1]) * box->count[2] + index[2] -
         box->start[2];
}

/* Its inverse. */
static inline void rham_box_index(const rham_box *box, int64_t place, int index[3])
{
  for (int d = 2; d >= 0; place /= box->count[d--]) index[d] = box->start[d] + (int)(place % box->count[d]);
}

/* The natural index of an entry of a segment. */
static inline int64_t rham_segment_natural(const rham_segment *segment, int i, int j, int k)
{
  return segment->natural_offset + (i * segment->size[1] + j) * segment->size[2] + k;
}

rham_patch rham_patch_of_boxes(int components, const rham_box *boxes);
/* The entries that this rank owns: the same layout as a vector's array. */
rham_patch rham_patch_owned(const rham_space *space);

/* Which end layers of each component count as zero. */
typedef struct {
  bool at[3][3][2]; /* [component][direction][end] */
} rham_walls;

typedef struct {
  rham_request *items;
  int64_t count, capacity;
} rham_requests;

/* Where a part of one component is stored: its entry (i, j, k), for low <= (i, j, k) < high, is entry
 * (i - first_ring, j, k) of the segment. */
typedef struct {
  int segment, first_ring;
  int low[3], high[3];
} rham_source;

/* A whole component in the segment of its own number, less its walls (which may be NULL). */
rham_source rham_source_of(const rham_space *space, int component, const rham_walls *walls);

/* A box of a work array that starts at `offset`, in directions of these periods (0: not periodic). */
typedef struct {
  rham_box box;
  int64_t offset;
  int period[3];
} rham_target;

rham_target rham_target_of(const rham_space *space, const rham_patch *patch, int component);

/* Append the requests that fill the target from the source; and those that zero what lies outside the source. */
rham_status rham_halo_copies(rham_ctx *ctx, const rham_target *target, const rham_source *source,
                             rham_requests *requests);
rham_status rham_halo_zeros(rham_ctx *ctx, const rham_target *target, const rham_source *source,
                            rham_requests *requests);

/* Make a plan of the requests, unless gathering them failed with `status`, and free them. Collective. */
rham_status rham_requests_finish(rham_status status, rham_space *space, rham_requests *requests, rham_exchange **out);

/* The plan between a tensor-product space and a patch. Collective; the caller releases *out after a failure too. */
rham_status rham_halo_create(rham_space *space, const rham_patch *patch, const rham_walls *walls, rham_exchange **out);

RHAM_END_DECLS
#endif
