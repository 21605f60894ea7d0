#include "core/memory.h"
#include "stencil/grid.h"

#include <stdio.h>

static void destroy_tensor(void *self) { rham_grid_release(&((rham_tensor *)self)->grid); }

uint32_t rham_fingerprint(uint32_t seed, const double *values, int64_t count)
{
  for (int64_t i = 0; i < count; i++) {
    uint64_t bits = 0;
    memcpy(&bits, &values[i], sizeof bits);
    seed = (uint32_t)(((bits ^ bits >> 32) + seed + 1) * 0x9e3779b97f4a7c15U >> 32);
  }
  return seed;
}

/* Spaces are told apart by name, so it holds all that shapes the basis: "NNN, cells 8x12px4p, degree 3,3,2". */
static void name_space(const rham_grid *grid, const char *label, char name[RHAM_NAME_BYTES])
{
  rham_spline *const *s = grid->spline;
  uint32_t knots = 0;
  for (int d = 0; d < 3; d++)
    if (!s[d]->uniform) knots = rham_fingerprint(knots + (uint32_t)d, s[d]->knots, s[d]->knot_count);
  char uneven[24] = "";
  if (knots) snprintf(uneven, sizeof uneven, ", knots %08x", (unsigned)knots);
  snprintf(name, RHAM_NAME_BYTES, "%.24s, cells %d%s x %d%s x %d%s, degree %d,%d,%d%s", label, s[0]->cells,
           s[0]->periodic ? "p" : "", s[1]->cells, s[1]->periodic ? "p" : "", s[2]->cells, s[2]->periodic ? "p" : "",
           s[0]->degree, s[1]->degree, s[2]->degree, uneven);
}

rham_status rham_tensor_space_build(rham_grid *grid, const char *label, int components, const rham_basis *bases,
                                    rham_space **out)
{
  rham_ctx *ctx = grid->object.ctx;
  rham_segment_desc segments[3];
  for (int c = 0; c < components; c++)
    for (int d = 0; d < 3; d++) {
      segments[c].parts[d] = grid->ranks[d];
      segments[c].cuts[d] = grid->index_cuts[d][bases[3 * c + d]];
    }
  char name[RHAM_NAME_BYTES];
  name_space(grid, label, name);
  RHAM_TRY(rham_space_from_segments(ctx, name, components, segments, out));
  rham_tensor *tensor = NULL;
  RHAM_TRY(RHAM_NEW(ctx, tensor, destroy_tensor));
  (*out)->tensor = tensor;
  tensor->grid = rham_retain(grid);
  tensor->components = components;
  memcpy(tensor->basis, bases, (size_t)components * sizeof tensor->basis[0]);
  return RHAM_OK;
}

static rham_status build_from_bases(rham_grid *grid, int components, const rham_basis *bases, rham_space **out)
{
  rham_ctx *ctx = grid->object.ctx;
  RHAM_REQUIRE(ctx, components >= 1 && components <= 3, "components is %d; it must be 1 to 3", components);
  RHAM_REQUIRE_POINTER(ctx, bases);
  char label[12] = "";
  for (int k = 0; k < 3 * components; k++) {
    RHAM_REQUIRE(ctx, bases[k] == RHAM_N || bases[k] == RHAM_D, "bases[%d] is not RHAM_N or RHAM_D", k);
    if (k > 0 && k % 3 == 0) label[k + k / 3 - 1] = ' ';
    label[k + k / 3] = bases[k] == RHAM_N ? 'N' : 'D';
  }
  return rham_tensor_space_build(grid, label, components, bases, out);
}

rham_status rham_grid_space(rham_grid *grid, int components, const rham_basis *bases, rham_space **out)
{
  rham_ctx *ctx = rham_ctx_of(grid);
  RHAM_START(ctx, out);
  return rham_finish(ctx, build_from_bases(grid, components, bases, out), out);
}

rham_status rham_tensor_require(rham_ctx *ctx, const rham_space *space, const char *what)
{
  RHAM_REQUIRE(ctx, space, "%s is NULL", what);
  RHAM_REQUIRE(ctx, space->object.ctx == ctx, "%s belongs to another context", what);
  RHAM_REQUIRE(ctx, space->tensor, "%s is '%s', which is not a tensor-product spline space", what, space->name);
  return RHAM_OK;
}

rham_status rham_space_box(const rham_space *space, int component, int size[3], int start[3], int count[3])
{
  if (!space) return RHAM_ERR_ARGUMENT;
  RHAM_TRY(rham_tensor_require(space->object.ctx, space, "space"));
  RHAM_REQUIRE(space->object.ctx, component >= 0 && component < space->segment_count, "'%s' has no component %d",
               space->name, component);
  const rham_segment *segment = &space->segments[component];
  for (int d = 0; d < 3; d++) {
    if (size) size[d] = (int)segment->size[d];
    if (start) start[d] = (int)segment->start[d];
    if (count) count[d] = (int)segment->count[d];
  }
  return RHAM_OK;
}
