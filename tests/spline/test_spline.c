#include "spline/spline.h"
#include "support/harness.h"

enum { MOST_CELLS = 9, MOST_DIM = (MOST_CELLS + 1) * RHAM_MAX_DEGREE, TRIALS = 300 };

static rham_spline *random_spline(uint64_t *seed)
{
  rham_spline_desc desc = {.cells = random_int(seed, 1, MOST_CELLS)};
  desc.degree = random_int(seed, 1, RHAM_MAX_DEGREE);
  desc.periodic = random_int(seed, 0, 1);
  double breaks[MOST_CELLS + 1] = {0};
  int multiplicity[MOST_CELLS + 1] = {0};
  for (int c = 0; c < desc.cells; c++) {
    breaks[c + 1] = c + 1 < desc.cells ? (c + 0.7 + 0.6 * random_uniform(seed)) / desc.cells : 1.0;
    multiplicity[c] = random_int(seed, 1, desc.degree);
  }
  if (random_int(seed, 0, 1)) desc.breaks = breaks;
  if (random_int(seed, 0, 1)) desc.multiplicity = multiplicity;
  rham_spline *spline = NULL;
  CHECK_OK(rham_spline_create(test_ctx, &desc, &spline));
  return spline;
}

static double sum(const double *values, int count, int stride)
{
  double total = 0.0;
  for (int i = 0; i < count; i++) total += values[i * stride];
  return total;
}

static void n_sums_to_one_and_its_slope_is_a_difference_of_d(void **state)
{
  (void)state;
  uint64_t seed = 1;
  for (int trial = 0; trial < TRIALS; trial++) {
    rham_spline *spline = random_spline(&seed);
    const int n = spline->dim[RHAM_N];
    const double points[] = {0.0, 1.0, spline->breaks[spline->cells / 2], random_uniform(&seed)};
    for (int k = 0; k < 4; k++) {
      double values[MOST_DIM], slopes[MOST_DIM], d[MOST_DIM] = {0};
      CHECK_OK(rham_spline_evaluate(spline, RHAM_N, 0, 1, points + k, values));
      CHECK_OK(rham_spline_evaluate(spline, RHAM_N, 1, 1, points + k, slopes));
      CHECK_OK(rham_spline_evaluate(spline, RHAM_D, 0, 1, points + k, d));
      CHECK_NEAR(sum(values, n, 1), 1.0, 1e-14);
      for (int i = 0; i < n; i++) CHECK_NEAR(slopes[i], d[(i + n - 1) % n] - d[i], 1e-12);
    }
    rham_spline_release(&spline);
  }
}

static void derivatives_match_differences(void **state)
{
  (void)state;
  uint64_t seed = 2;
  for (int trial = 0; trial < TRIALS; trial++) {
    rham_spline *spline = random_spline(&seed);
    const rham_basis basis = trial % 2 ? RHAM_N : RHAM_D;
    const int n = spline->dim[basis], order = random_int(&seed, 0, spline->degree + 1);
    const double width = spline->breaks[1], h = 1e-5 * width, x[] = {0.4 * width - h, 0.4 * width + h, 0.4 * width};
    double values[2 * MOST_DIM], slopes[MOST_DIM];
    CHECK_OK(rham_spline_evaluate(spline, basis, order, 2, x, values));
    CHECK_OK(rham_spline_evaluate(spline, basis, order + 1, 1, x + 2, slopes));
    const double scale = pow(2 * spline->degree / width, order + 2);
    for (int i = 0; i < n; i++) CHECK_NEAR(slopes[i], (values[n + i] - values[i]) / (2 * h), 1e-9 * scale);
    rham_spline_release(&spline);
  }
}

/* The integral of N_j' over an interval is the difference of N_j at its ends. */
static void collocation_matrices_commute_with_the_derivative(void **state)
{
  (void)state;
  uint64_t seed = 3;
  static double at_points[MOST_DIM * MOST_DIM], integrals[MOST_DIM * MOST_DIM];
  for (int trial = 0; trial < TRIALS; trial++) {
    rham_spline *spline = random_spline(&seed);
    const int n = spline->dim[RHAM_N], d = spline->dim[RHAM_D], s = spline->interval_shift;
    CHECK_OK(rham_spline_collocation(spline, RHAM_N, at_points));
    CHECK_OK(rham_spline_collocation(spline, RHAM_D, integrals));
    for (int i = 0; i < d; i++) {
      CHECK_GT(spline->nodes[RHAM_D][i + 1], spline->nodes[RHAM_D][i]);
      CHECK_NEAR(sum(integrals + i, d, d), 1.0, 1e-13);
      for (int j = 0; j < n; j++) {
        const int before = (j + n - 1) % n;
        const double integral = (before < d ? integrals[i * d + before] : 0) - (j < d ? integrals[i * d + j] : 0);
        CHECK_NEAR(integral, at_points[(i - s + 1) % n * n + j] - at_points[(i - s + n) % n * n + j], 1e-13);
      }
    }
    rham_spline_release(&spline);
  }
}

static void interpolation_recovers_coefficients(void **state)
{
  (void)state;
  uint64_t seed = 4;
  enum { OUTER = 7, INNER = 5 };
  static double matrix[MOST_DIM * MOST_DIM], wanted[OUTER * MOST_DIM * INNER], values[OUTER * MOST_DIM * INNER];
  for (int trial = 0; trial < TRIALS; trial++) {
    rham_spline *spline = random_spline(&seed);
    const int n = spline->dim[RHAM_N], total = OUTER * n * INNER;
    CHECK_OK(rham_spline_collocation(spline, RHAM_N, matrix));
    for (int k = 0; k < total; k++) wanted[k] = random_uniform(&seed);
    for (int k = 0; k < total; k++) {
      const int i = k / INNER % n;
      values[k] = 0.0;
      for (int j = 0; j < n; j++) values[k] += matrix[i * n + j] * wanted[k + (j - i) * INNER];
    }
    CHECK_OK(rham_spline_interpolate(spline, OUTER, INNER, values));
    CHECK_ARRAYS(values, wanted, total, 1e-12);
    rham_spline_release(&spline);
  }
}

static void doubled_periodic_knots_double_the_dimension(void **state)
{
  (void)state;
  const rham_spline_desc desc = {.cells = 3, .degree = 2, .periodic = true, .multiplicity = (int[]){2, 2, 2, 2}};
  rham_spline *spline = NULL;
  CHECK_OK(rham_spline_create(test_ctx, &desc, &spline));
  CHECK_EQ(rham_spline_dim(spline, RHAM_N), 6);
  double values[12];
  CHECK_OK(rham_spline_evaluate(spline, RHAM_N, 0, 2, (double[]){0.0, 1.0}, values));
  CHECK_NEAR(sum(values, 6, 1), 1.0, 1e-15);
  CHECK_ARRAYS(values + 6, values, 6, 1e-15);
  rham_spline_release(&spline);
}

static void gauss_rules_are_exact(void **state)
{
  (void)state;
  for (int count = 1; count <= RHAM_MAX_GAUSS_POINTS; count++) {
    double points[RHAM_MAX_GAUSS_POINTS], weights[RHAM_MAX_GAUSS_POINTS];
    rham_gauss_rule(count, points, weights);
    for (int q = 1; q < count; q++) CHECK_GT(points[q], points[q - 1]);
    for (int power = 0; power < 2 * count; power++) {
      double integral = 0.0;
      for (int q = 0; q < count; q++) integral += weights[q] * pow(points[q], power);
      CHECK_NEAR(integral, 1.0 / (power + 1), 1e-15);
    }
  }
}

static void refused(rham_spline_desc desc, const char *words)
{
  rham_spline *spline = NULL;
  CHECK_REFUSED(serial_ctx, rham_spline_create(serial_ctx, &desc, &spline), RHAM_ERR_ARGUMENT, words);
  CHECK(spline == NULL);
}

static void bad_input_is_refused(void **state)
{
  (void)state;
  refused((rham_spline_desc){.cells = 0, .degree = 2}, "cells is 0");
  refused((rham_spline_desc){.cells = RHAM_MAX_CELLS + 1, .degree = 2}, "cells");
  refused((rham_spline_desc){.cells = 2, .degree = 9}, "degree is 9");
  refused((rham_spline_desc){.cells = 2, .degree = 2, .breaks = (double[]){0, 0.5, 2}}, "from 0 to 1");
  refused((rham_spline_desc){.cells = 2, .degree = 2, .breaks = (double[]){0, NAN, 1}}, "breaks[1]");
  refused((rham_spline_desc){.cells = 2, .degree = 2, .breaks = (double[]){0, 1, 1}}, "must rise");
  refused((rham_spline_desc){.cells = 2, .degree = 2, .multiplicity = (int[]){1, 3, 1}}, "multiplicity[1]");
  refused((rham_spline_desc){.cells = 2, .degree = 2, .reserved = {1}}, "reserved");
  rham_spline *spline = NULL;
  double values[4];
  CHECK_OK(rham_spline_create(serial_ctx, &(rham_spline_desc){.cells = 2, .degree = 2}, &spline));
  CHECK_REFUSED(serial_ctx, rham_spline_evaluate(spline, RHAM_N, 0, 1, (double[]){1.01}, values), RHAM_ERR_ARGUMENT,
                "points[0]");
  rham_spline_release(&spline);
}

static rham_status create_and_interpolate(rham_ctx *ctx)
{
  rham_spline *spline = NULL;
  double values[5] = {0};
  rham_status status = rham_spline_create(ctx, &(rham_spline_desc){.cells = 3, .degree = 2}, &spline);
  if (status == RHAM_OK) status = rham_spline_interpolate(spline, 1, 1, values);
  rham_spline_release(&spline);
  return status;
}

static void memory_may_run_out(void **state)
{
  (void)state;
  check_allocation_failures(create_and_interpolate, 0, 1);
}

TEST_MAIN(TEST(n_sums_to_one_and_its_slope_is_a_difference_of_d), TEST(derivatives_match_differences),
          TEST(collocation_matrices_commute_with_the_derivative), TEST(interpolation_recovers_coefficients),
          TEST(doubled_periodic_knots_double_the_dimension), TEST(gauss_rules_are_exact), TEST(bad_input_is_refused),
          TEST(memory_may_run_out))
