/* Random spaces and dense matrices, the same on every rank, to check the distributed objects against plain loops. */
#ifndef RHAM_TESTS_LINALG_FIXTURES_H
#define RHAM_TESTS_LINALG_FIXTURES_H

#include "core/memory.h"
#include "linalg/operator.h"
#include "support/harness.h"

/* Each segment has up to `longest` entries a direction, on a process grid of its own; some boxes are empty. */
static inline rham_status make_random_space(rham_ctx *ctx, const char *name, int segments, int longest, uint64_t *state,
                                            rham_space **out)
{
  enum { MOST_RANKS = 64 };
  int64_t cuts[3][3][MOST_RANKS + 1] = {{{0}}};
  rham_segment_desc descs[3];
  CHECK(segments <= 3 && ctx->size <= MOST_RANKS);
  for (int s = 0; s < segments; s++) {
    descs[s] = (rham_segment_desc){{1, 1, 1}, {cuts[s][0], cuts[s][1], cuts[s][2]}};
    for (int left = ctx->size, factor = 2; left > 1; factor++)
      for (; left % factor == 0; left /= factor) descs[s].parts[random_int(state, 0, 2)] *= factor;
    for (int d = 0; d < 3; d++) {
      const int parts = descs[s].parts[d], size = random_int(state, 1, longest);
      for (int p = 1; p < parts; p++) cuts[s][d][p] = random_int(state, (int)cuts[s][d][p - 1], size * (p + 1) / parts);
      cuts[s][d][parts] = size;
    }
  }
  *out = NULL;
  return rham_finish(ctx, rham_space_from_segments(ctx, name, segments, descs, out), out);
}

static inline rham_space *random_space(const char *name, int segments, int longest, uint64_t *state)
{
  rham_space *space = NULL;
  CHECK_OK(make_random_space(test_ctx, name, segments, longest, state, &space));
  return space;
}

/* `size` entries in even shares. */
static inline rham_space *plain_space(rham_ctx *ctx, const char *name, int64_t size)
{
  rham_space *space = NULL;
  CHECK_OK(rham_space_create(ctx, name, size * (ctx->rank + 1) / ctx->size - size * ctx->rank / ctx->size, &space));
  return space;
}

static inline rham_vec *random_vec(rham_space *space, uint64_t seed)
{
  rham_vec *vec = NULL;
  CHECK_OK(rham_vec_create(space, &vec));
  CHECK_OK(rham_vec_fill_random(vec, seed));
  return vec;
}

/* The whole vector; released with free(). */
static inline double *natural_values(const rham_vec *vec)
{
  double *values = test_doubles(vec->space->size);
  CHECK_OK(rham_vec_get_natural(vec, values));
  return values;
}

/* Row-major, with about this share of its entries not zero, the first among them. */
static inline double *random_dense(int64_t rows, int64_t columns, double share, uint64_t *state)
{
  double *dense = test_doubles(rows * columns);
  for (int64_t e = 0; e < rows * columns; e++)
    if (random_uniform(state) < share || e == 0) dense[e] = random_uniform(state) - 0.5;
  return dense;
}

/* This rank's rows of a dense matrix, or all of them without a space. */
static inline rham_status make_csr(rham_ctx *ctx, const rham_space *codomain, int64_t rows, int64_t columns,
                                   const double *dense, rham_csr **out)
{
  if (codomain) rows = codomain->local_size;
  int64_t *offsets = calloc((size_t)(rows + 1 + rows * columns), sizeof *offsets), count = 0;
  CHECK(offsets);
  int64_t *indices = offsets + rows + 1;
  double *values = test_doubles(rows * columns);
  for (int64_t r = 0; r < rows; offsets[++r] = count) {
    const double *row = dense + columns * (codomain ? rham_space_natural(codomain, r) : r);
    for (int64_t c = 0; c < columns; c++)
      if (row[c] != 0) indices[count] = c, values[count++] = row[c];
  }
  const rham_status status = rham_csr_create(ctx, &(rham_csr_data){rows, columns, offsets, indices, values}, out);
  free(offsets);
  free(values);
  return status;
}

static inline rham_status make_dense_op(rham_space *domain, rham_space *codomain, const double *dense, rham_op **out)
{
  rham_ctx *ctx = domain->object.ctx;
  rham_csr *rows = NULL;
  rham_status status = rham_agree(ctx, make_csr(ctx, codomain, 0, domain->size, dense, &rows));
  if (status == RHAM_OK) status = rham_op_from_csr(domain, codomain, rows, out);
  rham_csr_release(&rows);
  return status;
}

static inline rham_op *dense_op(rham_space *domain, rham_space *codomain, const double *dense)
{
  rham_op *op = NULL;
  CHECK_OK(make_dense_op(domain, codomain, dense, &op));
  return op;
}

/* scale times the second difference plus a diagonal that grows: symmetric and positive definite. */
static inline double *definite_dense(int64_t size, double scale)
{
  double *dense = test_doubles(size * size);
  for (int64_t i = 0; i < size; i++) {
    dense[i * size + i] = scale * (2 + 0.1 * (double)(i * i));
    if (i > 0) dense[i * size + i - 1] = dense[(i - 1) * size + i] = -scale;
  }
  return dense;
}

static inline rham_op *definite_op(rham_space *space, double scale)
{
  double *dense = definite_dense(space->size, scale);
  rham_op *op = dense_op(space, space, dense);
  free(dense);
  return op;
}

/* |b - A x| / |b| */
static inline double relative_residual(rham_op *a, const rham_vec *b, const rham_vec *x)
{
  rham_vec *residual = random_vec(b->space, 0);
  double norm = 0, b_norm = 0;
  CHECK_OK(rham_op_apply(a, x, residual));
  CHECK_OK(rham_vec_axpy(-1, b, residual));
  CHECK_OK(rham_vec_norm(residual, &norm));
  CHECK_OK(rham_vec_norm(b, &b_norm));
  rham_vec_release(&residual);
  return norm / b_norm;
}

/* An operator that applies another through a callback, and goes wrong on the last rank at one call. */
typedef struct {
  rham_op *op;
  int calls, failing_call, destroyed;
  bool with_nan; /* give NaN and claim success, in place of failing */
} saboteur;

static inline int sabotaged_apply(const rham_vec *x, rham_vec *y, void *user)
{
  saboteur *self = user;
  rham_ctx *ctx = x->object.ctx;
  if (rham_op_apply(self->op, x, y) != RHAM_OK) return 1;
  if (++self->calls != self->failing_call || ctx->rank != ctx->size - 1) return 0;
  if (self->with_nan) return rham_vec_fill(y, NAN) != RHAM_OK;
  rham_set_error(ctx, RHAM_ERR_CALLBACK, "the wire broke");
  return 7;
}

static inline void count_destruction(void *user) { ((saboteur *)user)->destroyed++; }

static inline rham_op *sabotaged_op(saboteur *self)
{
  const rham_op_callbacks callbacks = {"mine", sabotaged_apply, .destroy = count_destruction, .user = self};
  rham_op *op = NULL;
  CHECK_OK(rham_op_from_callbacks(self->op->domain, self->op->codomain, &callbacks, &op));
  return op;
}

static inline void release_all(void *const *addresses, size_t count)
{
  for (size_t i = 0; i < count; i++) rham_drop(addresses[i]);
}

/* Takes the handles' addresses. */
#define RELEASE(...) release_all((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))

#endif
