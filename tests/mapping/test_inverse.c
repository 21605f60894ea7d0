#include "mapping/fixtures.h"

enum { POINTS = 400 };

static void invert_on_backend(const rham_mapping *mapping, int count, const double *x, double *eta, int32_t *flags)
{
  const size_t n = (size_t)count;
  double *points = to_backend(x, 24 * n);
  int32_t *marks = to_backend(flags, 4 * n);
  CHECK_OK(rham_mapping_invert(mapping, count, points, points, marks));
  from_backend(eta, points, 24 * n);
  from_backend(flags, marks, 4 * n);
}

/* Inside, on faces and edges, and at every distance from them. */
static double awkward_coordinate(uint64_t *seed)
{
  const double near = pow(10, -16 * random_uniform(seed));
  const double choices[] = {0.0, 1.0, near, near, 1 - near, random_uniform(seed)};
  const int choice = random_int(seed, 0, 8);
  return choices[choice < 5 ? choice : 5];
}

static void every_image_is_found_again(void **state)
{
  (void)state;
  uint64_t seed = 1;
  rham_mapping *mapping = NULL;
  FOR_EACH_SAMPLE(test_ctx, mapping)
  {
    double eta[3 * POINTS], x[3 * POINTS], found[3 * POINTS], again[3 * POINTS];
    int32_t flags[POINTS] = {0};
    for (int m = 0; m < 3 * POINTS; m++) eta[m] = awkward_coordinate(&seed);
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, POINTS, eta, x, NULL));
    invert_on_backend(mapping, POINTS, x, found, flags);
    for (int m = 0; m < 3 * POINTS; m += 3)
      if (flags[m / 3] != RHAM_POINT_OK)
        test_fail(__FILE__, __LINE__, "sample %d, %s: eta = (%.17g, %.17g, %.17g) is lost", sample,
                  rham_mapping_name(mapping), eta[m], eta[m + 1], eta[m + 2]);
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, POINTS, found, again, NULL));
    CHECK_ARRAYS(again, x, 3 * POINTS, 3e-12); /* the slack that a boundary is given */
  }
}

static void inner_points_keep_their_coordinates(void **state)
{
  (void)state;
  uint64_t seed = 2;
  rham_mapping *mapping = NULL;
  FOR_EACH_SAMPLE(test_ctx, mapping)
  {
    double eta[3 * 40], x[3 * 40], found[3 * 40];
    int32_t flags[40] = {0};
    for (int m = 0; m < 3 * 40; m++) eta[m] = 0.05 + 0.94 * random_uniform(&seed);
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, 40, eta, x, NULL));
    invert_on_backend(mapping, 40, x, found, flags);
    CHECK_ARRAYS(found, eta, 3 * 40, 2e-13);
  }
}

static void the_angle_is_kept_next_to_the_pole(void **state)
{
  (void)state;
  rham_mapping *mapping = named_mapping(test_ctx, (named_sample){.name = "IGAPolarTorus"});
  for (int digits = 2; digits <= 13; digits++) {
    const double radius = digits < 13 ? pow(10, -digits) : 0.0, eta[3] = {radius, 0.83, 0.4};
    double x[3], found[3];
    int32_t flag = 0;
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, 1, eta, x, NULL));
    invert_on_backend(mapping, 1, x, found, &flag);
    CHECK_EQ(flag, RHAM_POINT_OK);
    CHECK_NEAR(found[0], radius, radius > 0 ? 4e-15 : 0.0);
    CHECK_NEAR(found[1], radius > 0 ? 0.83 : 0.0, radius > 0 ? 1e-15 / radius : 0.0); /* what rounding leaves of x */
    CHECK_NEAR(found[2], 0.4, 1e-15);
  }
  rham_mapping_release(&mapping);
}

static void a_torus_sector_holds_what_geometry_says(void **state)
{
  (void)state;
  uint64_t seed = 3;
  rham_mapping *mapping = named_mapping(test_ctx, (named_sample){"HollowTorus", {{"a1", 0.4}, {"tor_period", 1.5}}});
  double x[POINTS][3], eta[POINTS][3];
  int32_t flags[POINTS] = {0};
  bool inside[POINTS];
  for (int k = 0; k < POINTS; k++) {
    const double offset = (k % 2 ? 1 : -1) * pow(10, -0.5 - 9 * random_uniform(&seed));
    const double r = (k % 4 < 2 ? 0.4 : 1.0) + offset, theta = 7 * random_uniform(&seed), turns = random_uniform(&seed);
    x[k][0] = (3 + r * cos(theta)) * cos(2 * RHAM_PI * turns);
    x[k][1] = -(3 + r * cos(theta)) * sin(2 * RHAM_PI * turns);
    x[k][2] = r * sin(theta);
    inside[k] = r > 0.4 && r < 1 && turns < 1 / 1.5;
  }
  for (int c = 0; c < 3; c++) x[c][c] = NAN, x[3 + c][c] = INFINITY, inside[c] = inside[3 + c] = false;
  invert_on_backend(mapping, POINTS, &x[0][0], &eta[0][0], flags);
  for (int k = 0; k < POINTS; k++) {
    CHECK_EQ(flags[k], inside[k] ? RHAM_POINT_OK : RHAM_POINT_OUTSIDE);
    CHECK_EQ(largest(eta[k], 3) > 0, inside[k]);
  }
  double *points = to_backend(x, sizeof x);
  CHECK_REFUSED(test_ctx, rham_mapping_invert(mapping, POINTS, points, points, NULL), RHAM_ERR_ARGUMENT,
                "point 0 is outside");
  rham_backend_free(test_ctx, points);
  rham_mapping_release(&mapping);
}

/* A step outwards from the face eta1 = 1. */
static void points_just_outside_are_flagged(void **state)
{
  (void)state;
  uint64_t seed = 4;
  rham_mapping *mapping = NULL;
  FOR_EACH_SAMPLE(test_ctx, mapping)
  {
    double eta[8][3], x[8][3], df[8][3][3];
    int32_t flags[8] = {0};
    for (int k = 0; k < 8; k++) eta[k][0] = 1, eta[k][1] = random_uniform(&seed), eta[k][2] = random_uniform(&seed);
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_POSITION, 8, &eta[0][0], &x[0][0], NULL));
    CHECK_OK(rham_mapping_evaluate(mapping, RHAM_JACOBIAN, 8, &eta[0][0], &df[0][0][0], NULL));
    for (int k = 0; k < 8; k++)
      for (int c = 0; c < 3; c++) x[k][c] += pow(10, -2 - k) * df[k][c][0];
    invert_on_backend(mapping, 8, &x[0][0], &eta[0][0], flags);
    for (int k = 0; k < 8; k++) CHECK_EQ(flags[k], RHAM_POINT_OUTSIDE);
  }
}

TEST_MAIN(TEST(every_image_is_found_again), TEST(inner_points_keep_their_coordinates),
          TEST(the_angle_is_kept_next_to_the_pole), TEST(a_torus_sector_holds_what_geometry_says),
          TEST(points_just_outside_are_flagged))
