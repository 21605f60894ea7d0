/* Kronecker products of 1D matrices: a halo as wide as the factors need, then three sweeps a component. */
#include "core/kernel.h"
#include "linalg/operator.h"
#include "stencil/band.h"
#include "stencil/halo.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
  rham_op op;
  rham_patch owned, reach;
  rham_band band[2][3][3]; /* [transposed][component][direction] */
  rham_exchange *halo;
} kronecker_op;

static void sweep_components(const kronecker_op *self, bool transposed, const double *in, double *out)
{
  rham_ctx *ctx = self->op.object.ctx;
  const rham_patch *from = transposed ? &self->owned : &self->reach, *to = transposed ? &self->reach : &self->owned;
  for (int c = 0; c < from->components; c++) {
    const rham_band *band = self->band[transposed][c];
    rham_sweep3(ctx, (const rham_band *[3]){band, band + 1, band + 2}, in + from->offset[c], out + to->offset[c], false,
                ctx->scratch + rham_aligned(self->reach.size));
  }
}

static void apply(rham_op *op, const double *x, double *y)
{
  kronecker_op *self = (kronecker_op *)op;
  rham_gather(self->halo, x, op->object.ctx->scratch);
  sweep_components(self, false, op->object.ctx->scratch, y);
}

static void apply_transposed(rham_op *op, const double *x, double *y)
{
  kronecker_op *self = (kronecker_op *)op;
  sweep_components(self, true, x, op->object.ctx->scratch);
  rham_zero(op->object.ctx, y, op->domain->local_size);
  rham_scatter_to(self->halo, op->object.ctx->scratch, y, RHAM_SCATTER_ADD);
}

static rham_status list_row(const kronecker_op *self, int c, const int row[3], rham_entries *entries)
{
  const rham_segment *columns = &self->op.domain->segments[c];
  const int64_t natural = rham_segment_natural(&self->op.codomain->segments[c], row[0], row[1], row[2]);
  const double *values[3];
  rham_box runs;
  for (int d = 0; d < 3; d++) {
    const rham_band *band = &self->band[0][c][d];
    const int local = row[d] - self->owned.box[c].start[d];
    runs.start[d] = self->reach.box[c].start[d] + rham_band_run(band, local)->first;
    runs.count[d] = rham_band_run(band, local)->count;
    values[d] = rham_band_row(band, local);
  }
  for (int64_t n = 0; n < rham_box_size(&runs); n++) {
    int j[3];
    double value = 1;
    rham_box_index(&runs, n, j);
    for (int d = 0; d < 3; d++) {
      value *= values[d][j[d] - runs.start[d]];
      j[d] = rham_wrap(j[d], (int)columns->size[d]);
    }
    if (value != 0)
      RHAM_TRY(rham_entries_add(entries, natural, rham_segment_natural(columns, j[0], j[1], j[2]), value));
  }
  return RHAM_OK;
}

static rham_status list_entries(rham_op *op, rham_entries *entries)
{
  const kronecker_op *self = (kronecker_op *)op;
  for (int c = 0; c < self->owned.components; c++)
    for (int64_t n = 0; n < rham_box_size(&self->owned.box[c]); n++) {
      int row[3];
      rham_box_index(&self->owned.box[c], n, row);
      RHAM_TRY(list_row(self, c, row, entries));
    }
  return RHAM_OK;
}

static void destroy(rham_op *op)
{
  kronecker_op *self = (kronecker_op *)op;
  for (int n = 0; n < 18; n++) rham_band_free(op->object.ctx, &self->band[n / 9][n / 3 % 3][n % 3]);
  rham_drop(&self->halo);
}

static const rham_op_methods methods = {apply, apply_transposed, list_entries, destroy};

/* In a periodic direction, the image of a column that is nearest the row's own place, so that halos stay thin. */
static int unwrapped(const rham_csr_data *factor, bool periodic, int row, int64_t entry)
{
  const int column = (int)factor->indices[entry], period = (int)factor->columns;
  const int from = (int)(row * factor->columns / factor->rows) - period / 2;
  return periodic ? from + rham_wrap(column - from, period) : column;
}

/* Sets the band of this rank's rows, and in *reach the columns that they need. */
static rham_status band_of(rham_ctx *ctx, const rham_csr_data *factor, bool periodic, rham_run rows, rham_run *reach,
                           rham_band *band)
{
  RHAM_TRY(rham_band_init(ctx, rows.count, 0, 0, band));
  for (int r = 0; r < rows.count; r++)
    for (int64_t e = factor->offsets[rows.first + r]; e < factor->offsets[rows.first + r + 1]; e++) {
      const int column = unwrapped(factor, periodic, rows.first + r, e);
      rham_run_include(rham_band_run(band, r), column);
      rham_run_include(reach, column);
    }
  band->columns = reach->count;
  RHAM_TRY(rham_band_fit_runs(ctx, band));
  for (int r = 0; r < rows.count; r++) {
    if (rham_band_run(band, r)->count > 0) rham_band_run(band, r)->first -= reach->first;
    for (int64_t e = factor->offsets[rows.first + r]; e < factor->offsets[rows.first + r + 1]; e++)
      *rham_band_entry(band, r, unwrapped(factor, periodic, rows.first + r, e) - reach->first) = factor->values[e];
  }
  return RHAM_OK;
}

static rham_status set_factor(kronecker_op *self, int c, int d, const rham_csr *csr, rham_box *box)
{
  rham_ctx *ctx = self->op.object.ctx;
  const int64_t rows = self->op.codomain->segments[c].size[d], columns = self->op.domain->segments[c].size[d];
  RHAM_REQUIRE(ctx, csr, "factors[%d] is NULL", 3 * c + d);
  const rham_csr_data factor = rham_csr_get(csr);
  RHAM_REQUIRE(ctx, factor.rows == rows && factor.columns == columns,
               "factors[%d] is %" PRId64 " x %" PRId64 ", but the spaces need %" PRId64 " x %" PRId64, 3 * c + d,
               factor.rows, factor.columns, rows, columns);
  const rham_run owned = {self->owned.box[c].start[d], self->owned.box[c].count[d]};
  rham_run reach = {0, 0};
  RHAM_TRY(band_of(ctx, &factor, rham_tensor_of(self->op.domain)->grid->spline[d]->periodic, owned, &reach,
                   &self->band[0][c][d]));
  box->start[d] = reach.first;
  box->count[d] = reach.count;
  return rham_band_transpose(ctx, &self->band[0][c][d], &self->band[1][c][d]);
}

static rham_status build(rham_ctx *ctx, rham_space *domain, rham_space *codomain, rham_csr *const *factors,
                         rham_op **out)
{
  RHAM_REQUIRE_POINTER(ctx, domain);
  RHAM_REQUIRE_POINTER(ctx, codomain);
  RHAM_TRY(rham_tensor_require(ctx, domain, "domain"));
  RHAM_TRY(rham_tensor_require(ctx, codomain, "codomain"));
  RHAM_REQUIRE_POINTER(ctx, factors);
  const int components = domain->segment_count;
  RHAM_REQUIRE(ctx, codomain->segment_count == components, "'%s' and '%s' differ in their number of components",
               domain->name, codomain->name);
  RHAM_TRY(rham_op_new(sizeof(kronecker_op), &methods, "Kronecker product", domain, codomain, out));
  kronecker_op *self = (kronecker_op *)*out;
  self->owned = rham_patch_owned(codomain);
  rham_box reach[3];
  int64_t work = 0;
  for (int c = 0; c < components; c++) {
    for (int d = 0; d < 3; d++) RHAM_TRY(set_factor(self, c, d, factors[3 * c + d], &reach[c]));
    for (int transposed = 0; transposed < 2; transposed++) {
      const rham_band *band = self->band[transposed][c];
      const int64_t needed = rham_sweep3_work((const rham_band *[3]){band, band + 1, band + 2});
      work = RHAM_MAX(work, needed);
    }
  }
  self->reach = rham_patch_of_boxes(components, reach);
  RHAM_TRY(rham_scratch_reserve(ctx, rham_aligned(self->reach.size) + work));
  return rham_halo_create(domain, &self->reach, NULL, &self->halo);
}

rham_status rham_kronecker_create(rham_space *domain, rham_space *codomain, rham_csr *const *factors, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(domain ? domain : codomain);
  RHAM_START(ctx, out);
  return rham_finish(ctx, build(ctx, domain, codomain, factors, out), out);
}
