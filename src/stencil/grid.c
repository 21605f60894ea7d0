#include "stencil/grid.h"

#include "core/memory.h"

#include <math.h>

static void destroy_grid(void *self)
{
  rham_grid *grid = self;
  for (int d = 0; d < 3; d++) {
    rham_spline_release(&grid->spline[d]);
    free(grid->cell_cuts[d]);
    free(grid->index_cuts[d][RHAM_N]);
    free(grid->index_cuts[d][RHAM_D]);
  }
}

/* The largest share with its halo. A cut in direction 3 also shortens the vectors of every kernel, so it counts double.
 */
static double cost_of(const rham_grid_desc *desc, const int ranks[3], bool around_pole)
{
  double cost = 1;
  for (int d = 0; d < 3; d++) {
    if (ranks[d] > desc->cells[d] || (desc->ranks[d] && ranks[d] != desc->ranks[d])) return INFINITY;
    const int halo = ranks[d] == 1 ? 0 : desc->degree[d] * (d == 2 ? 2 : 1);
    cost *= ceil((double)desc->cells[d] / ranks[d]) + halo;
  }
  return log(cost) + (around_pole ? 100.0 * ranks[1] : 0);
}

static rham_status choose_ranks(rham_ctx *ctx, const rham_grid_desc *desc, bool around_pole, int best[3])
{
  for (int d = 0; d < 3; d++) {
    RHAM_REQUIRE(ctx, desc->ranks[d] >= 0, "direction %d: ranks is %d; it must not be negative", d + 1, desc->ranks[d]);
    RHAM_REQUIRE(ctx, desc->ranks[d] <= desc->cells[d],
                 "direction %d: %d ranks are more than can be given work on %d cells", d + 1, desc->ranks[d],
                 desc->cells[d]);
    RHAM_REQUIRE(ctx, desc->ranks[d] || !desc->cuts[d], "direction %d: cuts need ranks to be given too", d + 1);
  }
  double least = INFINITY;
  for (int first = ctx->size; first >= 1; first--)
    for (int second = ctx->size / first; second >= 1 && ctx->size % first == 0; second--) {
      if (ctx->size / first % second != 0) continue;
      const int ranks[3] = {first, second, ctx->size / first / second};
      const double cost = cost_of(desc, ranks, around_pole);
      if (cost < least) least = cost, memcpy(best, ranks, sizeof ranks);
    }
  if (isfinite(least)) return RHAM_OK;
  RHAM_REQUIRE(ctx, rham_all_zero(desc->ranks, sizeof desc->ranks),
               "ranks %d,%d,%d cannot make a process grid of the %d ranks in use on %d x %d x %d cells", desc->ranks[0],
               desc->ranks[1], desc->ranks[2], ctx->size, desc->cells[0], desc->cells[1], desc->cells[2]);
  return RHAM_FAIL(ctx, RHAM_ERR_ARGUMENT,
                   "%d ranks are more than can be given work: no process grid leaves each a cell of %d x %d x %d",
                   ctx->size, desc->cells[0], desc->cells[1], desc->cells[2]);
}

static rham_status cut_direction(rham_grid *grid, int d, const int *given)
{
  rham_ctx *ctx = grid->object.ctx;
  const rham_spline *spline = grid->spline[d];
  const int parts = grid->ranks[d];
  RHAM_TRY(RHAM_ALLOC(ctx, grid->cell_cuts[d], parts + 1));
  int *cuts = grid->cell_cuts[d];
  for (int r = 0; r <= parts; r++) {
    cuts[r] = given ? given[r] : (int)((int64_t)r * spline->cells / parts);
    RHAM_REQUIRE(ctx, (r == 0 ? cuts[r] == 0 : cuts[r] > cuts[r - 1]) && (r < parts || cuts[r] == spline->cells),
                 "direction %d: cuts must rise from 0 to %d, but entry %d is %d", d + 1, spline->cells, r, cuts[r]);
  }
  /* Clamped splines outnumber the cells; the shift shares the extra ones between the two end ranks. */
  const int shift = spline->periodic ? 0 : spline->degree / 2;
  for (rham_basis basis = RHAM_N; basis <= RHAM_D; basis++) {
    RHAM_TRY(RHAM_ALLOC(ctx, grid->index_cuts[d][basis], parts + 1));
    for (int r = 1; r < parts; r++) grid->index_cuts[d][basis][r] = spline->first[cuts[r]] + shift;
    grid->index_cuts[d][basis][parts] = spline->dim[basis];
  }
  return RHAM_OK;
}

rham_status rham_grid_build(rham_ctx *ctx, const rham_grid_desc *desc, bool around_pole, rham_grid **out)
{
  RHAM_REQUIRE_POINTER(ctx, desc);
  RHAM_REQUIRE_RESERVED(ctx, desc);
  RHAM_TRY(RHAM_NEW(ctx, *out, destroy_grid));
  rham_grid *grid = *out;
  double size = 1;
  for (int d = 0; d < 3; d++) {
    const rham_spline_desc line = {.cells = desc->cells[d],
                                   .degree = desc->degree[d],
                                   .periodic = desc->periodic[d],
                                   .breaks = desc->breaks[d],
                                   .multiplicity = desc->multiplicity[d]};
    const rham_status status = rham_spline_create(ctx, &line, &grid->spline[d]);
    if (status != RHAM_OK) return rham_prefix_message(ctx, "direction %d: ", d + 1), status;
    size *= grid->spline[d]->dim[RHAM_N];
  }
  RHAM_REQUIRE(ctx, size <= RHAM_MAX_GRID_SIZE, "%d x %d x %d cells have %.3g basis functions; the limit is %.0e",
               desc->cells[0], desc->cells[1], desc->cells[2], size, RHAM_MAX_GRID_SIZE);
  RHAM_TRY(choose_ranks(ctx, desc, around_pole, grid->ranks));
  for (int d = 2, rest = ctx->rank; d >= 0; rest /= grid->ranks[d--]) grid->coordinate[d] = rest % grid->ranks[d];
  for (int d = 0; d < 3; d++) RHAM_TRY(cut_direction(grid, d, desc->cuts[d]));
  return RHAM_OK;
}

rham_status rham_grid_create(rham_ctx *ctx, const rham_grid_desc *desc, rham_grid **out)
{
  RHAM_START(ctx, out);
  return rham_finish(ctx, rham_grid_build(ctx, desc, false, out), out);
}

void rham_grid_release(rham_grid **grid) { rham_drop(grid); }

rham_spline *rham_grid_spline(const rham_grid *grid, int direction)
{
  return grid && direction >= 0 && direction < 3 ? grid->spline[direction] : NULL;
}

rham_status rham_grid_share(const rham_grid *grid, int ranks[3], int first_cell[3], int cells[3])
{
  if (!grid) return RHAM_ERR_ARGUMENT;
  for (int d = 0; d < 3; d++) {
    const int *cut = grid->cell_cuts[d] + grid->coordinate[d];
    if (ranks) ranks[d] = grid->ranks[d];
    if (first_cell) first_cell[d] = cut[0];
    if (cells) cells[d] = cut[1] - cut[0];
  }
  return RHAM_OK;
}

bool rham_grid_same(const rham_grid *a, const rham_grid *b)
{
  for (int d = 0; d < 3 && a != b; d++)
    if (a->object.ctx != b->object.ctx || !rham_spline_same(a->spline[d], b->spline[d]) || a->ranks[d] != b->ranks[d] ||
        memcmp(a->cell_cuts[d], b->cell_cuts[d], (size_t)a->ranks[d] * sizeof(int)) != 0)
      return false;
  return true;
}
