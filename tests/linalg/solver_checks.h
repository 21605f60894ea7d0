/* What rham_cg_solve() and rham_petsc_solve() both promise. Define SOLVE as one of them before including this. */
#ifndef RHAM_TESTS_LINALG_SOLVER_CHECKS_H
#define RHAM_TESTS_LINALG_SOLVER_CHECKS_H

#include "linalg/fixtures.h"
#include "rham/cg.h"

#ifndef SOLVE
#define SOLVE rham_cg_solve
#endif

enum { SIZE = 30 };

typedef struct {
  rham_space *space;
  rham_op *a, *jacobi;
  rham_vec *exact, *b, *x;
  rham_solve_info info;
} problem;

static problem make_problem(double matrix_scale, double solution_scale)
{
  problem p = {.space = plain_space(test_ctx, "line", SIZE)};
  p.a = definite_op(p.space, matrix_scale);
  p.exact = random_vec(p.space, 1), p.b = random_vec(p.space, 2), p.x = random_vec(p.space, 3);
  CHECK_OK(rham_op_jacobi(p.a, &p.jacobi));
  CHECK_OK(rham_vec_scale(solution_scale, p.exact));
  CHECK_OK(rham_op_apply(p.a, p.exact, p.b));
  CHECK_OK(rham_vec_fill(p.x, NAN));
  return p;
}

static void free_problem(problem *p) { RELEASE(&p->space, &p->a, &p->jacobi, &p->exact, &p->b, &p->x); }

static void check_solved(problem *p, double rtol)
{
  CHECK(p->info.converged);
  CHECK_LE(p->info.residual, rtol);
  CHECK_NEAR(p->info.residual, relative_residual(p->a, p->b, p->x), 1e-15);
  double *got = natural_values(p->x), *exact = natural_values(p->exact);
  CHECK_ARRAYS(got, exact, SIZE, 1000 * rtol); /* the condition number is below 200 */
  free(got), free(exact);
}

static void data_of_any_size_is_solved_alike(void **unused)
{
  (void)unused;
  const double scales[][2] = {{1, 1},     {1, 1e-150},     {1, 1e150},     {1e-150, 1},
                              {1e150, 1}, {1e-150, 1e150}, {1e100, 1e150}, {1e-100, 1e-150}};
  int iterations[2] = {0};
  for (size_t s = 0; s < (test_ctx->size <= 2 ? sizeof scales / sizeof *scales : 3); s++) {
    problem p = make_problem(scales[s][0], scales[s][1]);
    for (int with = 0; with < 2; with++) {
      CHECK_OK(SOLVE(p.a, with ? &(rham_cg_desc){.preconditioner = p.jacobi} : NULL, p.b, p.x, &p.info));
      check_solved(&p, 1e-10);
      if (s == 0) iterations[with] = p.info.iterations;
      CHECK_NEAR(p.info.iterations, iterations[with], 3);
    }
    free_problem(&p);
  }
  CHECK_LE(iterations[0], 1.5 * SIZE); /* SIZE without rounding */
  CHECK_LE(iterations[1], 0.5 * iterations[0]);
}

static void a_guess_is_used_and_a_zero_right_side_gives_zero(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  const rham_cg_desc desc = {.preconditioner = p.jacobi, .use_guess = true};
  CHECK_OK(rham_vec_copy(p.exact, p.x));
  CHECK_OK(SOLVE(p.a, &desc, p.b, p.x, &p.info));
  CHECK_EQ(p.info.iterations, 0);
  CHECK_OK(rham_vec_fill(p.x, 1e12)); /* so far off that the recurrence ends up claiming too much */
  CHECK_OK(SOLVE(p.a, &desc, p.b, p.x, &p.info));
  check_solved(&p, 1e-10);
  double largest = 1;
  CHECK_OK(rham_vec_fill(p.b, 0));
  CHECK_OK(SOLVE(p.a, &desc, p.b, p.x, &p.info));
  CHECK_OK(rham_vec_max_abs(p.x, &largest));
  CHECK(p.info.converged && p.info.iterations == 0 && p.info.residual == 0 && largest == 0);
  free_problem(&p);
}

static void count_in_order(int iteration, double residual, void *user)
{
  CHECK_EQ(iteration, (*(int *)user)++);
  if (iteration == 0) CHECK_NEAR(residual, 1, 1e-14);
}

static void falling_short_is_never_convergence(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  int calls = 0;
  const rham_cg_desc brief = {.max_iterations = 4, .monitor = count_in_order, .user = &calls};
  CHECK_REFUSED(test_ctx, SOLVE(p.a, &brief, p.b, p.x, &p.info), RHAM_ERR_NO_CONVERGENCE, "iteration 4 with residual");
  CHECK(!p.info.converged && p.info.iterations == 4 && calls == 5);
  CHECK_NEAR(p.info.residual, relative_residual(p.a, p.b, p.x), 1e-15);

  CHECK_OK(rham_vec_fill_random(p.b, 5)); /* whose solution is no vector of doubles */
  const rham_cg_desc greedy = {.preconditioner = p.jacobi, .rtol = 1e-300};
  CHECK_REFUSED(test_ctx, SOLVE(p.a, &greedy, p.b, p.x, &p.info), RHAM_ERR_NO_CONVERGENCE, "stalled");
  CHECK(!p.info.converged);
  CHECK_LE(p.info.iterations, 200);
  CHECK_LE(p.info.residual, 1e-15);
  free_problem(&p);
}

static void indefinite_operators_break_down(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  rham_op *identity = NULL, *shifted = NULL;
  CHECK_OK(rham_op_identity(p.space, &identity));
  CHECK_OK(rham_op_sum(2, (double[]){1, -20}, (rham_op *[]){p.a, identity}, &shifted));
  CHECK_REFUSED(test_ctx, SOLVE(shifted, NULL, p.b, p.x, &p.info), RHAM_ERR_NUMERICAL, "with residual");
  CHECK(!p.info.converged && p.info.iterations > 0 && p.info.residual > 1e-3);
  CHECK_REFUSED(test_ctx, SOLVE(p.a, &(rham_cg_desc){.preconditioner = shifted}, p.b, p.x, &p.info), RHAM_ERR_NUMERICAL,
                "with residual");
  CHECK(!p.info.converged);
  RELEASE(&identity, &shifted);
  free_problem(&p);
}

static void a_failure_on_one_rank_ends_the_solve_on_all(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  for (int variant = 0; variant < 4; variant++) {
    const bool in_preconditioner = variant & 1, with_nan = variant & 2;
    saboteur user = {.op = in_preconditioner ? p.jacobi : p.a, .failing_call = 3, .with_nan = with_nan};
    rham_op *op = sabotaged_op(&user);
    const rham_cg_desc desc = {.preconditioner = in_preconditioner ? op : p.jacobi};
    CHECK_REFUSED(test_ctx, SOLVE(in_preconditioner ? p.a : op, &desc, p.b, p.x, &p.info),
                  with_nan ? RHAM_ERR_NUMERICAL : RHAM_ERR_CALLBACK, with_nan ? "stopped at iteration" : "wire broke");
    CHECK(!p.info.converged && user.calls == 3);
    CHECK_OK(SOLVE(in_preconditioner ? p.a : op, &desc, p.b, p.x, &p.info));
    check_solved(&p, 1e-10);
    rham_op_release(&op);
  }
  if (test_ctx->rank == 0) CHECK_OK(rham_vec_fill(p.b, NAN));
  CHECK_EQ(SOLVE(p.a, NULL, p.b, p.x, &p.info), RHAM_ERR_NUMERICAL);
  free_problem(&p);
}

static void bad_options_and_spaces_are_named(void **unused)
{
  (void)unused;
  problem p = make_problem(1, 1);
  rham_ctx *ctx = test_ctx;
  rham_space *other = plain_space(ctx, "other", SIZE);
  rham_op *elsewhere = definite_op(other, 1);
  rham_vec *stranger = random_vec(other, 1);
  const rham_status bad = RHAM_ERR_ARGUMENT;
  CHECK_REFUSED(ctx, SOLVE(p.a, &(rham_cg_desc){.rtol = NAN}, p.b, p.x, NULL), bad, "rtol is");
  CHECK_REFUSED(ctx, SOLVE(p.a, &(rham_cg_desc){.rtol = -1}, p.b, p.x, NULL), bad, "rtol is -1");
  CHECK_REFUSED(ctx, SOLVE(p.a, &(rham_cg_desc){.max_iterations = -1}, p.b, p.x, NULL), bad, "max_iterations");
  CHECK_REFUSED(ctx, SOLVE(p.a, &(rham_cg_desc){.reserved = {1}}, p.b, p.x, NULL), bad, "reserved");
  CHECK_REFUSED(ctx, SOLVE(p.a, &(rham_cg_desc){.preconditioner = elsewhere}, p.b, p.x, NULL), bad,
                "is in 'other', but 'line' is needed");
  CHECK_REFUSED(ctx, SOLVE(p.a, NULL, stranger, p.x, NULL), bad, "is in 'other', but 'line' is needed");
  CHECK_REFUSED(ctx, SOLVE(p.a, NULL, p.b, stranger, NULL), bad, "is in 'other', but 'line' is needed");
  CHECK_REFUSED(ctx, SOLVE(p.a, NULL, p.b, p.b, NULL), bad, "overlap");
  CHECK_REFUSED(ctx, SOLVE(p.a, NULL, NULL, p.x, NULL), bad, "b is NULL");
  CHECK_REFUSED(ctx, SOLVE(NULL, NULL, p.b, p.x, NULL), bad, "a is NULL");
  RELEASE(&other, &elsewhere, &stranger);
  free_problem(&p);
}

#define SOLVER_TESTS                                                                                                   \
  TEST(data_of_any_size_is_solved_alike), TEST(a_guess_is_used_and_a_zero_right_side_gives_zero),                      \
      TEST(falling_short_is_never_convergence), TEST(indefinite_operators_break_down),                                 \
      TEST(a_failure_on_one_rank_ends_the_solve_on_all), TEST(bad_options_and_spaces_are_named)

#endif
