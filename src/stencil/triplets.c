#include "stencil/triplets.h"

#include "core/memory.h"

void rham_triplets_add(rham_triplets *triplets, int64_t row, int64_t column, double value)
{
  if (value == 0 || triplets->status != RHAM_OK) return;
  triplets->status = RHAM_GROW(triplets->ctx, triplets->items, triplets->capacity, triplets->count + 1);
  if (triplets->status == RHAM_OK) triplets->items[triplets->count++] = (rham_triplet){row, column, value};
}

/* A counting sort; offsets[rows + 2] is zeroed. */
static void sort_by_row(const rham_triplets *triplets, int64_t rows, int64_t *offsets, int64_t *indices, double *values)
{
  for (int64_t i = 0; i < triplets->count; i++) offsets[triplets->items[i].row + 2]++;
  for (int64_t row = 0; row < rows; row++) offsets[row + 2] += offsets[row + 1];
  for (int64_t i = 0; i < triplets->count; i++) {
    const int64_t place = offsets[triplets->items[i].row + 1]++;
    indices[place] = triplets->items[i].column;
    values[place] = triplets->items[i].value;
  }
}

rham_status rham_triplets_finish(rham_triplets *triplets, int64_t rows, int64_t columns, rham_csr **out)
{
  rham_ctx *ctx = triplets->ctx;
  int64_t *offsets = NULL, *indices = NULL;
  double *values = NULL;
  rham_status status = triplets->status;
  if (status == RHAM_OK) status = RHAM_ALLOC(ctx, offsets, rows + 2);
  if (status == RHAM_OK) status = RHAM_ALLOC(ctx, indices, triplets->count);
  if (status == RHAM_OK) status = RHAM_ALLOC(ctx, values, triplets->count);
  if (status == RHAM_OK) {
    sort_by_row(triplets, rows, offsets, indices, values);
    status = rham_csr_create(ctx, &(rham_csr_data){rows, columns, offsets, indices, values}, out);
  }
  free(offsets);
  free(indices);
  free(values);
  free(triplets->items);
  *triplets = (rham_triplets){.ctx = ctx};
  return status;
}
