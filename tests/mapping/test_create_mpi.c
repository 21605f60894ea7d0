#include "mapping/fixtures.h"

static void refused(named_sample sample, const char *words)
{
  rham_mapping *mapping = NULL;
  CHECK_REFUSED(test_ctx, create_named(test_ctx, sample, &mapping), RHAM_ERR_ARGUMENT, words);
  CHECK(mapping == NULL);
}

static void bad_names_and_parameters_are_refused(void **state)
{
  (void)state;
  refused((named_sample){.name = NULL}, "name is NULL");
  refused((named_sample){.name = "Torus"}, "HollowTorus, ");
  refused((named_sample){"Colella", {{"a", 1}}}, "Lx, Ly, alpha, Lz");
  refused((named_sample){"Colella", {{"Lx", 1}, {"Lx", 2}}}, "Lx is given twice");
  refused((named_sample){"Colella", {{"Ly", INFINITY}}}, "Ly is inf");
  refused((named_sample){"Colella", {{"Lz", 0}}}, "Lz must not be 0");
  refused((named_sample){"Cuboid", {{"r1", 1e200}, {"r2", 1e200}}}, "too large");
  refused((named_sample){"HollowTorus", {{"a2", 4}}}, "R0");
  refused((named_sample){"HollowTorus", {{"sfl", 1}, {"pol_period", 2}}}, "pol_period = 1");
  refused((named_sample){"HollowCylinder", {{"poc", 0.5}}}, "poc");
  refused((named_sample){"IGAPolarTorus", {{"tor_period", 0}}}, "tor_period is 0");
  refused((named_sample){"IGAPolarCylinder", {{"a", -1}}}, "a is -1");
  rham_mapping *mapping = NULL;
  CHECK_REFUSED(test_ctx,
                rham_mapping_create(test_ctx, &(rham_mapping_desc){.name = "IGAPolarTorus", .cells = {4, 2}}, &mapping),
                RHAM_ERR_ARGUMENT, "round the pole");
  CHECK_REFUSED(
      test_ctx,
      rham_mapping_create(test_ctx, &(rham_mapping_desc){.name = "IGAPolarTorus", .degree = {9, 2}}, &mapping),
      RHAM_ERR_ARGUMENT, "degree is 9");
}

static void folds_are_refused_from_their_threshold(void **state)
{
  (void)state;
  refused((named_sample){"Colella", {{"alpha", 0.1592}}}, "folds over"); /* 1 / 2 pi is 0.15915 */
  refused((named_sample){"Orthogonal", {{"alpha", 0.1592}}}, "0.5, ");
  refused((named_sample){"ShafranovShiftCylinder", {{"delta", -0.501}}}, "at eta = (1, 0.5, 0)");
  refused((named_sample){"ShafranovSqrtCylinder", {{"delta", 0.6}}}, "folds over");
  const named_sample legal[] = {{"Colella", {{"alpha", 0.1591}}},
                                {"ShafranovShiftCylinder", {{"delta", 0.5}}},
                                {"HollowTorus", {{"a2", 3}}},
                                {"Cuboid", {{"r1", -1e-30}, {"r2", 1e-30}}}};
  for (int k = 0; k < 4; k++) {
    rham_mapping *mapping = named_mapping(test_ctx, legal[k]);
    rham_mapping_release(&mapping);
  }
}

static void control_points_rebuild_a_mapping(void **state)
{
  (void)state;
  rham_mapping *named = named_mapping(test_ctx, (named_sample){"IGAPolarTorus", {{"tor_period", 2}}}), *copy = NULL;
  int count = 0;
  const rham_parameter *parameters = rham_mapping_parameters(named, &count);
  CHECK(count == 4 && parameters[3].value == 2 && rham_mapping_defaults("IGAPolarTorus", NULL)[3].value == 3);
  CHECK(rham_mapping_spline(named, 2) == NULL);
  double points[10][24][2], expected[9], df[9];
  memcpy(points, rham_mapping_control_points(named), sizeof points);
  const rham_spline_mapping_desc desc = {.kind = RHAM_SPLINE_TORUS,
                                         .splines = {rham_mapping_spline(named, 0), rham_mapping_spline(named, 1)},
                                         .control_points = &points[0][0][0],
                                         .tor_period = 2};
  CHECK_OK(rham_mapping_create_spline(test_ctx, &desc, &copy));
  assert_string_equal(rham_mapping_name(copy), "PoloidalSplineTorus");
  CHECK(rham_mapping_has_pole(copy) && !rham_mapping_periodic(copy, 0) && rham_mapping_periodic(copy, 2));
  CHECK_OK(rham_mapping_evaluate(named, RHAM_JACOBIAN, 1, (double[]){0.3, 0.4, 0.5}, expected, NULL));
  CHECK_OK(rham_mapping_evaluate(copy, RHAM_JACOBIAN, 1, (double[]){0.3, 0.4, 0.5}, df, NULL));
  CHECK_ARRAYS(df, expected, 9, 0.0);
  rham_mapping_release(&copy);

  points[5][7][1] += 0.3;
  CHECK_REFUSED(test_ctx, rham_mapping_create_spline(test_ctx, &desc, &copy), RHAM_ERR_ARGUMENT, "folds over");
  points[5][7][1] -= 0.3;
  for (int m = 0; m < 240; m++) points[m / 24][m % 24][0] -= 2.5;
  CHECK_REFUSED(test_ctx, rham_mapping_create_spline(test_ctx, &desc, &copy), RHAM_ERR_ARGUMENT, "axis of the torus");
  points[5][7][1] = NAN;
  CHECK_REFUSED(test_ctx, rham_mapping_create_spline(test_ctx, &desc, &copy), RHAM_ERR_NUMERICAL, "(5, 7, 0)");
  memset(points, 0, sizeof points);
  CHECK_REFUSED(test_ctx, rham_mapping_create_spline(test_ctx, &desc, &copy), RHAM_ERR_ARGUMENT, "folds");
  rham_mapping_release(&named);
}

static void a_fit_converges_to_the_function(void **state)
{
  (void)state;
  double errors[2] = {0};
  for (int level = 0; level < 2; level++) {
    const rham_spline_desc grid[3] = {{.cells = 2, .degree = 2},
                                      {.cells = 8 << level, .degree = 3, .periodic = true},
                                      {.cells = 12 << level, .degree = 3, .periodic = true}};
    rham_mapping *mapping = NULL;
    CHECK_OK(create_fitted(test_ctx, (rham_spline_mapping_desc){.function = twisted_torus}, grid, &mapping));
    uint64_t seed = 1;
    for (int trial = 0; trial < 300; trial++) {
      const double eta[3] = {random_uniform(&seed), random_uniform(&seed), random_uniform(&seed)};
      double exact[3], x[3];
      twisted_torus(1, eta, exact, NULL);
      CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, 1, eta, x, NULL));
      for (int c = 0; c < 3; c++) errors[level] = fmax(errors[level], fabs(x[c] - exact[c]));
    }
    rham_mapping_release(&mapping);
  }
  CHECK_GT(log2(errors[0] / errors[1]), 3.7);
}

/* On the last rank it returns *user, and leaves a point out. */
static int faulty(int64_t count, const double *eta, double *x, void *user)
{
  const bool last = rham_ctx_rank(test_ctx) == rham_ctx_size(test_ctx) - 1;
  twisted_torus(count - last, eta, x, NULL);
  return last ? *(int *)user : 0;
}

static void a_fault_on_one_rank_reaches_all(void **state)
{
  (void)state;
  rham_mapping *mapping = NULL;
  int code = 7;
  rham_spline_mapping_desc desc = {.function = faulty, .user = &code};
  CHECK_REFUSED(test_ctx, create_fitted(test_ctx, desc, torus_grid, &mapping), RHAM_ERR_CALLBACK, "returned 7");
  code = 0;
  CHECK_REFUSED(test_ctx, create_fitted(test_ctx, desc, torus_grid, &mapping), RHAM_ERR_NUMERICAL,
                "(5, 9, 6) is not finite");
  CHECK_REFUSED(test_ctx, rham_mapping_create_spline(test_ctx, &desc, &mapping), RHAM_ERR_ARGUMENT,
                "splines[0] is NULL");
  desc.function = NULL;
  CHECK_REFUSED(test_ctx, create_fitted(test_ctx, desc, torus_grid, &mapping), RHAM_ERR_ARGUMENT, "exactly one");
  const rham_spline_desc long_line = {.cells = 1000, .degree = 1};
  CHECK_REFUSED(test_ctx,
                create_fitted(test_ctx, desc, (rham_spline_desc[]){long_line, long_line, long_line}, &mapping),
                RHAM_ERR_ARGUMENT, "control points");
}

static rham_status create_and_use(rham_ctx *ctx)
{
  rham_mapping *mapping = NULL;
  const double half = 0.5;
  RHAM_TRY(rham_mapping_create(ctx, &(rham_mapping_desc){.name = "IGAPolarTorus", .cells = {2, 5}}, &mapping));
  double *x = NULL;
  rham_status status = RHAM_BACKEND_ALLOC(ctx, x, 3);
  if (status == RHAM_OK)
    status = rham_mapping_evaluate_grid(mapping, RHAM_POSITION, (int[]){1, 1, 1},
                                        (const double *[]){&half, &half, &half}, x, NULL);
  if (status == RHAM_OK) status = rham_mapping_invert(mapping, 1, x, x, NULL);
  rham_backend_free(ctx, x);
  rham_mapping_release(&mapping);
  return rham_agree(ctx, status);
}

static void memory_may_run_out(void **state)
{
  (void)state;
  check_allocation_failures(create_and_use, rham_ctx_size(test_ctx) - 1, rham_ctx_size(test_ctx) > 1 ? 7 : 1);
}

TEST_MAIN(TEST(bad_names_and_parameters_are_refused), TEST(folds_are_refused_from_their_threshold),
          TEST(control_points_rebuild_a_mapping), TEST(a_fit_converges_to_the_function),
          TEST(a_fault_on_one_rank_reaches_all), TEST(memory_may_run_out))
