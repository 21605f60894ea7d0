#include "support/draw.h"

#include "support/harness.h"

static void draw_ranks(uint64_t *state, int ranks[3])
{
  ranks[0] = ranks[1] = ranks[2] = 1;
  for (int rest = rham_ctx_size(test_ctx), factor = 2; rest > 1; factor++)
    for (; rest % factor == 0; rest /= factor) ranks[random_int(state, 0, 2)] *= factor;
}

static void draw_knots(uint64_t *state, int d, random_complex *drawn)
{
  rham_grid_desc *grid = &drawn->desc.grid;
  const int cells = grid->cells[d];
  CHECK_LE(cells, MOST_RANDOM_CELLS);
  for (int i = 0; i <= cells; i++) {
    drawn->grid.breaks[d][i] = (i + (i % cells ? 0.4 * (random_uniform(state) - 0.5) : 0)) / cells;
    drawn->grid.multiplicity[d][i] = random_int(state, 0, 1) ? 1 : random_int(state, 1, grid->degree[d]);
  }
  if (random_int(state, 0, 1)) grid->breaks[d] = drawn->grid.breaks[d];
  if (random_int(state, 0, 2) == 0) grid->multiplicity[d] = drawn->grid.multiplicity[d];
}

void draw_extreme_complex(uint64_t *state, rham_pole pole, int max_degree, random_complex *drawn)
{
  *drawn = (random_complex){.desc.pole = pole, .mapping = pole == RHAM_POLE_NONE ? "Colella" : "HollowTorus"};
  rham_grid_desc *grid = &drawn->desc.grid;
  draw_ranks(state, grid->ranks);
  for (int d = 0; d < 3; d++) {
    const bool poloidal = pole != RHAM_POLE_NONE && d < 2;
    const int cells = poloidal && d == 1 ? random_int(state, 3, 7) : random_int(state, 1, 4);
    grid->cells[d] = cells > grid->ranks[d] ? cells : grid->ranks[d];
    grid->degree[d] = random_int(state, poloidal && pole == RHAM_POLE_C1 ? 2 : 1, max_degree);
    grid->periodic[d] = poloidal ? d == 1 : random_int(state, 0, 1);
    draw_knots(state, d, drawn);
    for (int end = 0; end < 2 && !grid->periodic[d]; end++)
      drawn->desc.dirichlet[d][end] = random_int(state, 0, 1) && !(poloidal && end == 0);
  }
}

rham_derham_desc drawn_desc(const random_complex *drawn, const rham_ctx *ctx)
{
  rham_derham_desc desc = drawn->desc;
  if (rham_ctx_size(ctx) == 1) desc.grid = on_one_rank(desc.grid);
  return desc;
}

void draw_grid(uint64_t *seed, int most_degree, bool around_pole, random_grid *grid)
{
  rham_grid_desc *desc = &grid->desc;
  *desc = (rham_grid_desc){0};
  draw_ranks(seed, desc->ranks);
  for (int d = 0; d < 3; d++) {
    const bool polar = around_pole && d < 2;
    const int fewest = polar && d == 1 && desc->ranks[d] < 3 ? 3 : desc->ranks[d];
    desc->cells[d] = fewest + random_int(seed, 0, 3);
    desc->degree[d] = random_int(seed, polar ? 2 : 1, most_degree);
    desc->periodic[d] = polar ? d == 1 : random_int(seed, 0, 1);
    CHECK_LE(desc->cells[d], MOST_RANDOM_CELLS);
    for (int i = 0; i <= desc->cells[d]; i++) {
      const double jitter = i == 0 || i == desc->cells[d] ? 0 : 0.5 * random_uniform(seed) - 0.25;
      grid->breaks[d][i] = (i + jitter) / desc->cells[d];
      grid->multiplicity[d][i] = desc->degree[d] > 1 + polar ? random_int(seed, 1, 2) : 1;
    }
    if (random_int(seed, 0, 1)) desc->breaks[d] = grid->breaks[d];
    if (random_int(seed, 0, 3) == 0) desc->multiplicity[d] = grid->multiplicity[d];
  }
}

rham_grid_desc on_one_rank(rham_grid_desc desc)
{
  for (int d = 0; d < 3; d++) desc.ranks[d] = 0, desc.cuts[d] = NULL;
  return desc;
}

void draw_random_complex(uint64_t *seed, int most_degree, rham_pole pole, random_complex *drawn)
{
  const char *const plain[] = {"Twisted", "Colella", "HollowTorus"};
  draw_grid(seed, most_degree, pole != RHAM_POLE_NONE, &drawn->grid);
  rham_grid_desc *grid = &drawn->grid.desc;
  drawn->desc = (rham_derham_desc){.pole = pole};
  drawn->mapping = plain[random_int(seed, 0, 2)];
  if (pole != RHAM_POLE_NONE) {
    grid->multiplicity[1] = NULL; /* an analytic mapping's fit needs no more to be one to one */
    drawn->mapping = grid->breaks[1] ? "ShafranovShiftCylinder" : "IGAPolarTorus";
  }
  drawn->desc.grid = *grid;
  for (int n = 0; n < 6; n++) {
    const int d = n / 2;
    const bool room = grid->cells[d] + grid->degree[d] > 3; /* something must be left between the walls */
    drawn->desc.dirichlet[d][n % 2] = random_int(seed, 0, 1) && !grid->periodic[d] && room;
  }
}
