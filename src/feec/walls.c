/* The Dirichlet mask B, as a diagonal matrix. */
#include "core/memory.h"
#include "feec/derham.h"

static void mark_segment(const rham_segment *segment, const bool walls[3][2], double *mask)
{
  rham_box box;
  for (int d = 0; d < 3; d++) box.start[d] = (int)segment->start[d], box.count[d] = (int)segment->count[d];
  for (int64_t n = 0; n < rham_box_size(&box); n++) {
    int index[3];
    rham_box_index(&box, n, index);
    mask[n] = 1;
    for (int d = 0; d < 3; d++)
      if ((walls[d][0] && index[d] == 0) || (walls[d][1] && index[d] == segment->size[d] - 1)) mask[n] = 0;
  }
}

static rham_status build_walls(const rham_derham *derham, rham_space_id id, rham_vec **mask, rham_op **out)
{
  rham_ctx *ctx = derham->object.ctx;
  RHAM_TRY(rham_require_space_id(ctx, id));
  rham_space *space = rham_derham_space(derham, id);
  RHAM_TRY(rham_vec_create(space, mask));
  double *host = NULL;
  RHAM_TRY(RHAM_ALLOC(ctx, host, space->local_size));
  const int per_component = derham->polar[id] ? 2 : 1;
  for (int s = 0; s < space->segment_count; s++) {
    rham_walls walls = derham->walls[id];
    const int c = s / per_component;
    if (derham->polar[id] && s % 2 == 0) walls.at[c][0][1] = false; /* a polar block is not on the outer wall */
    mark_segment(&space->segments[s], ((const rham_walls *)&walls)->at[c], host + space->segments[s].local_offset);
  }
  rham_upload(ctx, (*mask)->array, host, space->local_size, sizeof *host);
  free(host);
  return rham_op_from_diagonal(*mask, out);
}

rham_status rham_derham_walls(rham_derham *derham, rham_space_id id, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(derham);
  RHAM_START(ctx, out);
  rham_vec *mask = NULL;
  const rham_status status = build_walls(derham, id, &mask, out);
  rham_vec_release(&mask);
  return rham_finish(ctx, status, out);
}
