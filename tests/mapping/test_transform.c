#include "mapping/fixtures.h"

static const double inner_point[3] = {0.37, 0.61, 0.23};

static void pulled(const rham_mapping *mapping, rham_representation to, const double *cartesian, double out[1][3])
{
  memcpy(out, cartesian, 3 * sizeof(double));
  transform_on_backend(mapping, RHAM_AS_CARTESIAN, to, 1, inner_point, out, NULL);
}

static double dot(const double *a, const double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

/* a . b is a 1-form on a vector, and as a density it is the wedge of a 1-form and a 2-form. */
static void products_do_not_depend_on_the_frame(void **state)
{
  (void)state;
  const double a[3] = {0.3, -1.1, 0.7}, b[3] = {1.3, 0.2, 0.9};
  rham_mapping *mapping = NULL;
  FOR_EACH_SAMPLE(test_ctx, mapping)
  {
    double one[1][3], two[1][3], three[1][3], vector[1][3];
    pulled(mapping, RHAM_AS_V1, a, one);
    pulled(mapping, RHAM_AS_V2, b, two);
    pulled(mapping, RHAM_AS_VV, b, vector);
    pulled(mapping, RHAM_AS_V3, (double[]){dot(a, b), 0, 0}, three);
    CHECK_GT(three[0][0], 0);
    CHECK_NEAR(dot(one[0], vector[0]), dot(a, b), 1e-13);
    CHECK_NEAR(dot(one[0], two[0]), three[0][0], 1e-13 * three[0][0]);
  }
}

static void a_transform_is_a_push_and_a_pull(void **state)
{
  (void)state;
  const rham_representation vectors[] = {RHAM_AS_V1, RHAM_AS_V2, RHAM_AS_VV, RHAM_AS_CARTESIAN, RHAM_AS_NORMALISED};
  const double a[3] = {0.3, -1.1, 0.7};
  rham_mapping *mapping = NULL;
  FOR_EACH_SAMPLE(test_ctx, mapping)
  {
    for (int pair = 0; pair < 25; pair++) {
      double values[1][3], expected[1][3];
      pulled(mapping, vectors[pair / 5], a, values);
      pulled(mapping, vectors[pair % 5], a, expected);
      double *array = to_backend(values, sizeof values);
      CHECK_OK(rham_mapping_transform_grid(mapping, vectors[pair / 5], vectors[pair % 5], (int[]){1, 1, 1},
                                           (const double *[]){inner_point, inner_point + 1, inner_point + 2}, array,
                                           array, NULL));
      from_backend(values, array, sizeof values);
      CHECK_ARRAYS(values[0], expected[0], 3, 1e-12);
    }
  }
}

static void on_the_pole_a_result_is_the_limit_or_is_flagged(void **state)
{
  (void)state;
  const double eta[2][3] = {{0, 0.3, 0.4}, {1e-9, 0.3, 0.4}};
  const named_sample discs[] = {{.name = "IGAPolarTorus"}, {"HollowCylinder", {{"a1", 0}, {"Lz", -2}}}};
  for (int k = 0; k < 2; k++) {
    rham_mapping *mapping = named_mapping(test_ctx, discs[k]);
    for (int pair = 0; pair < 10; pair++) {
      const rham_representation form = (rham_representation)(pair / 2);
      const bool push = pair % 2, scalar = form == RHAM_AS_V0 || form == RHAM_AS_V3;
      const bool exists = form == RHAM_AS_V0 || push == (form == RHAM_AS_VV);
      double values[2][3] = {{1, 1, 3}, {1, 1, 3}};
      int32_t flags[2] = {0};
      transform_on_backend(mapping, push ? form : RHAM_AS_CARTESIAN, push ? RHAM_AS_CARTESIAN : form, 2, &eta[0][0],
                           values, flags);
      CHECK_EQ(flags[0], exists ? RHAM_POINT_OK : RHAM_POINT_SINGULAR);
      CHECK_EQ(flags[1], RHAM_POINT_OK);
      for (int c = 0; c < (scalar ? 1 : 3); c++)
        CHECK_NEAR(values[0][c], !exists ? 0 : scalar ? values[0][1] : values[1][c], exists ? 1e-6 : 0);
    }
    rham_mapping_release(&mapping);
  }
}

static void a_value_that_is_no_number_is_flagged(void **state)
{
  (void)state;
  rham_mapping *mapping = named_mapping(test_ctx, (named_sample){.name = "Colella"});
  double values[1][3] = {{1, NAN, 3}};
  int32_t flag = 0;
  transform_on_backend(mapping, RHAM_AS_V1, RHAM_AS_V2, 1, inner_point, values, &flag);
  CHECK_EQ(flag, RHAM_POINT_OUTSIDE);
  for (int c = 0; c < 3; c++) CHECK_EQ(values[0][c], 0);
  rham_mapping_release(&mapping);
}

TEST_MAIN(TEST(products_do_not_depend_on_the_frame), TEST(a_transform_is_a_push_and_a_pull),
          TEST(on_the_pole_a_result_is_the_limit_or_is_flagged), TEST(a_value_that_is_no_number_is_flagged))
