/* Callers' own problems against exact solutions. The matrices are small, so LAPACK solves them. */
#include "core/lapack.h"
#include "rham/kernel/point.h"
#include "rham/project.h"
#include "support/complexes.h"

/* Column-major. */
static double *dense_matrix(rham_op *op)
{
  rham_csr *csr = NULL;
  CHECK_OK(rham_op_to_csr(op, &csr));
  const rham_csr_data data = rham_csr_get(csr);
  double *matrix = test_doubles(data.rows * data.columns);
  for (int64_t r = 0; r < data.rows; r++)
    for (int64_t e = data.offsets[r]; e < data.offsets[r + 1]; e++)
      matrix[data.indices[e] * data.rows + r] = data.values[e];
  rham_csr_release(&csr);
  return matrix;
}

static void solve_in_place(rham_op *a, rham_vec *b)
{
  const int n = (int)rham_space_size(rham_op_domain(a)), one = 1;
  double *matrix = dense_matrix(a), *x = whole_vector(b);
  int *pivots = calloc((size_t)n, sizeof *pivots), info = 0;
  for (int i = 0; i < n; i++)
    if (matrix[i * n + i] == 0) matrix[i * n + i] = 1; /* on a wall */
  dgesv_(&n, &one, matrix, &n, pivots, x, &n, &info);
  CHECK_EQ(info, 0);
  CHECK_OK(rham_vec_set_natural(b, x));
  free(matrix), free(x), free(pivots);
}

/* u = sin(k . x + 0.4) has Colella's periods; each function is a u + b (u a quarter period on). */
static const double k[2] = {2 * RHAM_PI / 2, 2 * RHAM_PI / 3}, flow[3] = {1.5, -0.7, 0}, robin = 2.5;
static const double k_squared = 4 * RHAM_PI * RHAM_PI * (1.0 / 4 + 1.0 / 9);

static int plane_wave(const rham_batch *at, double *values, void *user)
{
  const double *mix = user;
  for (int64_t n = 0; n < at->count; n++) {
    const double phase = k[0] * at->x[n][0] + k[1] * at->x[n][1] + 0.4;
    const double along = at->normal ? k[0] * at->normal[n][0] + k[1] * at->normal[n][1] : 1;
    values[n] = mix[0] * sin(phase) + mix[1] * along * cos(phase);
  }
  return 0;
}

#define WAVE(a, b) (&(rham_function){.evaluate = plane_wave, .user = (double[]){a, b}})

static void add_load(rham_derham *derham, rham_region region, const rham_function *f, rham_vec *b)
{
  rham_vec *part = seeded_vector(rham_vec_space(b), 1);
  CHECK_OK(rham_derham_load(derham, &(rham_operand){.region = region}, f, part));
  CHECK_OK(rham_vec_axpy(1, part, b));
  rham_vec_release(&part);
}

/* -lap u + flow . grad u = f, with given values on two faces, a Neumann one and a Robin one. */
static double advection_diffusion_error(int cells, int degree)
{
  rham_derham *free_faces = NULL,
              *derham = complex_on(test_ctx, "Colella",
                                   &(rham_derham_desc){.grid = {.cells = {cells, cells, 1},
                                                                .degree = {degree, degree, 1},
                                                                .periodic = {false, false, true}},
                                                       .dirichlet = {{true, false}, {true, false}}});
  const rham_term terms[] = {{.test = RHAM_GRAD, .trial = RHAM_GRAD},
                             {.trial = RHAM_GRAD, .weight = {.constant = flow, .components = 3}},
                             {.region = RHAM_FACE_2_HIGH, .weight = {.constant = &robin}}};
  rham_op *a = NULL, *whole = NULL;
  CHECK_OK(rham_derham_without_walls(derham, &free_faces));
  CHECK_OK(rham_form_create(derham, &(rham_form_desc){.terms = terms, .term_count = 3}, &a));
  CHECK_OK(rham_form_create(free_faces, &(rham_form_desc){.terms = terms, .term_count = 3}, &whole));
  whole = product_of(walls_op(derham, RHAM_V0), whole);
  rham_vec *given = seeded_vector(rham_op_domain(a), 1);
  CHECK_OK(rham_derham_boundary_values(derham, RHAM_V0, RHAM_CARTESIAN, WAVE(1, 0), given));
  rham_vec *u = applied(whole, false, given);
  CHECK_OK(rham_vec_scale(-1, u));
  add_load(derham, RHAM_VOLUME, WAVE(k_squared, flow[0] * k[0] + flow[1] * k[1]), u);
  add_load(derham, RHAM_FACE_1_HIGH, WAVE(0, 1), u);
  add_load(derham, RHAM_FACE_2_HIGH, WAVE(robin, 1), u);
  solve_in_place(a, u);
  CHECK_OK(rham_vec_axpy(1, given, u));
  double error = 0;
  CHECK_OK(rham_derham_norm(derham, NULL, u, WAVE(1, 0), &error));
  rham_vec_release(&u), rham_vec_release(&given), rham_op_release(&a), rham_op_release(&whole);
  rham_derham_release(&derham), rham_derham_release(&free_faces);
  return error;
}

/* lap lap u + u = f, periodic. */
static double biharmonic_error(int cells, int degree)
{
  rham_derham *derham = complex_on(
      test_ctx, "Colella",
      &(rham_derham_desc){
          .grid = {.cells = {cells, cells, 1}, .degree = {degree, degree, 1}, .periodic = {true, true, true}}});
  const rham_term terms[] = {{.test = RHAM_LAPLACIAN, .trial = RHAM_LAPLACIAN}, {.test = RHAM_VALUE}};
  rham_op *a = NULL;
  rham_vec *u = NULL;
  CHECK_OK(rham_form_create(derham, &(rham_form_desc){.terms = terms, .term_count = 2}, &a));
  CHECK_OK(rham_vec_create(rham_op_domain(a), &u));
  add_load(derham, RHAM_VOLUME, WAVE(k_squared * k_squared + 1, 0), u);
  solve_in_place(a, u);
  double error = 0;
  CHECK_OK(rham_derham_norm(derham, NULL, u, WAVE(1, 0), &error));
  rham_vec_release(&u), rham_op_release(&a), rham_derham_release(&derham);
  return error;
}

static void check_order(const char *name, double (*error)(int, int), int degree, int order)
{
  const double coarse = error(24, degree), fine = error(36, degree), measured = log(coarse / fine) / log(1.5);
  print_message("%s, degree %d: errors %.3e, %.3e; order %.2f\n", name, degree, coarse, fine, measured);
  CHECK_GT(measured, order - 0.15);
  CHECK_LE(measured, order + 0.75); /* splines approach their order from above */
}

static void advection_diffusion_converges_at_full_order(void **state)
{
  (void)state;
  for (int degree = 1; degree <= 3; degree++)
    check_order("advection-diffusion", advection_diffusion_error, degree, degree + 1);
}

/* In L2 a fourth-order problem has the order min(p + 1, 2 p - 2). */
static void the_biharmonic_problem_converges_at_its_order(void **state)
{
  (void)state;
  for (int degree = 2; degree <= 4; degree++)
    check_order("biharmonic", biharmonic_error, degree, degree == 2 ? 2 : degree + 1);
}

/* The unit disc's frequencies, with a conducting wall: zeros of J_m and of J_m', twice each for m > 0. */
static const double bessel_zeros[] = {1.8411837813406593, 1.8411837813406593, 2.4048255576957728, 3.0542369282271404,
                                      3.0542369282271404, 3.8317059702075123, 3.8317059702075123, 3.8317059702075123,
                                      4.2011889412105285, 4.2011889412105285, 5.1356223018406826, 5.1356223018406826};

/* The worst relative error of the lowest frequencies above zero; a spurious mode would shift the list. */
static double cavity_error(int cells)
{
  rham_derham *derham =
      complex_on(test_ctx, "IGAPolarCylinder",
                 &(rham_derham_desc){
                     .grid = {.cells = {cells, 3 * cells, 1}, .degree = {3, 3, 1}, .periodic = {false, true, true}},
                     .dirichlet = {{false, true}}});
  rham_op *mass = mass_op(derham, RHAM_V1), *curl_curl = NULL;
  CHECK_OK(rham_derham_stiffness(derham, RHAM_V1, NULL, &curl_curl));
  const int n = (int)rham_space_size(rham_op_domain(mass)), kind = 1, work_size = 64 * n;
  double *a = dense_matrix(curl_curl), *m = dense_matrix(mass), *squares = test_doubles(n),
         *work = test_doubles(work_size), worst = 0;
  for (int i = 0; i < n; i++)
    if (m[i * n + i] == 0) m[i * n + i] = 1, a[i * n + i] = 1e3; /* on the wall: out of the way */
  int info = 0, zeros = 0;
  dsygvd_(&kind, "N", "L", &n, a, &n, m, &n, squares, work, &work_size, &(int){0}, &kind, &info, 1, 1);
  CHECK_EQ(info, 0);
  while (fabs(squares[zeros]) < 1e-7) zeros++;
  CHECK_EQ(zeros, rham_space_size(rham_derham_space(derham, RHAM_V0)) - 3 * cells); /* the gradients, and no more */
  for (size_t i = 0; i < sizeof bessel_zeros / sizeof *bessel_zeros; i++)
    worst = fmax(worst, fabs(sqrt(squares[zeros + (int)i]) / bessel_zeros[i] - 1));
  free(a), free(m), free(squares), free(work);
  rham_op_release(&mass), rham_op_release(&curl_curl), rham_derham_release(&derham);
  return worst;
}

static void a_cylinders_frequencies_are_the_bessel_zeros(void **state)
{
  (void)state;
  const double errors[] = {cavity_error(5), cavity_error(10)};
  print_message("cavity: worst errors %.3e, %.3e; order %.2f\n", errors[0], errors[1], log2(errors[0] / errors[1]));
  CHECK_LE(errors[1], 1e-5);
  CHECK_GT(log2(errors[0] / errors[1]), 3.8); /* the fitted wall is a circle to order p + 1 */
}

TEST_MAIN(TEST(advection_diffusion_converges_at_full_order), TEST(the_biharmonic_problem_converges_at_its_order),
          TEST(a_cylinders_frequencies_are_the_bessel_zeros))
