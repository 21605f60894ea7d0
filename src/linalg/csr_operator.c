/* The operator of a distributed CSR matrix. On several ranks it multiplies by a copy whose columns are renumbered for
 * a work array: this rank's entries of the vector, and then the ghosts, which are those of others that it uses. */
#include "linalg/csr_storage.h"
#include "linalg/exchange.h"
#include "linalg/operator.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
  rham_op op;
  rham_csr *rows, *renumbered;
  int64_t renumbered_stamp; /* of rows */
  int64_t *ghosts;          /* rising natural indices */
  int64_t ghost_count;
  rham_exchange *exchange;
  double *work;
} csr_op;

static void destroy(rham_op *op)
{
  csr_op *self = (csr_op *)op;
  rham_drop(&self->rows);
  rham_drop(&self->renumbered);
  rham_drop(&self->exchange);
  free(self->ghosts);
  rham_backend_free(op->object.ctx, self->work);
}

static int compare_indices(const void *left, const void *right)
{
  const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
  return (a > b) - (a < b);
}

static rham_status find_ghosts(rham_ctx *ctx, csr_op *self)
{
  const rham_sparse *a = &self->rows->host[0];
  int64_t found = 0, capacity = 0;
  RHAM_TRY(RHAM_GROW(ctx, self->ghosts, capacity, 1));
  for (int64_t e = 0; e < a->offsets[a->rows]; e++) {
    if (rham_space_owner(self->op.domain, a->indices[e], NULL) == ctx->rank) continue;
    RHAM_TRY(RHAM_GROW(ctx, self->ghosts, capacity, found + 1));
    self->ghosts[found++] = a->indices[e];
  }
  qsort(self->ghosts, (size_t)found, sizeof *self->ghosts, compare_indices);
  for (int64_t g = 0; g < found; g++)
    if (g == 0 || self->ghosts[g] != self->ghosts[self->ghost_count - 1])
      self->ghosts[self->ghost_count++] = self->ghosts[g];
  return RHAM_OK;
}

static rham_status plan_exchange(rham_ctx *ctx, csr_op *self)
{
  rham_space *domain = self->op.domain;
  rham_request *requests = NULL;
  RHAM_TRY(RHAM_ALLOC(ctx, requests, domain->segment_count + self->ghost_count));
  int64_t count = 0;
  for (int s = 0; s < domain->segment_count; s++) {
    const int64_t *start = domain->segments[s].start, *n = domain->segments[s].count;
    requests[count++] = (rham_request){
        s, {start[0], start[1], start[2]}, {n[0], n[1], n[2]}, domain->segments[s].local_offset, {n[1] * n[2], n[2]}};
  }
  for (int64_t g = 0; g < self->ghost_count; g++) {
    rham_request single = {.count = {1, 1, 1}, .offset = domain->local_size + g};
    single.segment = rham_space_locate(domain, self->ghosts[g], single.start);
    if (g > 0 && self->ghosts[g] == self->ghosts[g - 1] + 1 && single.start[2] > 0) requests[count - 1].count[2]++;
    else requests[count++] = single;
  }
  const rham_status status = rham_exchange_create(domain, count, requests, &self->exchange);
  free(requests);
  return status;
}

static rham_status fill_renumbered(rham_ctx *ctx, const csr_op *self, rham_sparse *copy)
{
  const rham_sparse *a = &self->rows->host[0];
  const rham_space *domain = self->op.domain;
  RHAM_TRY(rham_sparse_init(ctx, a->rows, domain->local_size + self->ghost_count, a->offsets[a->rows], copy));
  memcpy(copy->offsets, a->offsets, (size_t)(a->rows + 1) * sizeof *a->offsets);
  for (int64_t e = 0; e < a->offsets[a->rows]; e++) {
    copy->values[e] = a->values[e];
    if (rham_space_owner(domain, a->indices[e], &copy->indices[e]) == ctx->rank) continue;
    const int64_t *ghost =
        bsearch(&a->indices[e], self->ghosts, (size_t)self->ghost_count, sizeof *ghost, compare_indices);
    RHAM_REQUIRE(ctx, ghost,
                 "the CSR matrix now uses column %" PRId64 " of another rank, which it did not when its operator was "
                 "made: make a new operator",
                 a->indices[e]);
    copy->indices[e] = domain->local_size + (ghost - self->ghosts);
  }
  return RHAM_OK;
}

static rham_status renumber(rham_ctx *ctx, csr_op *self)
{
  if (self->renumbered && self->renumbered_stamp == self->rows->stamp) return RHAM_OK;
  rham_sparse copy = {0};
  rham_status status = fill_renumbered(ctx, self, &copy);
  if (status == RHAM_OK) status = rham_csr_adopt(ctx, &copy, &self->renumbered);
  if (status == RHAM_OK) self->renumbered_stamp = self->rows->stamp;
  rham_sparse_free(&copy);
  return status;
}

static void multiply_renumbered(csr_op *self, bool transposed, const double *x, double *y)
{
  rham_ctx *ctx = self->op.object.ctx;
  if (!rham_defer(ctx, renumber(ctx, self))) {
    const rham_sparse *old = &self->renumbered->host[0];
    rham_array_fill(ctx, transposed ? old->columns : old->rows, NAN, y);
    return;
  }
  rham_csr_multiply(self->renumbered, transposed, 1, x, y, false);
  self->rows->mirror_count += self->renumbered->mirror_count; /* the caller knows of one matrix only */
  self->renumbered->mirror_count = 0;
}

static void apply(rham_op *op, const double *x, double *y)
{
  csr_op *self = (csr_op *)op;
  if (!self->exchange) {
    rham_csr_multiply(self->rows, false, 1, x, y, false);
    return;
  }
  rham_gather(self->exchange, x, self->work);
  multiply_renumbered(self, false, self->work, y);
}

static void apply_transposed(rham_op *op, const double *x, double *y)
{
  csr_op *self = (csr_op *)op;
  if (!self->exchange) {
    rham_csr_multiply(self->rows, true, 1, x, y, false);
    return;
  }
  multiply_renumbered(self, true, x, self->work);
  rham_zero(op->object.ctx, y, op->domain->local_size);
  rham_scatter_to(self->exchange, self->work, y, RHAM_SCATTER_ADD);
}

static rham_status add_entries(rham_op *op, rham_entries *entries)
{
  const rham_sparse *a = &((csr_op *)op)->rows->host[0];
  for (int64_t r = 0; r < a->rows; r++) {
    const int64_t row = rham_space_natural(op->codomain, r);
    for (int64_t e = a->offsets[r]; e < a->offsets[r + 1]; e++)
      RHAM_TRY(rham_entries_add(entries, row, a->indices[e], a->values[e]));
  }
  return RHAM_OK;
}

static rham_status build(rham_ctx *ctx, rham_space *domain, rham_space *codomain, rham_csr *rows, rham_op **out)
{
  static const rham_op_methods methods = {apply, apply_transposed, add_entries, destroy};
  RHAM_REQUIRE_POINTER(ctx, domain);
  RHAM_REQUIRE_POINTER(ctx, codomain);
  RHAM_REQUIRE_POINTER(ctx, rows);
  RHAM_REQUIRE(ctx, rows->object.ctx == ctx, "rows belongs to another context than '%s'", domain->name);
  const rham_sparse *a = &rows->host[0];
  RHAM_REQUIRE(ctx, a->rows == codomain->local_size && a->columns == domain->size,
               "rows is %" PRId64 " x %" PRId64 ", but this rank owns %" PRId64
               " entries of '%s', and '%s' has %" PRId64,
               a->rows, a->columns, codomain->local_size, codomain->name, domain->name, domain->size);
  RHAM_TRY(rham_op_new(sizeof(csr_op), &methods, "CSR", domain, codomain, out));
  csr_op *self = (csr_op *)*out;
  self->rows = rham_retain(rows);
  if (ctx->size == 1) return RHAM_OK;
  RHAM_TRY(find_ghosts(ctx, self));
  RHAM_TRY(renumber(ctx, self));
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, self->work, domain->local_size + self->ghost_count));
  rham_zero(ctx, self->work, domain->local_size + self->ghost_count);
  return plan_exchange(ctx, self);
}

rham_status rham_op_from_csr(rham_space *domain, rham_space *codomain, rham_csr *rows, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(domain ? domain : codomain);
  RHAM_START(ctx, out);
  return rham_finish(ctx, build(ctx, domain, codomain, rows, out), out);
}
