#include "linalg/solver_checks.h"

static void an_inverse_allocates_and_transfers_nothing(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  rham_op *inverse = NULL;
  CHECK_OK(rham_op_inverse(p.a, &(rham_cg_desc){.preconditioner = p.jacobi, .rtol = 1e-12}, &inverse));
  rham_op_release(&p.jacobi);
  const rham_counters before = test_ctx->counters;
  CHECK_OK(rham_op_apply(inverse, p.b, p.x));
  const rham_counters after = test_ctx->counters;
  CHECK_OK(rham_op_solve_info(inverse, &p.info));
  CHECK_EQ(after.allocations, before.allocations);
  /* Beside one an iteration: |b|, the true residual, and early looks after the first step and the last few. */
  CHECK_GT(p.info.iterations, 12);
  CHECK_LE(after.reductions - before.reductions, p.info.iterations + 6);
  if (test_ctx->size == 1 || test_ctx->gpu_aware_mpi) /* or else halos are staged */
    CHECK_EQ(after.uploads + after.downloads, before.uploads + before.downloads);
  check_solved(&p, 1e-12);
  CHECK_REFUSED(test_ctx, rham_op_solve_info(p.a, &p.info), RHAM_ERR_ARGUMENT, "rham_op_inverse");
  rham_op_release(&inverse);
  free_problem(&p);
}

static void inverses_nest_and_report_their_failures_once(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  rham_op *good = NULL, *poor = NULL;
  CHECK_OK(rham_op_inverse(p.a, &(rham_cg_desc){.preconditioner = p.jacobi, .rtol = 1e-13}, &good));
  CHECK_OK(rham_op_inverse(p.a, &(rham_cg_desc){.max_iterations = 2}, &poor));
  CHECK_REFUSED(test_ctx, rham_op_apply(poor, p.b, p.x), RHAM_ERR_NO_CONVERGENCE, "iteration 2");
  CHECK_OK(rham_ctx_sync(test_ctx));
  CHECK_REFUSED(test_ctx, rham_cg_solve(p.a, &(rham_cg_desc){.preconditioner = poor}, p.b, p.x, &p.info),
                RHAM_ERR_NO_CONVERGENCE, "iteration 2");
  CHECK_OK(rham_cg_solve(p.a, &(rham_cg_desc){.preconditioner = good}, p.b, p.x, &p.info));
  CHECK_EQ(p.info.iterations, 1);
  check_solved(&p, 1e-10);
  RELEASE(&good, &poor);
  free_problem(&p);
}

typedef struct {
  rham_op *op;
  int applies;
} counted;

static int apply_and_count(const rham_vec *x, rham_vec *y, void *user)
{
  ((counted *)user)->applies++;
  return (int)rham_op_apply(((counted *)user)->op, x, y);
}

static void an_exact_preconditioner_is_applied_once(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  counted exact = {0};
  rham_op *counting = NULL;
  CHECK_OK(rham_op_inverse(p.a, &(rham_cg_desc){.rtol = 1e-13}, &exact.op));
  CHECK_OK(rham_op_from_callbacks(p.space, p.space, &(rham_op_callbacks){.apply = apply_and_count, .user = &exact},
                                  &counting));
  CHECK_OK(rham_cg_solve(p.a, &(rham_cg_desc){.preconditioner = counting}, p.b, p.x, &p.info));
  CHECK_EQ(exact.applies, 1);
  check_solved(&p, 1e-10);
  RELEASE(&exact.op, &counting);
  free_problem(&p);
}

/* With two eigenvalues this far apart, the recurrence for p . A p cancels to nothing in the second step. */
static void cancellation_is_not_taken_for_an_indefinite_operator(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  double dense[SIZE][SIZE] = {{0}};
  for (int i = 0; i < SIZE; i++) dense[i][i] = i % 2 ? 1 : 1e-20;
  rham_op *spread = dense_op(p.space, p.space, (double *)dense);
  CHECK_OK(rham_cg_solve(spread, NULL, p.b, p.x, &p.info));
  CHECK_LE(relative_residual(spread, p.b, p.x), 1e-10);
  rham_op_release(&spread);
  free_problem(&p);
}

/* The periodic second difference, whose null space is the constants. */
static void a_singular_system_is_solved_only_within_its_range(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  double dense[SIZE][SIZE] = {{0}};
  for (int i = 0; i < SIZE; i++) dense[i][i] = 2, dense[i][(i + 1) % SIZE] = dense[(i + 1) % SIZE][i] = -1;
  rham_op *ring = dense_op(p.space, p.space, (double *)dense);
  CHECK_OK(rham_op_apply(ring, p.exact, p.b));
  CHECK_OK(rham_cg_solve(ring, NULL, p.b, p.x, &p.info));
  CHECK_LE(relative_residual(ring, p.b, p.x), 1e-10);
  CHECK_LE(p.info.iterations, 0.5 * SIZE); /* the number of distinct eigenvalues */
  CHECK(rham_cg_solve(ring, &(rham_cg_desc){.max_iterations = 100}, p.exact, p.x, &p.info) != RHAM_OK);
  CHECK(!p.info.converged);
  rham_op_release(&ring);
  free_problem(&p);
}

TEST_MAIN(SOLVER_TESTS, TEST(an_inverse_allocates_and_transfers_nothing), TEST(an_exact_preconditioner_is_applied_once),
          TEST(cancellation_is_not_taken_for_an_indefinite_operator),
          TEST(inverses_nest_and_report_their_failures_once), TEST(a_singular_system_is_solved_only_within_its_range))
