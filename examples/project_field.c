/* Projects a vector potential into a torus with a pole, and takes its curl and then the divergence of that.
 * The projectors commute with the derivatives, so the curl of the projection is the projection of the curl. */
#include <rham/rham.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static rham_ctx *ctx;

static void check(rham_status status)
{
  if (status == RHAM_OK) return;
  fprintf(stderr, "%s\n", rham_last_error(ctx));
  exit(1);
}

/* A = (sin z, 0, x y / 4) */
static int potential(const rham_batch *at, double *values, void *user)
{
  (void)user;
  for (int64_t i = 0; i < at->count; i++, values += 3) {
    const double *x = at->x[i];
    values[0] = sin(x[2]), values[1] = 0, values[2] = x[0] * x[1] / 4;
  }
  return 0;
}

/* B = curl A */
static int field(const rham_batch *at, double *values, void *user)
{
  (void)user;
  for (int64_t i = 0; i < at->count; i++, values += 3) {
    const double *x = at->x[i];
    values[0] = x[0] / 4, values[1] = cos(x[2]) - x[1] / 4, values[2] = 0;
  }
  return 0;
}

static rham_vec *project(rham_derham *derham, rham_space_id space, const rham_function *f)
{
  rham_projector *projector = NULL;
  rham_vec *u = NULL;
  check(rham_projector_create(derham, space, NULL, &projector));
  check(rham_vec_create(rham_derham_space(derham, space), &u));
  check(rham_project(projector, RHAM_CARTESIAN, f, u));
  rham_projector_release(&projector);
  return u;
}

/* The L2 norm of u - f; either may be NULL. */
static double distance(rham_derham *derham, rham_space_id space, const rham_vec *u, const rham_function *f)
{
  double norm = 0;
  check(rham_derham_norm(derham, &(rham_operand){.space = space}, u, f, &norm));
  return norm;
}

int main(void)
{
  const rham_parameter whole_torus = {"tor_period", 1};
  const rham_mapping_desc torus = {
      .name = "IGAPolarTorus", .parameters = &whole_torus, .parameter_count = 1, .cells = {8, 16}, .degree = {3, 3}};
  const rham_derham_desc spaces = {
      .grid = {.cells = {8, 16, 16}, .degree = {3, 3, 3}, .periodic = {false, true, true}}};
  rham_mapping *mapping = NULL;
  rham_derham *derham = NULL;
  rham_op *curl = NULL, *divergence = NULL;
  check(rham_ctx_create(NULL, &ctx));
  check(rham_mapping_create(ctx, &torus, &mapping));
  check(rham_derham_create(mapping, &spaces, &derham));
  check(rham_derham_curl(derham, &curl));
  check(rham_derham_div(derham, &divergence));

  const rham_function exact_a = {.evaluate = potential}, exact_b = {.evaluate = field};
  rham_vec *a = project(derham, RHAM_V1, &exact_a), *b = project(derham, RHAM_V2, &exact_b);
  rham_vec *curl_a = NULL, *div_curl_a = NULL;
  check(rham_vec_create(rham_op_codomain(curl), &curl_a));
  check(rham_vec_create(rham_op_codomain(divergence), &div_curl_a));
  check(rham_op_apply(curl, a, curl_a));
  check(rham_op_apply(divergence, curl_a, div_curl_a));
  check(rham_vec_axpy(-1, curl_a, b));

  const double size = distance(derham, RHAM_V2, NULL, &exact_b);
  printf("error of curl A: %.3e\n", distance(derham, RHAM_V2, curl_a, &exact_b) / size);
  printf("distance from the projection of B: %.3e\n", distance(derham, RHAM_V2, b, NULL) / size);
  printf("div curl A: %.3e\n", distance(derham, RHAM_V3, div_curl_a, NULL) / size);

  rham_vec_release(&a), rham_vec_release(&b), rham_vec_release(&curl_a), rham_vec_release(&div_curl_a);
  rham_op_release(&curl), rham_op_release(&divergence);
  rham_derham_release(&derham), rham_mapping_release(&mapping), rham_ctx_release(&ctx);
  return 0;
}
