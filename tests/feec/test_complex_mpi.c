/* Identities of the complex, on random grids, walls and process grids, with each kind of pole. */
#include "rham/refine.h"
#include "support/complexes.h"

static void on_random_complexes(uint64_t seed, int trials, int most_degree, void (*check)(rham_derham *))
{
  if (rham_ctx_size(test_ctx) == 1 && rham_ctx_backend(test_ctx) == RHAM_CPU) trials *= 8, most_degree += 2;
  for (int trial = 0; trial < trials; trial++) {
    random_complex drawn;
    draw_random_complex(&seed, most_degree, (rham_pole)(RHAM_POLE_NONE + trial % 3), &drawn);
    rham_derham *derham = drawn_complex(test_ctx, &drawn);
    check(derham);
    rham_derham_release(&derham);
  }
}

static double largest(const rham_vec *x)
{
  double size = 0;
  CHECK_OK(rham_vec_max_abs(x, &size));
  return size;
}

static void check_exactness(rham_derham *derham)
{
  for (rham_space_id id = RHAM_V0; id <= RHAM_V1; id++) {
    rham_op *first = derivative_op(derham, id), *second = derivative_op(derham, id + 1);
    rham_vec *x = seeded_vector(rham_op_domain(first), 5), *y = applied(first, false, x),
             *z = applied(second, false, y);
    CHECK_GT(largest(y), 0.01);
    CHECK_LE(largest(z), 64 * DBL_EPSILON * largest(y));
    rham_vec_release(&x), rham_vec_release(&y), rham_vec_release(&z);
    rham_op_release(&first), rham_op_release(&second);
  }
}

static void curl_grad_and_div_curl_vanish(void **state)
{
  (void)state;
  on_random_complexes(1, 6, 3, check_exactness);
}

static void check_matrices(rham_derham *derham)
{
  for (rham_space_id id = RHAM_V0; id <= RHAM_VV; id++) {
    rham_op *ops[5] = {walls_op(derham, id), id <= RHAM_V2 ? derivative_op(derham, id) : NULL};
    for (rham_extraction which = 0; which <= RHAM_EXTRACT_LEFT_INVERSE; which++)
      ops[2 + which] = extraction_op(derham, which, id);
    for (int n = 0; n < 5; n++) {
      if (ops[n]) check_adjoint_identity(ops[n]);
      if (ops[n]) check_exported_entries(ops[n]);
      rham_op_release(&ops[n]);
    }
    rham_op *identity = NULL;
    CHECK_OK(rham_op_identity(rham_derham_space(derham, id), &identity));
    check_same_and_release(product_of(extraction_op(derham, RHAM_EXTRACT_LEFT_INVERSE, id),
                                      transpose_of(extraction_op(derham, RHAM_EXTRACT_BASIS, id))),
                           identity, 1e-13);
  }
}

static void transposes_exports_and_left_inverses_hold(void **state)
{
  (void)state;
  on_random_complexes(2, 3, 3, check_matrices);
}

static void check_mass(rham_derham *derham)
{
  for (rham_space_id id = RHAM_V0; id <= RHAM_VV; id++) {
    rham_op *mass = mass_op(derham, id), *walls = walls_op(derham, id);
    check_same_and_release(transpose_of(rham_op_retain(mass)), rham_op_retain(mass), 1e-13);
    /* x . M x is the square of the field's norm, which is reckoned without the matrix */
    rham_vec *any = seeded_vector(rham_op_domain(mass), 6), *x = applied(walls, false, any),
             *mx = applied(mass, false, any);
    double energy = 0, norm = 0;
    CHECK_OK(rham_vec_dot(any, mx, &energy));
    CHECK_OK(rham_derham_norm(derham, &(rham_operand){.space = id}, x, NULL, &norm));
    CHECK_GT(energy, 0);
    CHECK_NEAR(energy, norm * norm, 1e-12 * energy);
    if (id <= RHAM_V1 && rham_space_size(rham_op_domain(mass)) < 600) check_exported_entries(mass);
    rham_vec_release(&any), rham_vec_release(&x), rham_vec_release(&mx);
    rham_op_release(&mass), rham_op_release(&walls);
  }
}

static void mass_matrices_are_symmetric_and_definite(void **state)
{
  (void)state;
  on_random_complexes(3, 3, 2, check_mass);
}

static void check_stiffness(rham_derham *derham)
{
  for (rham_space_id id = RHAM_V0; id <= RHAM_V2; id++) {
    rham_op *stiffness = NULL;
    CHECK_OK(rham_derham_stiffness(derham, id, NULL, &stiffness));
    check_same_and_release(stiffness,
                           product_of(transpose_of(derivative_op(derham, id)),
                                      product_of(mass_op(derham, id + 1), derivative_op(derham, id))),
                           1e-12);
  }
}

static void stiffness_is_derivative_mass_derivative(void **state)
{
  (void)state;
  on_random_complexes(4, 3, 2, check_stiffness);
}

static void check_prolongation(rham_derham *coarse)
{
  rham_derham *fine = NULL;
  CHECK_OK(rham_derham_refine(
      coarse, (int[]){2, 3, 1 + rham_spline_cells(rham_grid_spline(rham_derham_grid(coarse), 0)) % 2}, &fine));
  const double *const eta[3] = {(double[]){0.013, 0.3, 0.77, 1}, (double[]){0, 0.21, 0.59, 0.97},
                                (double[]){0.07, 0.61, 1}};
  rham_points *points[2] = {NULL, NULL};
  CHECK_OK(rham_points_create(coarse, (int[]){4, 4, 3}, eta, &points[0]));
  CHECK_OK(rham_points_create(fine, (int[]){4, 4, 3}, eta, &points[1]));
  for (rham_space_id id = RHAM_V0; id <= RHAM_VV; id++) {
    rham_op *prolongation = NULL;
    CHECK_OK(rham_derham_prolongation(coarse, fine, id, &prolongation));
    check_same_and_release(product_of(evaluation_op(fine, (rham_operand){.space = id}, points[1]), prolongation),
                           evaluation_op(coarse, (rham_operand){.space = id}, points[0]), 1e-11);
  }
  rham_op *refused = NULL;
  CHECK_REFUSED(test_ctx, rham_derham_prolongation(fine, coarse, RHAM_V0, &refused), RHAM_ERR_ARGUMENT, "not nested");
  rham_points_release(&points[0]), rham_points_release(&points[1]);
  rham_derham_release(&fine);
}

static void prolongation_keeps_the_physical_field(void **state)
{
  (void)state;
  on_random_complexes(5, 3, 3, check_prolongation);
}

static void degree_one_gives_a_diagonal_m3(void **state)
{
  (void)state;
  rham_derham *derham = complex_on(
      test_ctx, "Cuboid",
      &(rham_derham_desc){.grid = {.cells = {8, 1, 1}, .degree = {1, 1, 1}, .periodic = {true, true, true}}});
  rham_op *identity = NULL, *expected = NULL;
  CHECK_OK(rham_op_identity(rham_derham_space(derham, RHAM_V3), &identity));
  CHECK_OK(rham_op_sum(1, &(double){8}, &identity, &expected)); /* D is 8 on a cell of width 1/8 */
  check_same_and_release(mass_op(derham, RHAM_V3), expected, 1e-14);
  rham_op_release(&identity);
  rham_derham_release(&derham);
}

static void a_tiny_cube_has_its_mass(void **state)
{
  (void)state;
  const rham_parameter sides[] = {{"r1", 1e-5}, {"r2", 1e-5}, {"r3", 1e-5}};
  const rham_derham_desc desc = {.grid = {.cells = {6, 2, 2}, .degree = {2, 1, 1}}};
  rham_mapping *mapping = NULL;
  rham_derham *tiny = NULL, *unit = complex_on(test_ctx, "Cuboid", &desc);
  CHECK_OK(rham_mapping_create(
      test_ctx, &(rham_mapping_desc){.name = "Cuboid", .parameters = sides, .parameter_count = 3}, &mapping));
  CHECK_OK(rham_derham_create(mapping, &desc, &tiny));
  rham_op *mass = mass_op(unit, RHAM_V0), *expected = NULL;
  CHECK_OK(rham_op_sum(1, &(double){1e-15}, &mass, &expected));
  check_same_and_release(mass_op(tiny, RHAM_V0), expected, 1e-14);
  rham_op_release(&mass), rham_mapping_release(&mapping), rham_derham_release(&tiny), rham_derham_release(&unit);
}

static void mismatched_spaces_are_refused_with_both_names(void **state)
{
  (void)state;
  rham_derham *derham = complex_on(
      test_ctx, "Cuboid",
      &(rham_derham_desc){.grid = {.cells = {6, 2, 2}, .degree = {1, 1, 1}, .periodic = {true, true, true}}});
  rham_op *curl = derivative_op(derham, RHAM_V1);
  rham_vec *x = seeded_vector(rham_derham_space(derham, RHAM_VV), 1),
           *y = seeded_vector(rham_derham_space(derham, RHAM_V2), 1);
  CHECK_REFUSED(test_ctx, rham_op_apply(curl, x, y), RHAM_ERR_ARGUMENT, "Vv, cells 6p"); /* of the same size as V1 */
  CHECK(strstr(rham_last_error(test_ctx), "V1, cells 6p"));
  rham_vec_release(&x), rham_vec_release(&y), rham_op_release(&curl), rham_derham_release(&derham);
}

static int x_coordinate(const rham_batch *at, double *values, void *user)
{
  (void)user;
  for (int64_t n = 0; n < at->count; n++) values[n] = at->x[n][0];
  return 0;
}

static rham_status build_and_use(rham_ctx *ctx)
{
  const rham_derham_desc desc = {.grid = {.cells = {2, 6, 1}, .degree = {2, 2, 1}, .periodic = {false, true, true}},
                                 .dirichlet = {{false, true}}};
  const rham_function f = {.evaluate = x_coordinate};
  rham_mapping *mapping = NULL;
  rham_derham *derham = NULL, *fine = NULL;
  rham_op *ops[4] = {NULL};
  rham_vec *x = NULL;
  double norm = 0;
  rham_status status = rham_mapping_create(ctx, &(rham_mapping_desc){.name = "ShafranovShiftCylinder"}, &mapping);
  if (!status) status = rham_derham_create(mapping, &desc, &derham);
  if (!status) status = rham_derham_grad(derham, &ops[0]);
  if (!status) status = rham_derham_mass(derham, RHAM_V0, &f, &ops[1]);
  if (!status) status = rham_derham_walls(derham, RHAM_V0, &ops[2]);
  if (!status) status = rham_vec_create(rham_derham_space(derham, RHAM_V0), &x);
  if (!status) status = rham_derham_load(derham, NULL, &f, x);
  if (!status) status = rham_derham_norm(derham, NULL, x, &f, &norm);
  if (!status) status = rham_derham_refine(derham, (int[]){1, 2, 1}, &fine);
  if (!status) status = rham_derham_prolongation(derham, fine, RHAM_V0, &ops[3]);
  for (int n = 0; n < 4; n++) rham_op_release(&ops[n]);
  rham_vec_release(&x), rham_derham_release(&derham), rham_derham_release(&fine), rham_mapping_release(&mapping);
  return status;
}

static void every_allocation_may_fail(void **state)
{
  (void)state;
  const int size = rham_ctx_size(test_ctx);
  check_allocation_failures(build_and_use, size % 2 ? 0 : size - 1,
                            (size == 1   ? 1
                             : size == 2 ? 7
                                         : 97) *
                                (rham_ctx_backend(test_ctx) == RHAM_CPU ? 1 : 5));
}

TEST_MAIN(TEST(curl_grad_and_div_curl_vanish), TEST(transposes_exports_and_left_inverses_hold),
          TEST(mass_matrices_are_symmetric_and_definite), TEST(stiffness_is_derivative_mass_derivative),
          TEST(prolongation_keeps_the_physical_field), TEST(degree_one_gives_a_diagonal_m3),
          TEST(a_tiny_cube_has_its_mass), TEST(mismatched_spaces_are_refused_with_both_names),
          TEST(every_allocation_may_fail))
