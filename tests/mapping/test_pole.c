#include "mapping/fixtures.h"
#include "mapping/geometry.h"

enum { AROUND = 10 };

static rham_status for_pole(rham_mapping *mapping, const rham_spline_desc grid[3], bool c1, double *ring,
                            rham_mapping **out)
{
  rham_spline *splines[3] = {NULL};
  rham_status status = RHAM_OK;
  for (int d = 0; d < 3 && status == RHAM_OK; d++)
    status = rham_spline_create(rham_ctx_of(mapping), &grid[d], &splines[d]);
  if (status == RHAM_OK) status = rham_mapping_for_pole(mapping, splines, c1, ring, out);
  for (int d = 0; d < 3; d++) rham_spline_release(&splines[d]);
  return rham_finish_local(status, out);
}

static void the_pole_is_exact(void **state)
{
  (void)state;
  const double eta[3][3] = {{0, 0.1, 0.3}, {0, 0.77, 0.3}, {0, 1, 0.3}};
  int poles = 0;
  rham_mapping *mapping = NULL;
  FOR_EACH_SAMPLE(test_ctx, mapping)
  {
    double x[3][3] = {{0}}, df[3][9] = {{0}};
    int32_t flags[3] = {0};
    evaluate_on_backend(mapping, RHAM_POSITION, 3, &eta[0][0], &x[0][0], NULL);
    evaluate_on_backend(mapping, RHAM_JACOBIAN, 3, &eta[0][0], &df[0][0], flags);
    CHECK_EQ(rham_mapping_has_pole(mapping), x[0][0] == x[1][0] && x[0][1] == x[1][1] && x[0][2] == x[1][2]);
    if (!rham_mapping_has_pole(mapping)) continue;
    poles++;
    for (int m = 0; m < 9; m++) CHECK_EQ(df[m / 3][3 * (m % 3) + 1], 0);
  }
  CHECK_GT(poles, 10);
}

/* The spline with the coefficients ring[][axis] on ring 1, and 0 on the pole, is C1 if and only if its slope along
 * every ray is that of one linear function of x. Three rays show whether it is. */
static double kink_at_the_pole(const rham_mapping *mapping, const double *ring, double eta3)
{
  double basis[3][AROUND], df[3][9], u[3] = {0}, w[3] = {0}, kink = 0;
  const double angles[3] = {0.07, 0.36, 0.71};
  CHECK_OK(rham_spline_evaluate(rham_mapping_spline(mapping, 1), RHAM_N, 0, 3, angles, &basis[0][0]));
  for (int k = 0; k < 3; k++) {
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_JACOBIAN, 1, (double[]){0, angles[k], eta3}, df[k], NULL));
    for (int j = 0; j < AROUND; j++) u[k] += basis[k][j] * ring[2 * j], w[k] += basis[k][j] * ring[2 * j + 1];
  }
  const double mix[3] = {u[1] * w[2] - u[2] * w[1], u[2] * w[0] - u[0] * w[2], u[0] * w[1] - u[1] * w[0]};
  for (int c = 0; c < 9; c += 3) kink += fabs(mix[0] * df[0][c] + mix[1] * df[1][c] + mix[2] * df[2][c]);
  return kink / largest(mix, 3);
}

static void an_analytic_mapping_is_replaced_by_a_converging_fit(void **state)
{
  (void)state;
  const named_sample samples[] = {{.name = "ShafranovDshapedCylinder"}, {"HollowTorus", {{"a1", 0}, {"sfl", 1}}}};
  for (int k = 0; k < 2; k++) {
    rham_mapping *mapping = named_mapping(test_ctx, samples[k]), *fit = NULL;
    double ring[8 * AROUND], errors[3] = {0};
    for (int level = 0; level < 3; level++) {
      const rham_spline_desc grid[3] = {
          {.cells = 3 << level, .degree = 3}, {.cells = AROUND << level, .degree = 3, .periodic = true}, torus_grid[2]};
      CHECK_OK(for_pole(mapping, grid, true, ring, &fit));
      CHECK(fit != mapping && rham_mapping_has_pole(fit) && rham_mapping_is_swept(fit));
      if (level == 0) CHECK_LE(kink_at_the_pole(fit, ring, 0.3), 1e-14);
      uint64_t seed = 1;
      for (int trial = 0; trial < 200; trial++) {
        const double eta[3] = {trial ? random_uniform(&seed) : 0, random_uniform(&seed), random_uniform(&seed)};
        double exact[3], x[3];
        CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, 1, eta, exact, NULL));
        CHECK_OK(rham_mapping_evaluate(fit, RHAM_POSITION, 1, eta, x, NULL));
        if (trial == 0) CHECK_ARRAYS(x, exact, 3, DBL_EPSILON);
        for (int c = 0; c < 3; c++) errors[level] = fmax(errors[level], fabs(x[c] - exact[c]));
      }
      rham_mapping_release(&fit);
    }
    CHECK_GT(log2(errors[1] / errors[2]), 3.7);
    rham_mapping_release(&mapping);
  }
}

static void a_3d_spline_is_fitted_only_if_it_must_be(void **state)
{
  (void)state;
  for (int rippled = 0; rippled < 2; rippled++) {
    double ripple = rippled ? 0.05 : 0.0, ring[2 * AROUND];
    rham_spline_desc grid[3] = {torus_grid[0], torus_grid[1], torus_grid[2]};
    grid[0].degree = 2; /* too low for the ripple, which so reaches ring 1 */
    rham_mapping *mapping = NULL, *fit = NULL;
    CHECK_OK(create_fitted(test_ctx, (rham_spline_mapping_desc){.function = twisted_torus, .user = &ripple}, grid,
                           &mapping));
    CHECK_OK(for_pole(mapping, grid, true, ring, &fit));
    CHECK_EQ(fit != mapping, rippled);
    for (int k = 0; k < 5; k++) CHECK_LE(kink_at_the_pole(fit, ring, 0.21 * k), 1e-13);
    if (rippled) CHECK_GT(kink_at_the_pole(mapping, ring, 0.1), 1e-4);
    double wall[3], fitted_wall[3];
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, 1, (double[]){1, 0.3, 0.4}, wall, NULL));
    CHECK_OK(rham_mapping_evaluate(fit, RHAM_POSITION, 1, (double[]){1, 0.3, 0.4}, fitted_wall, NULL));
    CHECK_ARRAYS(fitted_wall, wall, 3, 1e-15);
    rham_mapping_release(&mapping);
    rham_mapping_release(&fit);
  }
}

static int turning_clover(int64_t count, const double *eta, double *x, void *user)
{
  (void)user;
  for (int64_t m = 0; m < 3 * count; m += 3) {
    const double theta = 2 * RHAM_PI * eta[m + 1], r = eta[m] * (1 + 0.5 * cos(3 * theta + 2 * eta[m + 2]));
    x[m] = r * cos(theta), x[m + 1] = r * sin(theta), x[m + 2] = eta[m + 2];
  }
  return 0;
}

static void refused(rham_mapping *mapping, const char *words)
{
  rham_mapping *fit = NULL;
  double ring[2 * AROUND];
  CHECK_REFUSED(test_ctx, for_pole(mapping, torus_grid, true, ring, &fit), RHAM_ERR_ARGUMENT, words);
  if (rham_mapping_has_pole(mapping)) { /* C0 asks nothing more */
    CHECK_OK(for_pole(mapping, torus_grid, false, NULL, &fit));
    CHECK(fit == mapping);
  }
  rham_mapping_release(&fit);
  rham_mapping_release(&mapping);
}

static void what_cannot_be_c1_is_refused(void **state)
{
  (void)state;
  refused(named_mapping(test_ctx, (named_sample){.name = "HollowTorus"}), "HollowTorus has no pole");
  refused(named_mapping(test_ctx, (named_sample){.name = "ShafranovSqrtCylinder"}), "infinite");
  refused(named_mapping(test_ctx, (named_sample){.name = "PoweredEllipticCylinder"}), "infinite");
  refused(named_mapping(test_ctx, (named_sample){"PoweredEllipticCylinder", {{"s", 2}}}), "zero");
  refused(named_mapping(test_ctx, (named_sample){"HollowCylinder", {{"a1", 0}, {"poc", 2}}}), "sector");
  refused(named_mapping(test_ctx, (named_sample){.name = "IGAPolarTorus"}), "24 periodic cells");
  rham_mapping *mapping = NULL; /* Struphy accepts another degree, and its basis is then not C1 */
  CHECK_OK(
      rham_mapping_create(test_ctx, &(rham_mapping_desc){.name = "IGAPolarTorus", .cells = {3, AROUND}}, &mapping));
  refused(mapping, "of degree 3, and the fields have 10 of degree 2");
  const rham_spline_desc grid[3] = {torus_grid[0], torus_grid[1], {.cells = 3, .degree = 2}};
  CHECK_OK(create_fitted(test_ctx, (rham_spline_mapping_desc){.function = turning_clover}, grid, &mapping));
  refused(mapping, "ring 1");
}

static rham_status fit_both_kinds(rham_ctx *ctx)
{
  rham_mapping *mappings[4] = {NULL};
  double ripple = 0.05, ring[2 * AROUND];
  const rham_spline_desc grid[3] = {{.cells = 2, .degree = 2}, torus_grid[1], torus_grid[2]};
  rham_status status = create_named(ctx, (named_sample){.name = "ShafranovShiftCylinder"}, &mappings[0]);
  if (status == RHAM_OK) status = for_pole(mappings[0], grid, true, ring, &mappings[1]);
  if (status == RHAM_OK)
    status =
        create_fitted(ctx, (rham_spline_mapping_desc){.function = twisted_torus, .user = &ripple}, grid, &mappings[2]);
  if (status == RHAM_OK) status = for_pole(mappings[2], grid, true, ring, &mappings[3]);
  for (int k = 0; k < 4; k++) rham_mapping_release(&mappings[k]);
  return status;
}

static void memory_may_run_out(void **state)
{
  (void)state;
  check_allocation_failures(fit_both_kinds, 0, 1);
}

TEST_MAIN(TEST(the_pole_is_exact), TEST(an_analytic_mapping_is_replaced_by_a_converging_fit),
          TEST(a_3d_spline_is_fitted_only_if_it_must_be), TEST(what_cannot_be_c1_is_refused), TEST(memory_may_run_out))
