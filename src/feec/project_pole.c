/* Every rank fetches the dropped rings of its slab of direction 3 and solves for the pole itself, which takes one
 * exchange where solving on the pole's owner would take two. */
#include "feec/project_pole.h"

#include "core/kernel.h"
#include "stencil/lines.h"

typedef struct {
  rham_op op;
  rham_pole_group groups[2]; /* by the basis in direction 3 */
  rham_exchange *rings[2];
  double *state, *spread;
} correction;

static void destroy(rham_op *op)
{
  correction *self = (correction *)op;
  for (int g = 0; g < 2; g++) {
    rham_pole_group_free(&self->groups[g]);
    rham_drop(&self->rings[g]);
  }
  rham_backend_free(rham_ctx_of(op), self->state);
  rham_backend_free(rham_ctx_of(op), self->spread);
}

/* Where one component lies in this rank's tensor and polar vectors. */
typedef struct {
  int64_t tensor_dropped, dropped_size, tensor_kept;
  int64_t block, block_size, kept, kept_size;
  int64_t ring_size;
} places;

static places places_of(const correction *self, int c)
{
  const rham_segment *tensor = &self->op.domain->segments[c], *block = &self->op.codomain->segments[2 * c];
  const int64_t kept_size = rham_segment_local_size(block + 1),
                dropped_size = rham_segment_local_size(tensor) - kept_size;
  return (places){.tensor_dropped = tensor->local_offset,
                  .dropped_size = dropped_size,
                  .tensor_kept = tensor->local_offset + dropped_size,
                  .block = block->local_offset,
                  .block_size = rham_segment_local_size(block),
                  .kept = block[1].local_offset,
                  .kept_size = kept_size,
                  .ring_size = tensor->count[1] * tensor->count[2]};
}

static int64_t width_of(const correction *self, const rham_pole_group *group)
{
  return self->op.domain->segments[group->members[0]].count[2];
}

static void apply_group(const correction *self, int g, const double *x, double *y)
{
  rham_ctx *ctx = rham_ctx_of(self);
  const rham_pole_group *group = &self->groups[g];
  const int64_t width = width_of(self, group);
  rham_gather(self->rings[g], x, self->state);
  rham_csr_multiply(group->solve, false, width, self->state, self->state + group->rings * width, false);
  for (int k = 0; k < group->count; k++) {
    const places at = places_of(self, group->members[k]);
    rham_copy(ctx, y + at.block, self->state + group->polar_row[k] * width, at.block_size);
    rham_copy(ctx, y + at.kept, x + at.tensor_kept, at.kept_size);
    rham_csr_multiply(group->spread[k], false, width, self->state, self->spread, false);
    rham_csr_multiply(group->radial[k], false, at.ring_size, self->spread, y + at.kept, true);
  }
}

static void apply_group_transposed(const correction *self, int g, const double *x, double *y)
{
  rham_ctx *ctx = rham_ctx_of(self);
  const rham_pole_group *group = &self->groups[g];
  const int64_t width = width_of(self, group);
  rham_zero(ctx, self->state, (group->rings + group->unknowns) * width);
  for (int k = 0; k < group->count; k++) {
    const places at = places_of(self, group->members[k]);
    rham_zero(ctx, y + at.tensor_dropped, at.dropped_size);
    rham_copy(ctx, y + at.tensor_kept, x + at.kept, at.kept_size);
    rham_array_axpy(ctx, at.block_size, 1, x + at.block, self->state + group->polar_row[k] * width);
    rham_csr_multiply(group->radial[k], true, at.ring_size, x + at.kept, self->spread, false);
    rham_csr_multiply(group->spread[k], true, width, self->spread, self->state, true);
  }
  rham_csr_multiply(group->solve, true, width, self->state + group->rings * width, self->state, true);
  rham_scatter_to(self->rings[g], self->state, y, RHAM_SCATTER_ADD);
}

static void apply(rham_op *op, const double *x, double *y)
{
  const correction *self = (correction *)op;
  for (int g = 0; g < 2; g++)
    if (self->groups[g].count > 0) apply_group(self, g, x, y);
}

static void apply_transposed(rham_op *op, const double *x, double *y)
{
  const correction *self = (correction *)op;
  for (int g = 0; g < 2; g++)
    if (self->groups[g].count > 0) apply_group_transposed(self, g, x, y);
}

static const rham_op_methods methods = {.apply = apply, .apply_transposed = apply_transposed, .destroy = destroy};

static rham_status plan_rings(const rham_polar *polar, const rham_pole_group *group, rham_exchange **out)
{
  rham_request requests[3];
  for (int k = 0; k < group->count; k++) {
    const int c = group->members[k];
    const rham_segment *segment = &polar->tensor->segments[c];
    const int64_t width = segment->count[2];
    requests[k] = (rham_request){.segment = c,
                                 .start = {0, 0, segment->start[2]},
                                 .count = {polar->dropped[c], polar->around, width},
                                 .offset = group->ring_row[k] * width,
                                 .stride = {polar->around * width, width}};
  }
  return rham_exchange_create(polar->tensor, group->count, requests, out);
}

rham_status rham_pole_correction_create(rham_polar *polar, const rham_line_matrix *factors, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(polar);
  RHAM_TRY(rham_polar_refresh(polar));
  RHAM_TRY(rham_op_new(sizeof(correction), &methods, "pole correction", polar->tensor, polar->space, out));
  correction *self = (correction *)*out;
  const rham_tensor *tensor = polar->tensor->tensor;
  int64_t state_size = 0, spread_size = 0;
  for (int c = 0; c < polar->components; c++) {
    rham_pole_group *group = &self->groups[tensor->basis[c][2]];
    group->members[group->count++] = c;
    spread_size = RHAM_MAX(spread_size, (polar->dropped[c] + 1) * places_of(self, c).ring_size);
  }
  for (int g = 0; g < 2; g++) {
    rham_pole_group *group = &self->groups[g];
    if (group->count == 0) continue;
    RHAM_TRY(rham_pole_group_init(polar, factors, group));
    RHAM_TRY(plan_rings(polar, group, &self->rings[g]));
    state_size = RHAM_MAX(state_size, (group->rings + group->unknowns) * width_of(self, group));
  }
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, self->state, state_size));
  return RHAM_BACKEND_ALLOC(ctx, self->spread, spread_size);
}
