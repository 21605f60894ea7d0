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

/* Append the requests that fill a component's box from the source; and those that zero what lies outside it. */
rham_status rham_halo_copies(const rham_space *space, const rham_patch *patch, int component, const rham_source *source,
                             rham_requests *requests);
rham_status rham_halo_zeros(const rham_space *space, const rham_patch *patch, int component, const rham_source *source,
                            rham_requests *requests);

/* The plan between a tensor-product space and a patch. Collective; the caller releases *out after a failure too. */
rham_status rham_halo_create(rham_space *space, const rham_patch *patch, const rham_walls *walls, rham_exchange **out);

RHAM_END_DECLS
#endif
