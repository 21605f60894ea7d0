/* A form of one's own: -D div grad u + w . grad u = f in a box, on the bent grid of the Colella mapping. The matrix
 * is not symmetric, so PETSc's GMRES solves it, preconditioned by rham's approximate inverse of the diffusion.
 * Usage: [mpiexec -n N] advection_diffusion [PETSc's options] */
#include <rham/mpi.h>
#include <rham/petsc.h>
#include <rham/rham.h>

static rham_ctx *ctx;
#define CHECK(call) RHAM_PETSC_CALL(ctx, call)

static const double diffusivity = 0.2, wind[3] = {1, -0.5, 0.3};
static const double box[3] = {2, 3, 6}; /* Colella's own size */

/* The solution, a product of sines, or with `direction` from 0 to 2 its derivative. */
static double sines(const double x[3], int direction)
{
  double value = 1;
  for (int d = 0; d < 3; d++) {
    const double k = M_PI / box[d];
    value *= d == direction ? k * cos(k * x[d]) : sin(k * x[d]);
  }
  return value;
}

static int exact(const rham_batch *at, double *values, void *user)
{
  (void)user;
  for (int64_t i = 0; i < at->count; i++) values[i] = sines(at->x[i], -1);
  return 0;
}

static int source(const rham_batch *at, double *values, void *user)
{
  exact(at, values, user);
  for (int64_t i = 0; i < at->count; i++) {
    double f = 0;
    for (int d = 0; d < 3; d++) f += diffusivity * pow(M_PI / box[d], 2) * values[i] + wind[d] * sines(at->x[i], d);
    values[i] = f;
  }
  return 0;
}

static PetscErrorCode gmres(rham_op *matrix, rham_op *preconditioner, rham_vec *load, rham_vec *u)
{
  Mat a;
  Vec b, x;
  KSP ksp;
  PC pc;
  CHECK(rham_petsc_mat(matrix, &a));
  CHECK(rham_petsc_vec(load, &b));
  CHECK(rham_petsc_vec(u, &x));
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &ksp));
  PetscCall(KSPSetOperators(ksp, a, a));
  PetscCall(KSPSetType(ksp, KSPGMRES));
  PetscCall(KSPSetTolerances(ksp, 1e-10, 0, 1e5, 500));
  PetscCall(KSPSetErrorIfNotConverged(ksp, PETSC_TRUE));
  PetscCall(KSPGetPC(ksp, &pc));
  CHECK(rham_petsc_set_pc(preconditioner, pc));
  PetscCall(KSPSetFromOptions(ksp));
  PetscCall(KSPSolve(ksp, b, x));
  CHECK(rham_petsc_vec_sync(u, x));
  return KSPDestroy(&ksp) || MatDestroy(&a) || VecDestroy(&b) || VecDestroy(&x);
}

static PetscErrorCode solve(rham_mapping *mapping, int cells, double *error)
{
  const rham_derham_desc spaces = {.grid = {.cells = {cells, cells, cells / 2}, .degree = {3, 3, 3}},
                                   .dirichlet = {{true, true}, {true, true}, {true, true}}};
  /* (grad v, D grad u) + (v, w . grad u); the second weight is a matrix of one row. */
  const rham_term terms[] = {{.test = RHAM_GRAD, .trial = RHAM_GRAD, .weight = {.constant = &diffusivity}},
                             {.test = RHAM_VALUE, .trial = RHAM_GRAD, .weight = {.constant = wind, .components = 3}}};
  rham_derham *derham;
  rham_op *matrix, *diffusion, *preconditioner;
  rham_vec *load, *u;
  CHECK(rham_derham_create(mapping, &spaces, &derham));
  CHECK(rham_form_create(derham, &(rham_form_desc){.terms = terms, .term_count = 2}, &matrix));
  CHECK(rham_form_create(derham, &(rham_form_desc){.terms = terms, .term_count = 1}, &diffusion));
  CHECK(rham_preconditioner_create(diffusion, NULL, &preconditioner));
  CHECK(rham_vec_create(rham_op_domain(matrix), &load));
  CHECK(rham_vec_create(rham_op_domain(matrix), &u));
  CHECK(rham_derham_load(derham, NULL, &(rham_function){.evaluate = source}, load));
  PetscCall(gmres(matrix, preconditioner, load, u));
  CHECK(rham_derham_norm(derham, NULL, u, &(rham_function){.evaluate = exact}, error));

  rham_vec_release(&u), rham_vec_release(&load);
  rham_op_release(&matrix), rham_op_release(&diffusion), rham_op_release(&preconditioner);
  rham_derham_release(&derham);
  return PetscPrintf(PETSC_COMM_WORLD, "L2 error with %d cells across: %.3e\n", cells, *error);
}

int main(int argc, char **argv)
{
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  CHECK(rham_ctx_create_mpi(PETSC_COMM_WORLD, NULL, &ctx));
  rham_mapping *colella;
  CHECK(rham_mapping_create(ctx, &(rham_mapping_desc){.name = "Colella"}, &colella));
  double coarse = 0, fine = 0;
  PetscCall(solve(colella, 10, &coarse));
  PetscCall(solve(colella, 20, &fine));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "order: %.2f\n", log2(coarse / fine)));
  rham_mapping_release(&colella), rham_ctx_release(&ctx);
  return PetscFinalize();
}
