/* The parity suite: on any process grid and backend, every operator gives what one rank gives on the CPU. */
#include "core/device.h"
#include "rham/project.h"
#include "support/complexes.h"

typedef struct {
  rham_derham *tested, *serial;
} pair;

static void check_home(const rham_vec *vec)
{
  CHECK_EQ(rham_vec_backend(vec), rham_ctx_backend(test_ctx));
  if (rham_on_device(test_ctx) && rham_space_local_size(rham_vec_space(vec)) > 0)
    CHECK(rham_device_can_reach(test_ctx, rham_vec_array(vec)));
}

/* Also: the result lives on the backend, and a second apply allocates nothing and, on one rank, moves no array. */
static void check_parity(rham_op *tested, rham_op *serial)
{
  check_same_operators(tested, serial, 1e-12);
  rham_vec *x = seeded_vector(rham_op_domain(tested), 1), *y = seeded_vector(rham_op_codomain(tested), 1);
  const rham_counters before = test_ctx->counters;
  CHECK_OK(rham_op_apply(tested, x, y));
  CHECK_OK(rham_op_apply_transposed(tested, y, x));
  CHECK_EQ(test_ctx->counters.allocations, before.allocations);
  CHECK_EQ(test_ctx->counters.csr_mirrors, before.csr_mirrors);
  if (test_ctx->size == 1 || test_ctx->gpu_aware_mpi)
    CHECK_EQ(test_ctx->counters.uploads + test_ctx->counters.downloads, before.uploads + before.downloads);
  check_home(x), check_home(y);
  rham_vec_release(&x), rham_vec_release(&y), rham_op_release(&tested), rham_op_release(&serial);
}

static int smooth_field(const rham_batch *at, double *values, void *user)
{
  const int components = *(const int *)user;
  for (int64_t n = 0; n < at->count * components; n++) {
    const double *x = at->x[n / components];
    values[n] = sin(x[0] + 0.4 * x[1] * (double)(1 + n % components)) + 0.3 * x[2];
  }
  return 0;
}

static rham_vec *projected(rham_derham *derham, rham_space_id id, bool load)
{
  int components = rham_operand_size(&(rham_operand){.space = id});
  const rham_function f = {.evaluate = smooth_field, .user = &components};
  rham_vec *u = seeded_vector(rham_derham_space(derham, id), 1);
  rham_projector *projector = NULL;
  if (load) CHECK_OK(rham_derham_load(derham, &(rham_operand){.space = id}, &f, u));
  else CHECK_OK(rham_projector_create(derham, id, &(rham_projector_desc){.quadrature = {2, 2, 2}}, &projector));
  if (projector) CHECK_OK(rham_project(projector, RHAM_CARTESIAN, &f, u));
  rham_projector_release(&projector);
  return u;
}

/* Mixes the two vectors, and returns three reductions. */
static void do_arithmetic(rham_vec *x, rham_vec *y, double results[3])
{
  CHECK_OK(rham_vec_axpy(-0.7, y, x));
  CHECK_OK(rham_vec_scale(3, x));
  CHECK_OK(rham_vec_multiply(x, y, y));
  CHECK_OK(rham_vec_dot(x, y, &results[0]));
  CHECK_OK(rham_vec_norm(y, &results[1]));
  CHECK_OK(rham_vec_max_abs(x, &results[2]));
}

static void check_vectors(pair p, rham_space_id id)
{
  rham_vec *tested[2], *serial[2];
  for (int load = 0; load < 2; load++) {
    tested[load] = projected(p.tested, id, load), serial[load] = projected(p.serial, id, load);
    check_same_vectors(tested[load], serial[load], 1e-12);
    check_home(tested[load]);
  }
  double got[3], expected[3];
  do_arithmetic(tested[0], tested[1], got);
  do_arithmetic(serial[0], serial[1], expected);
  CHECK_ARRAYS(got, expected, 3, 1e-11);
  for (int n = 0; n < 2; n++) {
    check_same_vectors(tested[n], serial[n], 1e-11);
    rham_vec_release(&tested[n]), rham_vec_release(&serial[n]);
  }
}

static rham_op *evaluation_on_grid(rham_derham *derham, rham_space_id id)
{
  rham_points *points = NULL;
  CHECK_OK(rham_points_create(
      derham, (int[]){4, 3, 2},
      (const double *[]){(double[]){0, 0.2, 0.55, 1}, (double[]){0.1, 0.5, 1}, (double[]){0, 0.8}}, &points));
  rham_op *op = evaluation_op(derham, (rham_operand){.space = id}, points);
  rham_points_release(&points);
  return op;
}

static rham_op *mass_in(rham_derham *derham, rham_space_id id, rham_storage storage)
{
  rham_op *op = NULL;
  CHECK_OK(rham_form_create(
      derham, &(rham_form_desc){.test = id, .trial = id, .terms = &(rham_term){0}, .term_count = 1, .storage = storage},
      &op));
  return op;
}

static void check_complex(const char *mapping, rham_derham_desc desc, const int ranks[3])
{
  pair p = {.serial = complex_on(serial_ctx, mapping, &desc)};
  memcpy(desc.grid.ranks, ranks, sizeof desc.grid.ranks);
  p.tested = complex_on(test_ctx, mapping, &desc);
  for (rham_space_id id = RHAM_V0; id <= RHAM_VV; id++) {
    for (rham_extraction which = 0; which <= RHAM_EXTRACT_LEFT_INVERSE; which++)
      check_parity(extraction_op(p.tested, which, id), extraction_op(p.serial, which, id));
    if (id <= RHAM_V2) check_parity(derivative_op(p.tested, id), derivative_op(p.serial, id));
    for (rham_storage storage = RHAM_STORAGE_STENCIL; storage <= RHAM_STORAGE_KRONECKER; storage++)
      check_parity(mass_in(p.tested, id, storage), mass_in(p.serial, id, RHAM_STORAGE_STENCIL));
    check_parity(evaluation_on_grid(p.tested, id), evaluation_on_grid(p.serial, id));
    check_vectors(p, id);
  }
  rham_derham_release(&p.tested), rham_derham_release(&p.serial);
}

/* By the number of ranks. The first splits the angle, and on 4 and 6 ranks the radius too; the second leaves the first
 * radial rank nothing but dropped rings. */
static const int process_grids[7][2][3] = {[1] = {{1, 1, 1}, {1, 1, 1}}, {{1, 2, 1}, {1, 1, 2}},
                                           {{1, 3, 1}, {3, 1, 1}},       {{2, 2, 1}, {2, 1, 2}},
                                           {{1, 5, 1}, {1, 5, 1}},       {{2, 3, 1}, {3, 1, 2}}};

static void a_torus_with_a_pole(void **state)
{
  (void)state;
  CHECK_LE(test_ctx->size, 6);
  rham_derham_desc desc = {.grid = {.cells = {3, 7, 3}, .degree = {2, 3, 1}, .periodic = {false, true, true}},
                           .dirichlet = {{false, true}}};
  check_complex("IGAPolarTorus", desc, process_grids[test_ctx->size][0]);
}

static void a_cylinder_with_a_pole_and_end_walls(void **state)
{
  (void)state;
  const rham_derham_desc desc = {.grid = {.cells = {4, 5, 2}, .degree = {2, 2, 2}, .periodic = {false, true, false}},
                                 .dirichlet = {{false, true}, {0}, {true, false}}};
  check_complex("IGAPolarCylinder", desc, process_grids[test_ctx->size][1]);
}

static void a_periodic_box_of_mixed_degrees(void **state)
{
  (void)state;
  check_complex("Colella",
                (rham_derham_desc){.grid = {.cells = {5, 3, 4}, .degree = {1, 3, 2}, .periodic = {true, true, true}}},
                (int[3]){0});
}

TEST_MAIN(TEST(a_torus_with_a_pole), TEST(a_cylinder_with_a_pole_and_end_walls), TEST(a_periodic_box_of_mixed_degrees))
