#include "support/draw.h"

#include "support/harness.h"

static void draw_ranks(uint64_t *state, int ranks[3])
{
  ranks[0] = ranks[1] = ranks[2] = 1;
  for (int rest = rham_ctx_size(test_ctx), factor = 2; rest > 1; factor++)
    for (; rest % factor == 0; rest /= factor) ranks[random_int(state, 0, 2)] *= factor;
}

static void draw_knots(uint64_t *state, int d, drawn_complex *drawn)
{
  rham_grid_desc *grid = &drawn->desc.grid;
  const int cells = grid->cells[d];
  CHECK_LE(cells, DRAWN_MAX_CELLS);
  for (int i = 0; i <= cells; i++) {
    drawn->breaks[d][i] = (i + (i % cells ? 0.4 * (random_uniform(state) - 0.5) : 0)) / cells;
    drawn->multiplicity[d][i] = random_int(state, 0, 1) ? 1 : random_int(state, 1, grid->degree[d]);
  }
  if (random_int(state, 0, 1)) grid->breaks[d] = drawn->breaks[d];
  if (random_int(state, 0, 2) == 0) grid->multiplicity[d] = drawn->multiplicity[d];
}

void draw_complex(uint64_t *state, rham_pole pole, int max_degree, drawn_complex *drawn)
{
  *drawn = (drawn_complex){.desc.pole = pole};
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

rham_derham_desc drawn_desc(const drawn_complex *drawn, const rham_ctx *ctx)
{
  rham_derham_desc desc = drawn->desc;
  if (rham_ctx_size(ctx) == 1) memset(desc.grid.ranks, 0, sizeof desc.grid.ranks);
  return desc;
}

rham_status named_complex(rham_ctx *ctx, const char *mapping, rham_derham_desc desc, rham_derham **out)
{
  const rham_mapping_desc shape = {.name = mapping,
                                   .parameters = &(rham_parameter){"a1", 0},
                                   .parameter_count = strncmp(mapping, "Hollow", 6) == 0,
                                   .cells = {desc.grid.cells[0], desc.grid.cells[1]},
                                   .degree = {desc.grid.degree[0], desc.grid.degree[1]}};
  rham_mapping *made = NULL;
  rham_status status = rham_mapping_create(ctx, &shape, &made);
  if (status == RHAM_OK) status = rham_derham_create(made, &desc, out);
  rham_mapping_release(&made);
  return status;
}

rham_vec *draw_field(rham_derham *derham, rham_space_id id, uint64_t seed)
{
  rham_vec *raw, *field;
  rham_op *walls;
  CHECK_OK(rham_vec_create(rham_derham_space(derham, id), &raw));
  CHECK_OK(rham_vec_create(rham_derham_space(derham, id), &field));
  CHECK_OK(rham_vec_fill_random(raw, seed));
  CHECK_OK(rham_derham_walls(derham, id, &walls));
  CHECK_OK(rham_op_apply(walls, raw, field));
  rham_op_release(&walls);
  rham_vec_release(&raw);
  return field;
}

void check_vectors_agree(const char *file, int line, const char *what, const rham_vec *got, const rham_vec *expected,
                         double tolerance)
{
  const int64_t size = rham_space_size(rham_vec_space(expected));
  CHECK_EQ(rham_space_size(rham_vec_space(got)), size);
  double *a = whole_vector(got), *b = whole_vector(expected);
  bool zeros = true;
  for (int64_t i = 0; i < size; i++) zeros = zeros && a[i] == 0 && b[i] == 0;
  if (!zeros) check_arrays(file, line, what, a, b, size, tolerance);
  free(a);
  free(b);
}
