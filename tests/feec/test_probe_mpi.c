#include "core/context.h"
#include "rham/probe.h"
#include "rham/project.h"
#include "support/complexes.h"
#include "support/harness.h"

static const rham_operand operands[] = {
    {.space = RHAM_V0},
    {.space = RHAM_V1},
    {.space = RHAM_V2},
    {.space = RHAM_V3},
    {.space = RHAM_VV},
    {RHAM_V0, .derivative = RHAM_GRAD},
    {RHAM_V1, .derivative = RHAM_CURL},
    {RHAM_V2, .derivative = RHAM_DIV},
    /* From here on, the push-forward needs second derivatives of F. */
    {RHAM_V1, .derivative = RHAM_GRAD},
    {RHAM_V2, .derivative = RHAM_GRAD},
    {RHAM_V3, .derivative = RHAM_GRAD},
    {RHAM_VV, .derivative = RHAM_GRAD},
    {RHAM_V0, .derivative = RHAM_HESSIAN},
    {RHAM_V0, .derivative = RHAM_LAPLACIAN},
};
enum { OPERANDS = sizeof operands / sizeof *operands, FLAT_OPERANDS = 8 };

/* Round a pole, four ranks split the radius and the angle. */
static rham_status make_complex(rham_ctx *ctx, const char *name, rham_pole pole, rham_derham **out)
{
  const bool polar = strcmp(name, "Colella") != 0;
  rham_derham_desc desc = {.grid = {{6, 7, 3}, {2, 3, 2}, {false, true, polar}}, .pole = pole};
  desc.dirichlet[0][1] = true;
  if (polar && ctx->size == 4) desc.grid.ranks[0] = desc.grid.ranks[1] = 2;
  static const double uneven[] = {0, 0.15, 0.7, 1};
  if (!polar) desc.grid.breaks[2] = uneven;
  rham_mapping *mapping = NULL;
  rham_status status =
      rham_mapping_create(ctx, &(rham_mapping_desc){name, .cells = {6, 7}, .degree = {2, 3}}, &mapping);
  if (status == RHAM_OK) status = rham_derham_create(mapping, &desc, out);
  rham_mapping_release(&mapping);
  return status;
}

static rham_derham *probed_complex(rham_ctx *ctx, const char *name, rham_pole pole)
{
  rham_derham *derham = NULL;
  CHECK_OK(make_complex(ctx, name, pole, &derham));
  return derham;
}

static rham_vec *random_in(rham_space *space, uint64_t seed)
{
  rham_vec *vec = NULL;
  CHECK_OK(rham_vec_create(space, &vec));
  CHECK_OK(rham_vec_fill_random(vec, seed));
  return vec;
}

/* values[count][size] of the field u, or of a seeded one; released with free(). */
static double *probed(rham_derham *derham, rham_operand operand, const rham_vec *u, int64_t count, const void *eta,
                      int32_t *flags)
{
  rham_op *probe = NULL;
  CHECK_OK(rham_derham_probe(derham, &operand, count, eta, flags, &probe));
  rham_vec *seeded = random_in(rham_op_domain(probe), 1), *values = random_in(rham_op_codomain(probe), 2);
  CHECK_EQ(rham_space_local_size(rham_op_codomain(probe)), count * rham_operand_size(&operand));
  CHECK_OK(rham_op_apply(probe, u ? u : seeded, values));
  double *host = test_doubles(count * rham_operand_size(&operand));
  CHECK_OK(rham_vec_get_local(values, host));
  rham_op_release(&probe), rham_vec_release(&seeded), rham_vec_release(&values);
  return host;
}

/* Each rank asks for its own random points of a grid that has the ends and breaks in it; rank 1 asks for none. The
 * reference is the evaluation on that grid, on one rank of the CPU. */
static void check_against_grid(rham_derham *derham, rham_derham *serial, double innermost, int first, int end,
                               rham_frame frame)
{
  enum { N1 = 5, N2 = 4, N3 = 3, ALL = N1 * N2 * N3, ASKED = 25 };
  const double *const axes[3] = {(double[N1]){innermost, 0.11, 0.5, 0.77, 1}, (double[N2]){0, 0.3, 0.9, 1},
                                 (double[N3]){0, 0.7, 1}};
  rham_points *points = NULL;
  CHECK_OK(rham_points_create(serial, (int[]){N1, N2, N3}, axes, &points));
  uint64_t state = (uint64_t)test_ctx->rank;
  for (int o = first; o < end; o++) {
    rham_operand operand = operands[o];
    operand.frame = frame;
    rham_op *evaluation = NULL;
    CHECK_OK(rham_derham_evaluation(serial, &operand, points, &evaluation));
    rham_vec *u = random_in(rham_op_domain(evaluation), 1), *on_grid = random_in(rham_op_codomain(evaluation), 2);
    CHECK_OK(rham_op_apply(evaluation, u, on_grid));
    const int count = test_ctx->rank == 1 ? 0 : ASKED, size = rham_operand_size(&operand);
    double eta[ASKED][3], expected[ASKED * 9];
    for (int n = 0; n < count; n++) {
      const int g = n == 0 ? 4 : random_int(&state, 0, ALL - 1);
      eta[n][0] = axes[0][g / (N2 * N3)], eta[n][1] = axes[1][g / N3 % N2], eta[n][2] = axes[2][g % N3];
      for (int k = 0; k < size; k++) expected[n * size + k] = rham_vec_array(on_grid)[k * ALL + g];
    }
    double *got = probed(derham, operand, NULL, count, count ? eta : NULL, NULL);
    if (count) CHECK_ARRAYS(got, expected, count * size, 1e-12);
    free(got);
    rham_op_release(&evaluation), rham_vec_release(&u), rham_vec_release(&on_grid);
  }
  rham_points_release(&points);
}

static void every_operand_matches_the_evaluation_on_a_grid(void **unused)
{
  (void)unused;
  for (int polar = 0; polar < 2; polar++) {
    const char *name = polar ? "IGAPolarTorus" : "Colella";
    rham_derham *derham = probed_complex(test_ctx, name, RHAM_POLE_AUTO);
    rham_derham *serial = probed_complex(serial_ctx, name, RHAM_POLE_AUTO);
    check_against_grid(derham, serial, 0, 0, FLAT_OPERANDS, RHAM_CARTESIAN);
    check_against_grid(derham, serial, 0.05 * polar, FLAT_OPERANDS, OPERANDS, RHAM_CARTESIAN);
    if (polar && test_ctx->size == 1) check_against_grid(derham, serial, 0, 0, OPERANDS, RHAM_LOGICAL);
    rham_derham_release(&derham), rham_derham_release(&serial);
  }
}

static void it_matches_on_random_grids_too(void **unused)
{
  (void)unused;
  uint64_t state = 31;
  for (int round = 0; round < (test_ctx->size <= 2 ? 24 : 6); round++) {
    const rham_pole pole = (rham_pole[]){RHAM_POLE_NONE, RHAM_POLE_C0, RHAM_POLE_C1}[round % 3];
    const char *name = pole == RHAM_POLE_NONE ? "Colella" : "HollowCylinder";
    random_complex drawn;
    draw_extreme_complex(&state, pole, round % 2 ? RHAM_MAX_DEGREE : 4, &drawn);
    rham_derham *derham = NULL, *serial = NULL;
    CHECK_OK(named_complex(test_ctx, name, drawn_desc(&drawn, test_ctx), &derham));
    CHECK_OK(named_complex(serial_ctx, name, drawn_desc(&drawn, serial_ctx), &serial));
    const int first = random_int(&state, 0, 4);
    check_against_grid(derham, serial, pole == RHAM_POLE_C0 ? 0.01 : 0, first, first + 1, RHAM_CARTESIAN);
    rham_derham_release(&derham), rham_derham_release(&serial);
  }
}

static int linear_function(const rham_batch *at, double *values, void *user)
{
  (void)user;
  for (int64_t n = 0; n < at->count; n++) values[n] = 1 + 2 * at->x[n][0] - 3 * at->x[n][1];
  return 0;
}

/* The cross-section's coordinates are fields of polar V0, so this function is one too. */
static void a_linear_field_has_its_gradient_up_to_the_pole(void **unused)
{
  (void)unused;
  rham_derham *walled = probed_complex(test_ctx, "IGAPolarCylinder", RHAM_POLE_AUTO), *derham = NULL;
  rham_projector *projector = NULL;
  CHECK_OK(rham_derham_without_walls(walled, &derham));
  CHECK_OK(rham_projector_create(derham, RHAM_V0, NULL, &projector));
  rham_vec *u = random_in(rham_derham_space(derham, RHAM_V0), 1);
  CHECK_OK(rham_project(projector, RHAM_CARTESIAN, &(rham_function){.evaluate = linear_function}, u));
  const double radii[] = {0, 5e-324, 1e-200, 1e-40, 1e-17, 1e-12, 1e-6, 1.6e-4, 1.7e-4, 0.3, 1};
  enum { COUNT = sizeof radii / sizeof *radii };
  double eta[COUNT][3];
  for (int n = 0; n < COUNT; n++) eta[n][0] = radii[n], eta[n][1] = 0.09 * n, eta[n][2] = 0.4;
  double *gradients = probed(derham, (rham_operand){RHAM_V0, .derivative = RHAM_GRAD}, u, COUNT, eta, NULL);
  for (int n = 0; n < COUNT; n++) CHECK_ARRAYS(gradients + 3 * n, ((double[]){2, -3, 0}), 3, 1e-10);
  free(gradients);
  rham_vec_release(&u), rham_projector_release(&projector), rham_derham_release(&derham), rham_derham_release(&walled);
}

/* Whether an operand of a random field has a value on the pole; if so it must be the limit along each ray, and
 * `single` of its numbers must be the same on all rays. */
static bool exists_on_pole(rham_derham *derham, rham_operand operand, int single)
{
  const double eta[2][3][3] = {{{0, 0.1, 0.3}, {1e-15, 0.1, 0.3}, {1e-8, 0.1, 0.3}},
                               {{0, 0.63, 0.3}, {1e-15, 0.63, 0.3}, {1e-8, 0.63, 0.3}}};
  int32_t flags[6];
  double *values = probed(derham, operand, NULL, 6, eta, flags);
  const int size = rham_operand_size(&operand);
  CHECK_EQ(flags[3], flags[0]);
  for (int ray = 0; ray < 2 && flags[0] == RHAM_POINT_OK; ray++) {
    const double *on_ray = values + 3 * ray * size;
    CHECK_ARRAYS(on_ray + size, on_ray, size, 1e-11);
    CHECK_ARRAYS(on_ray + 2 * size, on_ray, size, 1e-5);
    if (single) CHECK_ARRAYS(on_ray, values, single, 1e-12);
  }
  for (int k = 0; k < size && flags[0] != RHAM_POINT_OK; k++) CHECK(flags[0] == RHAM_POINT_SINGULAR && values[k] == 0);
  free(values);
  return flags[0] == RHAM_POINT_OK;
}

static void the_pole_has_limits_or_flags(void **unused)
{
  (void)unused;
  /* On a cylinder the poloidal part is the first two numbers. */
  const int single[OPERANDS] = {1, 3, 2, 0, 0, 3, 2, 0};
  rham_derham *derham = probed_complex(test_ctx, "IGAPolarCylinder", RHAM_POLE_C1);
  for (int o = 0; o < OPERANDS; o++) CHECK_EQ(exists_on_pole(derham, operands[o], single[o]), o < FLAT_OPERANDS);
  rham_derham_release(&derham);

  const bool under_c0[FLAT_OPERANDS] = {true, true, false, false, true, true, false, false};
  derham = probed_complex(test_ctx, "IGAPolarCylinder", RHAM_POLE_C0);
  for (int o = 0; o < FLAT_OPERANDS; o++) CHECK_EQ(exists_on_pole(derham, operands[o], o == 0), under_c0[o]);
  rham_derham_release(&derham);
  derham = probed_complex(test_ctx, "IGAPolarCylinder", RHAM_POLE_NONE);
  for (int o = 0; o < FLAT_OPERANDS; o++) CHECK_EQ(exists_on_pole(derham, operands[o], 0), o == 0 || o == 4);
  rham_derham_release(&derham);
  derham = probed_complex(test_ctx, "PoweredEllipticCylinder", RHAM_POLE_C0); /* DF is infinite there */
  for (int o = 1; o < FLAT_OPERANDS; o++) CHECK(!exists_on_pole(derham, operands[o], 0));
  rham_derham_release(&derham);
}

static void a_point_outside_is_flagged_and_leaves_its_neighbours(void **unused)
{
  (void)unused;
  rham_derham *derham = probed_complex(test_ctx, "IGAPolarTorus", RHAM_POLE_AUTO);
  const double inside[3][3] = {{0.2, 0.3, 0.4}, {0.95, 0.8, 0.1}, {0.5, 0.5, 1}};
  const double mixed[8][3] = {{0.2, 0.3, 0.4}, {1.01, 0.5, 0.5},   {0.95, 0.8, 0.1},     {1.01, 0.5, 0.5},
                              {0.5, NAN, 0.5}, {-1e-17, 0.5, 0.5}, {0.5, 0.5, INFINITY}, {0.5, 0.5, 1}};
  const int twin[8] = {0, -1, 1, -1, -1, -1, -1, 2};
  int32_t flags[8];
  double *alone = probed(derham, operands[2], NULL, 3, inside, NULL);
  double *together = probed(derham, operands[2], NULL, 8, mixed, flags);
  for (int n = 0; n < 8; n++) {
    CHECK_EQ(flags[n], twin[n] < 0 ? RHAM_POINT_OUTSIDE : RHAM_POINT_OK);
    if (twin[n] >= 0) CHECK_ARRAYS(together + 3 * n, alone + 3 * twin[n], 3, 0);
    else CHECK(together[3 * n] == 0 && together[3 * n + 1] == 0 && together[3 * n + 2] == 0);
  }
  free(alone), free(together);

  rham_op *none = NULL;
  const int last = test_ctx->rank == test_ctx->size - 1;
  const rham_status bad = RHAM_ERR_ARGUMENT;
  CHECK_REFUSED(test_ctx, rham_derham_probe(derham, NULL, 1 + last, (const double *)mixed, NULL, &none), bad,
                "point 1, eta = (1.01, 0.5, 0.5), is outside");
  CHECK_REFUSED(test_ctx, rham_derham_probe(derham, &operands[OPERANDS - 1], 1, (double[]){0, 0, 0}, NULL, &none), bad,
                "is singular");
  CHECK_REFUSED(test_ctx, rham_derham_probe(derham, NULL, last, NULL, NULL, &none), bad, "eta is NULL");
  CHECK_REFUSED(test_ctx, rham_derham_probe(derham, NULL, -last, inside[0], NULL, &none), bad, "count is -1");
  CHECK_REFUSED(test_ctx, rham_derham_probe(derham, &(rham_operand){.derivative = RHAM_CURL}, 0, NULL, NULL, &none),
                bad, "no curl");
  free(probed(derham, operands[1], NULL, 0, NULL, NULL));
  rham_derham_release(&derham);
}

static void the_transpose_is_the_adjoint_and_applies_allocate_nothing(void **unused)
{
  (void)unused;
  rham_derham *derham = probed_complex(test_ctx, "IGAPolarTorus", RHAM_POLE_AUTO);
  uint64_t state = 7 + (uint64_t)test_ctx->rank;
  double eta[40][3], forward = 0, backward = 0, scale = 0;
  int32_t flags[40];
  for (int n = 0; n < 120; n++) eta[n / 3][n % 3] = n == 6 ? 0 : 1.05 * random_uniform(&state);
  for (int o = 0; o < OPERANDS; o += 3) {
    rham_op *probe = NULL;
    CHECK_OK(rham_derham_probe(derham, &operands[o], 40, (const double *)eta, flags, &probe));
    rham_vec *x = random_in(rham_op_domain(probe), 1), *aty = random_in(rham_op_domain(probe), 2);
    rham_vec *y = random_in(rham_op_codomain(probe), 3), *ax = random_in(rham_op_codomain(probe), 4);
    rham_counters before;
    for (int repeat = 0; repeat < 2; repeat++) {
      before = test_ctx->counters;
      CHECK_OK(rham_op_apply(probe, x, ax));
      CHECK_OK(rham_op_apply_transposed(probe, y, aty));
    }
    CHECK_EQ(test_ctx->counters.allocations, before.allocations);
    if (test_ctx->size == 1)
      CHECK_EQ(test_ctx->counters.uploads + test_ctx->counters.downloads, before.uploads + before.downloads);
    CHECK_OK(rham_vec_dot(ax, y, &forward));
    CHECK_OK(rham_vec_dot(x, aty, &backward));
    CHECK_OK(rham_vec_norm(ax, &scale));
    CHECK_GT(scale, 0.1);
    CHECK_NEAR(forward, backward, 1e-12 * scale);
    rham_op_release(&probe), rham_vec_release(&x), rham_vec_release(&aty), rham_vec_release(&y), rham_vec_release(&ax);
  }
  rham_derham_release(&derham);
}

static rham_status create_and_apply(rham_ctx *ctx)
{
  rham_mapping *mapping = NULL;
  rham_derham *derham = NULL;
  rham_op *probe = NULL;
  rham_vec *x = NULL, *y = NULL;
  const rham_derham_desc desc = {.grid = {{6, 2, 1}, {1, 1, 1}, {true, true, true}}};
  rham_status status = rham_mapping_create(ctx, &(rham_mapping_desc){.name = "Cuboid"}, &mapping);
  if (status == RHAM_OK) status = rham_derham_create(mapping, &desc, &derham);
  if (status == RHAM_OK) status = rham_derham_probe(derham, NULL, 2, (double[]){0, 0, 0, 0.9, 1, 1}, NULL, &probe);
  if (status == RHAM_OK) status = rham_vec_create(rham_op_domain(probe), &x);
  if (status == RHAM_OK) status = rham_vec_create(rham_op_codomain(probe), &y);
  if (status == RHAM_OK) status = rham_op_apply(probe, x, y);
  rham_mapping_release(&mapping), rham_derham_release(&derham), rham_op_release(&probe);
  rham_vec_release(&x), rham_vec_release(&y);
  return status;
}

static void running_out_of_memory_is_survived(void **unused)
{
  (void)unused;
  check_allocation_failures(create_and_apply, test_ctx->size - 1, test_ctx->size <= 2 ? 1 : 9);
}

TEST_MAIN(TEST(every_operand_matches_the_evaluation_on_a_grid), TEST(it_matches_on_random_grids_too),
          TEST(a_linear_field_has_its_gradient_up_to_the_pole), TEST(the_pole_has_limits_or_flags),
          TEST(a_point_outside_is_flagged_and_leaves_its_neighbours),
          TEST(the_transpose_is_the_adjoint_and_applies_allocate_nothing), TEST(running_out_of_memory_is_survived))
