#include "support/complexes.h"

static int twisted_box(int64_t count, const double *eta, double *x, void *user)
{
  (void)user;
  for (int64_t n = 0; n < 3 * count; n += 3)
    for (int i = 0; i < 3; i++)
      x[n + i] = (1 + i) * (eta[n + i] + 0.1 * sin(2 * eta[n + (i + 1) % 3] + 1.5 * eta[n + (i + 2) % 3] + i));
  return 0;
}

rham_mapping *mapping_for(rham_ctx *ctx, const char *name, const rham_grid_desc *grid)
{
  rham_mapping *mapping = NULL;
  if (strcmp(name, "Twisted") != 0) {
    const rham_mapping_desc desc = {
        .name = name, .cells = {grid->cells[0], grid->cells[1]}, .degree = {grid->degree[0], grid->degree[1]}};
    CHECK_OK(rham_mapping_create(ctx, &desc, &mapping));
    return mapping;
  }
  rham_spline *spline = NULL;
  CHECK_OK(rham_spline_create(ctx, &(rham_spline_desc){.cells = 1, .degree = 4}, &spline));
  CHECK_OK(rham_mapping_create_spline(
      ctx, &(rham_spline_mapping_desc){.splines = {spline, spline, spline}, .function = twisted_box}, &mapping));
  rham_spline_release(&spline);
  return mapping;
}

rham_derham *complex_on(rham_ctx *ctx, const char *mapping_name, const rham_derham_desc *desc)
{
  rham_mapping *mapping = mapping_for(ctx, mapping_name, &desc->grid);
  rham_derham *derham = NULL;
  CHECK_OK(rham_derham_create(mapping, desc, &derham));
  rham_mapping_release(&mapping);
  return derham;
}

rham_derham *drawn_complex(rham_ctx *ctx, const random_complex *drawn)
{
  const rham_derham_desc desc = drawn_desc(drawn, ctx);
  return complex_on(ctx, drawn->mapping, &desc);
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
  rham_op *walls = walls_op(derham, id);
  rham_vec *raw = seeded_vector(rham_derham_space(derham, id), seed), *field = applied(walls, false, raw);
  rham_op_release(&walls);
  rham_vec_release(&raw);
  return field;
}

rham_op *derivative_op(rham_derham *derham, rham_space_id domain)
{
  rham_op *op = NULL;
  CHECK_OK((domain == RHAM_V0   ? rham_derham_grad
            : domain == RHAM_V1 ? rham_derham_curl
                                : rham_derham_div)(derham, &op));
  return op;
}

rham_op *extraction_op(rham_derham *derham, rham_extraction which, rham_space_id id)
{
  rham_op *op = NULL;
  CHECK_OK(rham_derham_extraction(derham, which, id, &op));
  return op;
}

rham_op *mass_op(rham_derham *derham, rham_space_id id)
{
  rham_op *op = NULL;
  CHECK_OK(rham_derham_mass(derham, id, NULL, &op));
  return op;
}

rham_op *walls_op(rham_derham *derham, rham_space_id id)
{
  rham_op *op = NULL;
  CHECK_OK(rham_derham_walls(derham, id, &op));
  return op;
}

rham_op *evaluation_op(rham_derham *derham, rham_operand operand, rham_points *points)
{
  rham_op *op = NULL;
  CHECK_OK(rham_derham_evaluation(derham, &operand, points, &op));
  return op;
}

rham_op *transpose_of(rham_op *a)
{
  rham_op *op = NULL;
  CHECK_OK(rham_op_transpose(a, &op));
  rham_op_release(&a);
  return op;
}

rham_op *product_of(rham_op *a, rham_op *b)
{
  rham_op *op = NULL;
  CHECK_OK(rham_op_product(2, (rham_op *[]){a, b}, &op));
  rham_op_release(&a);
  rham_op_release(&b);
  return op;
}

void check_same_and_release(rham_op *got, rham_op *expected, double tolerance)
{
  check_same_operators(got, expected, tolerance);
  rham_op_release(&got);
  rham_op_release(&expected);
}
