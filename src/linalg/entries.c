/* An operator's diagonal and its rows, from the entries that its kind hands over. A rank's own entries go straight to
 * their place; only those in other ranks' rows are listed and sent. */
#include "core/comm.h"
#include "linalg/csr_storage.h"
#include "linalg/operator.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
  int64_t row; /* local to the owner */
  int64_t column;
  double value;
} entry;

typedef enum { SUM_DIAGONAL, COUNT_ROWS, STORE_ROWS } stage;

struct rham_entries {
  rham_ctx *ctx;
  const rham_op *whole;
  stage stage;
  rham_placement placement; /* in the whole, of the part that is adding */
  int64_t last_row, last_local;
  int last_owner;

  double *diagonal;
  int64_t *filled; /* by row: how many entries have been counted, or stored */
  rham_sparse rows;

  struct addressed {
    entry entry;
    int owner;
  } * foreign;
  int64_t foreign_count, foreign_capacity;
  int64_t *counts; /* by rank: sent, received, and places in `sent` */
  entry *sent, *received;
  int64_t received_count;
};

static void free_entries(rham_entries *entries)
{
  free(entries->diagonal);
  free(entries->filled);
  rham_sparse_free(&entries->rows);
  free(entries->foreign);
  free(entries->counts);
  free(entries->sent);
  free(entries->received);
}

static rham_status keep(rham_entries *entries, entry own)
{
  if (entries->stage == SUM_DIAGONAL) {
    entries->diagonal[own.row] += own.value;
    return RHAM_OK;
  }
  const int64_t within = entries->filled[own.row]++;
  if (entries->stage == COUNT_ROWS) return RHAM_OK;
  const int64_t place = entries->rows.offsets[own.row] + within;
  RHAM_REQUIRE(entries->ctx, place < entries->rows.offsets[own.row + 1], "'%s' changed while it was being exported",
               entries->whole->name);
  entries->rows.indices[place] = own.column;
  entries->rows.values[place] = own.value;
  return RHAM_OK;
}

rham_status rham_entries_add(rham_entries *entries, int64_t row, int64_t column, double value)
{
  const rham_placement *at = &entries->placement;
  const int64_t i = at->row + (at->transposed ? column : row), j = at->column + (at->transposed ? row : column);
  if (entries->stage == SUM_DIAGONAL && i != j) return RHAM_OK;
  const rham_op *whole = entries->whole;
  RHAM_REQUIRE(entries->ctx, i >= 0 && i < whole->codomain->size && j >= 0 && j < whole->domain->size,
               "entry (%" PRId64 ", %" PRId64 ") lies outside '%s'", i, j, whole->name);
  if (i != entries->last_row) {
    entries->last_owner = rham_space_owner(whole->codomain, i, &entries->last_local);
    entries->last_row = i;
  }
  const entry placed = {entries->last_local, j, at->weight * value};
  if (entries->last_owner == entries->ctx->rank) return keep(entries, placed);
  if (entries->stage == STORE_ROWS) return RHAM_OK; /* it has been sent */
  RHAM_TRY(RHAM_GROW(entries->ctx, entries->foreign, entries->foreign_capacity, entries->foreign_count + 1));
  entries->foreign[entries->foreign_count++] = (struct addressed){placed, entries->last_owner};
  return RHAM_OK;
}

bool rham_entries_diagonal_only(const rham_entries *entries)
{
  return entries->stage == SUM_DIAGONAL && entries->placement.row == entries->placement.column;
}

rham_status rham_entries_add_part(rham_entries *entries, rham_op *part, rham_placement placement)
{
  const rham_placement outer = entries->placement;
  const rham_placement at = {outer.weight * placement.weight, outer.transposed != placement.transposed,
                             outer.row + (outer.transposed ? placement.column : placement.row),
                             outer.column + (outer.transposed ? placement.row : placement.column)};
  const int64_t rows = (at.transposed ? part->domain : part->codomain)->size;
  const int64_t columns = (at.transposed ? part->codomain : part->domain)->size;
  const bool off_diagonal = at.row != at.column && (at.row >= at.column + columns || at.column >= at.row + rows);
  if (entries->stage == SUM_DIAGONAL && off_diagonal) return RHAM_OK;
  if (!part->methods->entries)
    return RHAM_FAIL(entries->ctx, RHAM_ERR_UNSUPPORTED, "'%s' does not hold its entries, so it has no %s", part->name,
                     entries->stage == SUM_DIAGONAL ? "diagonal to give" : "CSR form");
  entries->placement = at;
  const rham_status status = part->methods->entries(part, entries);
  entries->placement = outer;
  return status;
}

static rham_status send_foreign(rham_entries *entries)
{
  rham_ctx *ctx = entries->ctx;
  RHAM_TRY(RHAM_ALLOC(ctx, entries->counts, 3 * (int64_t)ctx->size));
  RHAM_TRY(RHAM_ALLOC(ctx, entries->sent, entries->foreign_count));
  int64_t *counts = entries->counts, *received_counts = counts + ctx->size, *places = received_counts + ctx->size;
  for (int64_t e = 0; e < entries->foreign_count; e++) counts[entries->foreign[e].owner]++;
  for (int r = 1; r < ctx->size; r++) places[r] = places[r - 1] + counts[r - 1];
  for (int64_t e = 0; e < entries->foreign_count; e++)
    entries->sent[places[entries->foreign[e].owner]++] = entries->foreign[e].entry;
  free(entries->foreign);
  entries->foreign = NULL;
  void *received = NULL;
  RHAM_TRY(rham_comm_route(ctx, entries->sent, counts, sizeof(entry), &received, received_counts));
  free(entries->sent);
  entries->sent = NULL;
  entries->received = received;
  for (int r = 0; r < ctx->size; r++) entries->received_count += received_counts[r];
  return RHAM_OK;
}

static rham_status run_stage(rham_entries *entries, rham_op *op, stage next)
{
  entries->ctx = op->object.ctx;
  entries->whole = op;
  entries->stage = next;
  entries->placement = (rham_placement){.weight = 1};
  entries->last_row = -1;
  RHAM_TRY(rham_entries_add_part(entries, op, entries->placement));
  if (next != STORE_ROWS && entries->ctx->size > 1) RHAM_TRY(send_foreign(entries));
  for (int64_t e = 0; e < entries->received_count; e++) RHAM_TRY(keep(entries, entries->received[e]));
  return RHAM_OK;
}

static rham_status collect_diagonal(rham_ctx *ctx, rham_op *op, rham_entries *entries, rham_vec *diagonal)
{
  RHAM_REQUIRE_POINTER(ctx, op);
  RHAM_REQUIRE(ctx, rham_space_same(op->domain, op->codomain), "'%s' has no diagonal: it maps '%s' to '%s'", op->name,
               op->domain->name, op->codomain->name);
  RHAM_TRY(rham_vec_require(op->codomain, diagonal, "diagonal"));
  const int64_t size = op->codomain->local_size;
  RHAM_TRY(RHAM_ALLOC(ctx, entries->diagonal, size));
  RHAM_TRY(run_stage(entries, op, SUM_DIAGONAL));
  for (int64_t i = 0; i < size; i++)
    if (!isfinite(entries->diagonal[i]))
      return RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "entry %" PRId64 " of the diagonal of '%s' is not finite",
                       rham_space_natural(op->codomain, i), op->name);
  rham_upload(ctx, diagonal->array, entries->diagonal, size, sizeof(double));
  return RHAM_OK;
}

rham_status rham_op_diagonal(rham_op *op, rham_vec *diagonal)
{
  rham_ctx *ctx = op ? op->object.ctx : rham_ctx_of(diagonal);
  if (!ctx) return RHAM_ERR_ARGUMENT;
  rham_entries entries = {0};
  const rham_status status = collect_diagonal(ctx, op, &entries, diagonal);
  free_entries(&entries);
  return rham_agree(ctx, status);
}

static rham_status collect_rows(rham_ctx *ctx, rham_op *op, rham_entries *entries, rham_csr **out)
{
  const int64_t rows = op->codomain->local_size;
  RHAM_TRY(RHAM_ALLOC(ctx, entries->filled, rows));
  RHAM_TRY(run_stage(entries, op, COUNT_ROWS));
  int64_t total = 0;
  for (int64_t r = 0; r < rows; r++) total += entries->filled[r];
  RHAM_TRY(rham_sparse_init(ctx, rows, op->domain->size, total, &entries->rows));
  for (int64_t r = 0; r < rows; r++) {
    entries->rows.offsets[r + 1] = entries->rows.offsets[r] + entries->filled[r];
    entries->filled[r] = 0;
  }
  RHAM_TRY(run_stage(entries, op, STORE_ROWS));
  return rham_csr_adopt(ctx, &entries->rows, out);
}

rham_status rham_op_to_csr(rham_op *op, rham_csr **out)
{
  rham_ctx *ctx = rham_ctx_of(op);
  RHAM_START(ctx, out);
  rham_entries entries = {0};
  const rham_status status = collect_rows(ctx, op, &entries, out);
  free_entries(&entries);
  return rham_finish(ctx, status, out);
}
