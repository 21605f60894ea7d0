#include "linalg/fixtures.h"
#include "rham/cg.h"

static void check_apply(rham_op *op, const double *dense, bool transposed)
{
  rham_space *from = transposed ? op->codomain : op->domain, *to = transposed ? op->domain : op->codomain;
  rham_vec *x = random_vec(from, 1), *y = random_vec(to, 2);
  double *in = natural_values(x), *expected = test_doubles(to->size);
  for (int64_t i = 0; i < to->size; i++)
    for (int64_t j = 0; j < from->size; j++)
      expected[i] += dense[transposed ? j * to->size + i : i * from->size + j] * in[j];
  for (int repeat = 0; repeat < 2; repeat++) {
    CHECK_OK(rham_vec_fill(y, NAN));
    const int64_t allocations = test_ctx->counters.allocations;
    CHECK_OK((transposed ? rham_op_apply_transposed : rham_op_apply)(op, x, y));
    if (repeat) CHECK_EQ(test_ctx->counters.allocations, allocations);
  }
  double *got = natural_values(y);
  CHECK_ARRAYS(got, expected, to->size, 1e-14);
  free(in), free(expected), free(got);
  RELEASE(&x, &y);
}

static void check_entries(rham_op *op, const double *dense)
{
  const int64_t columns = op->domain->size;
  rham_csr *csr = NULL;
  CHECK_OK(rham_op_to_csr(op, &csr));
  const rham_csr_data rows = rham_csr_get(csr);
  CHECK_EQ(rows.rows, op->codomain->local_size);
  CHECK_EQ(rows.columns, columns);
  for (int64_t r = 0; r < rows.rows; r++) {
    int64_t e = rows.offsets[r];
    for (int64_t c = 0; c < columns; c++) {
      const double got = e < rows.offsets[r + 1] && rows.indices[e] == c ? rows.values[e++] : 0;
      CHECK_NEAR(got, dense[rham_space_natural(op->codomain, r) * columns + c], 1e-14);
    }
    CHECK_EQ(e, rows.offsets[r + 1]);
  }
  rham_csr_release(&csr);
  if (!rham_space_same(op->domain, op->codomain)) return;
  rham_vec *diagonal = random_vec(op->domain, 1);
  CHECK_OK(rham_op_diagonal(op, diagonal));
  double *got = natural_values(diagonal);
  for (int64_t i = 0; i < columns; i++) CHECK_NEAR(got[i], dense[i * columns + i], 1e-14);
  free(got);
  rham_vec_release(&diagonal);
}

static void check_op(rham_op *op, const double *dense, bool has_entries)
{
  check_apply(op, dense, false);
  check_apply(op, dense, true);
  if (has_entries) check_entries(op, dense);
}

/* A: U -> V, B: V -> U, C: U -> U, with their dense matrices. */
typedef struct {
  rham_space *u, *v;
  int64_t m, n; /* their sizes */
  double *dense_a, *dense_b, *dense_c;
  rham_op *a, *b, *c;
} trio;

static trio make_trio(uint64_t state)
{
  trio t = {.u = random_space("U", 2, 4, &state), .v = random_space("V", 3, 3, &state)};
  t.m = t.u->size, t.n = t.v->size;
  t.a = dense_op(t.u, t.v, t.dense_a = random_dense(t.n, t.m, 0.3, &state));
  t.b = dense_op(t.v, t.u, t.dense_b = random_dense(t.m, t.n, 0.1, &state));
  t.c = dense_op(t.u, t.u, t.dense_c = random_dense(t.m, t.m, 0.7, &state));
  return t;
}

static void free_trio(trio *t)
{
  free(t->dense_a), free(t->dense_b), free(t->dense_c);
  RELEASE(&t->u, &t->v, &t->a, &t->b, &t->c);
}

static void csr_operators_match_their_dense_matrices(void **unused)
{
  (void)unused;
  for (uint64_t seed = 1; seed <= 4; seed++) {
    trio t = make_trio(seed);
    check_op(t.a, t.dense_a, true);
    check_op(t.c, t.dense_c, true);
    free_trio(&t);
  }
}

static void sums_transposes_and_products_compose(void **unused)
{
  (void)unused;
  trio t = make_trio(5);
  rham_op *bt = NULL, *sum = NULL, *half = NULL, *product = NULL;
  CHECK_OK(rham_op_transpose(t.b, &bt));
  CHECK_OK(rham_op_sum(3, (double[]){2, -3, 0.5}, (rham_op *[]){t.a, bt, t.a}, &sum));
  CHECK_OK(rham_op_sum(1, (double[]){0.5}, &sum, &half));
  CHECK_OK(rham_op_product(4, (rham_op *[]){t.a, t.c, t.b, half}, &product));
  assert_string_equal(rham_op_name(sum), "(CSR + CSR^T + CSR)");
  double *dense = test_doubles(t.n * t.m);
  for (int64_t i = 0; i < t.n; i++)
    for (int64_t j = 0; j < t.m; j++) dense[i * t.m + j] = 1.25 * t.dense_a[i * t.m + j] - 1.5 * t.dense_b[j * t.n + i];
  RELEASE(&t.a, &t.b, &t.c, &t.u, &t.v, &bt, &sum); /* the compositions hold them */
  check_op(half, dense, true);

  const double *const factors[] = {t.dense_b, t.dense_c, t.dense_a};
  const int64_t rows[] = {t.n, t.m, t.m, t.n};
  for (int f = 0; f < 3; f++) {
    double *next = test_doubles(rows[f + 1] * t.m);
    for (int64_t i = 0; i < rows[f + 1]; i++)
      for (int64_t k = 0; k < rows[f]; k++)
        for (int64_t j = 0; j < t.m; j++) next[i * t.m + j] += factors[f][i * rows[f] + k] * dense[k * t.m + j];
    free(dense);
    dense = next;
  }
  check_op(product, dense, false);
  free(dense);
  RELEASE(&half, &product);
  free_trio(&t);
}

static void blocks_nest_and_transpose(void **unused)
{
  (void)unused;
  trio t = make_trio(6);
  const int64_t size = t.m + t.n;
  rham_op *identity = NULL, *square = NULL, *swapped = NULL, *turned = NULL, *tall = NULL;
  CHECK_OK(rham_op_identity(t.v, &identity));
  CHECK_OK(rham_op_block(2, 2, (rham_op *[]){t.c, t.b, NULL, identity}, &square));
  CHECK_OK(rham_op_block(2, 2, (rham_op *[]){t.b, t.c, identity, t.a}, &swapped));
  CHECK_OK(rham_op_transpose(swapped, &turned));
  double *dense = test_doubles(2 * size * size), *other = dense + size * size;
  for (int64_t i = 0; i < size; i++)
    for (int64_t j = 0; j < size; j++) {
      const double upper = i >= t.m ? 0 : j < t.m ? t.dense_c[i * t.m + j] : t.dense_b[i * t.n + j - t.m];
      dense[i * size + j] = i < t.m ? upper : i == j;
      other[(j < t.m ? j + t.n : j - t.m) * size + i] =
          i >= t.m && j < t.m ? t.dense_a[(i - t.m) * t.m + j] : dense[i * size + j];
    }
  check_op(square, dense, true);
  check_op(turned, other, true);
  CHECK_OK(rham_op_block(2, 1, (rham_op *[]){square, turned}, &tall));
  check_op(tall, dense, true);

  rham_space *own = NULL; /* a block space that the caller makes is the operator's */
  CHECK_OK(rham_space_create_block(2, (rham_space *[]){t.u, t.v}, &own));
  CHECK(rham_space_same(own, rham_op_domain(square)));
  free(dense);
  RELEASE(&identity, &square, &swapped, &turned, &tall, &own);
  free_trio(&t);
}

static void diagonals_follow_their_vector_and_jacobi_inverts(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 3);
  rham_vec *vec = random_vec(space, 1);
  rham_op *diagonal = NULL, *jacobi = NULL, *none = NULL;
  CHECK_OK(rham_op_from_diagonal(vec, &diagonal));
  CHECK_OK(rham_vec_set_natural(vec, (double[]){2, 0, -4}));
  CHECK_OK(rham_op_jacobi(diagonal, &jacobi));
  check_op(diagonal, (double[]){2, 0, 0, 0, 0, 0, 0, 0, -4}, true);
  check_op(jacobi, (double[]){0.5, 0, 0, 0, 0, 0, 0, 0, -0.25}, true);
  CHECK_OK(rham_vec_set_natural(vec, (double[]){2, 1, NAN}));
  CHECK_REFUSED(test_ctx, rham_op_jacobi(diagonal, &none), RHAM_ERR_NUMERICAL, "entry 2 of the diagonal");
  CHECK_OK(rham_vec_set_natural(vec, (double[]){2, 1, 1e-320}));
  CHECK_REFUSED(test_ctx, rham_op_jacobi(diagonal, &none), RHAM_ERR_NUMERICAL, "too small");
  RELEASE(&space, &vec, &diagonal, &jacobi);
}

static void a_change_on_rank_0_alone_is_followed(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 18);
  double *dense = definite_dense(18, 1);
  rham_csr *csr = NULL, *changed = NULL;
  rham_op *op = NULL;
  CHECK_OK(make_csr(test_ctx, space, 0, 18, dense, &csr));
  CHECK_OK(rham_op_from_csr(space, space, csr, &op));
  check_apply(op, dense, false);
  for (int far = 0; far < 2; far++) {
    dense[far ? 17 : 2] = 42;
    CHECK_OK(make_csr(test_ctx, space, 0, 18, dense, &changed));
    const rham_csr_data data = rham_csr_get(changed);
    if (test_ctx->rank == 0) CHECK_OK(rham_csr_set(csr, &data));
    rham_csr_release(&changed);
    if (far && test_ctx->size > 1) break;
    check_apply(op, dense, false);
    CHECK_EQ(rham_csr_mirror_count(csr), !rham_on_device(test_ctx) ? 0 : test_ctx->rank == 0 ? 2 + far : 1);
  }
  if (test_ctx->size > 1) { /* no message was planned for column 17 */
    rham_vec *x = random_vec(space, 1), *y = random_vec(space, 2);
    CHECK_EQ(rham_op_apply(op, x, y), test_ctx->rank == 0 ? RHAM_ERR_ARGUMENT : RHAM_OK);
    CHECK_REFUSED(test_ctx, rham_ctx_sync(test_ctx), RHAM_ERR_ARGUMENT, "column 17 of another rank");
    RELEASE(&x, &y);
  }
  free(dense);
  RELEASE(&space, &csr, &op);
}

static void a_callback_that_fails_on_one_rank_hangs_none(void **unused)
{
  (void)unused;
  rham_space *space = plain_space(test_ctx, "line", 18);
  double *dense = definite_dense(18, 1), norm = 0;
  saboteur user = {.op = dense_op(space, space, dense), .failing_call = 3};
  rham_op *op = sabotaged_op(&user), *twice = NULL;
  check_apply(op, dense, false);
  CHECK_OK(rham_op_product(2, (rham_op *[]){op, op}, &twice));
  rham_vec *x = random_vec(space, 1), *y = random_vec(space, 2);
  const bool last = test_ctx->rank == test_ctx->size - 1;
  const char *words = "the callback of 'mine' returned 7: the wire broke";
  if (last) CHECK_REFUSED(test_ctx, rham_op_apply(twice, x, y), RHAM_ERR_CALLBACK, words);
  else CHECK_OK(rham_op_apply(twice, x, y));
  CHECK_EQ(user.calls, 4);
  if (test_ctx->size > 1) CHECK_REFUSED(test_ctx, rham_vec_norm(x, &norm), RHAM_ERR_CALLBACK, words);
  check_apply(op, dense, false);
  rham_op_release(&op);
  CHECK_EQ(user.destroyed, 0);
  RELEASE(&space, &twice, &x, &y, &user.op);
  CHECK_EQ(user.destroyed, 1);
  free(dense);
}

static void misfits_are_refused_with_both_names(void **unused)
{
  (void)unused;
  rham_ctx *ctx = test_ctx;
  trio t = make_trio(7);
  saboteur user = {.op = t.c};
  rham_op *mine = sabotaged_op(&user), *product = NULL, *sum = NULL, *none = NULL;
  CHECK_OK(rham_op_product(2, (rham_op *[]){t.b, t.a}, &product));
  CHECK_OK(rham_op_sum(2, NULL, (rham_op *[]){t.c, mine}, &sum));
  rham_vec *x = random_vec(t.u, 1), *y = random_vec(t.v, 2), *z = random_vec(t.u, 3);
  rham_csr *csr = NULL;
  const rham_status bad = RHAM_ERR_ARGUMENT, unable = RHAM_ERR_UNSUPPORTED;
  CHECK_REFUSED(ctx, rham_op_apply(t.a, y, x), bad, "applying 'CSR': x is in 'V', but 'U' is needed");
  CHECK_REFUSED(ctx, rham_op_apply_transposed(t.a, y, y), bad, "y is in 'V', but 'U' is needed");
  CHECK_REFUSED(ctx, rham_op_apply(t.c, x, x), bad, "overlap");
  CHECK_REFUSED(ctx, rham_op_apply(t.c, x, NULL), bad, "y is NULL");
  CHECK_REFUSED(ctx, rham_op_apply(NULL, x, y), bad, "op is NULL");
  CHECK_REFUSED(ctx, rham_op_sum(2, NULL, (rham_op *[]){t.a, t.c}, &none), bad, "is in 'U', but 'V' is needed");
  CHECK_REFUSED(ctx, rham_op_sum(2, NULL, (rham_op *[]){NULL, t.c}, &none), bad, "terms[0] is NULL");
  CHECK_REFUSED(ctx, rham_op_sum(1, (double[]){NAN}, &t.c, &none), bad, "weights[0]");
  CHECK_REFUSED(ctx, rham_op_product(2, (rham_op *[]){t.a, t.a}, &none), bad, "is in 'V', but 'U' is needed");
  CHECK_REFUSED(ctx, rham_op_block(1, 2, (rham_op *[]){t.a, t.b}, &none), bad, "is in 'U', but 'V' is needed");
  CHECK_REFUSED(ctx, rham_op_block(1, 2, (rham_op *[]){t.a, NULL}, &none), bad, "column 1 has no block");
  CHECK_REFUSED(ctx, rham_op_diagonal(t.a, y), bad, "maps 'U' to 'V'");
  CHECK_REFUSED(ctx, rham_op_diagonal(t.c, y), bad, "diagonal is in 'V'");
  CHECK_REFUSED(ctx, rham_op_diagonal(product, x), unable, "'(CSR CSR)' does not hold its entries");
  CHECK_REFUSED(ctx, rham_op_to_csr(sum, &csr), unable, "'mine' does not hold its entries");
  CHECK_REFUSED(ctx, rham_op_transpose(sum, &none), unable, "'(CSR + mine)' has no transposed apply");
  CHECK_REFUSED(ctx, rham_op_apply_transposed(mine, x, z), unable, "no transposed apply");
  CHECK_REFUSED(ctx, rham_op_from_callbacks(t.u, t.u, &(rham_op_callbacks){0}, &none), bad, "apply is NULL");
  CHECK_REFUSED(ctx, rham_op_from_callbacks(t.u, NULL, &(rham_op_callbacks){.apply = sabotaged_apply}, &none), bad,
                "codomain is NULL");
  CHECK_OK(rham_op_to_csr(t.a, &csr));
  CHECK_REFUSED(ctx, rham_op_from_csr(t.v, t.v, csr, &none), bad, "this rank owns");
  CHECK_EQ(rham_op_sum(0, NULL, &t.a, &none), bad);
  CHECK_EQ(rham_op_block(-1, -1, &t.a, &none), bad);
  CHECK_EQ(rham_op_product(2, NULL, &none), bad);
  RELEASE(&mine, &product, &sum, &x, &y, &z, &csr);
  free_trio(&t);
}

static rham_status use_the_algebra(rham_ctx *ctx)
{
  rham_space *space = NULL;
  rham_op *ops[8] = {NULL};
  rham_csr *csr = NULL;
  rham_vec *x = NULL, *y = NULL;
  saboteur user = {0};
  const rham_op_callbacks callbacks = {.apply = sabotaged_apply, .destroy = count_destruction, .user = &user};
  double *dense = definite_dense(2 * ctx->size, 1);
  rham_status status = rham_space_create(ctx, "line", 2, &space);
  if (status == RHAM_OK) status = make_dense_op(space, space, dense, &ops[0]);
  if (status == RHAM_OK) status = rham_op_transpose(ops[0], &ops[1]);
  if (status == RHAM_OK) status = rham_op_sum(2, NULL, ops, &ops[2]);
  if (status == RHAM_OK) status = rham_op_jacobi(ops[2], &ops[3]);
  if (status == RHAM_OK) status = rham_op_block(2, 2, ops, &ops[4]);
  if (status == RHAM_OK) status = rham_op_to_csr(ops[4], &csr);
  if (status == RHAM_OK) status = rham_op_product(3, ops, &ops[5]);
  if (status == RHAM_OK) status = rham_op_from_callbacks(space, space, &callbacks, &ops[6]);
  if (status == RHAM_OK) status = rham_vec_create(space, &x);
  if (status == RHAM_OK) status = rham_vec_create(space, &y);
  if (status == RHAM_OK) status = rham_vec_fill(x, 1);
  if (status == RHAM_OK) status = rham_cg_solve(ops[2], &(rham_cg_desc){.preconditioner = ops[3]}, x, y, NULL);
  const bool made = ops[6];
  for (int o = 0; o < 8; o++) rham_op_release(&ops[o]);
  CHECK_EQ(user.destroyed, made);
  RELEASE(&space, &csr, &x, &y);
  free(dense);
  return status;
}

static void running_out_of_memory_is_survived(void **unused)
{
  (void)unused;
  check_allocation_failures(use_the_algebra, test_ctx->size - 1, test_ctx->size <= 2 ? 1 : 11);
}

TEST_MAIN(TEST(csr_operators_match_their_dense_matrices), TEST(sums_transposes_and_products_compose),
          TEST(blocks_nest_and_transpose), TEST(diagonals_follow_their_vector_and_jacobi_inverts),
          TEST(a_change_on_rank_0_alone_is_followed), TEST(a_callback_that_fails_on_one_rank_hangs_none),
          TEST(misfits_are_refused_with_both_names), TEST(running_out_of_memory_is_survived))
