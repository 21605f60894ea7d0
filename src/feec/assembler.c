#include "feec/assembler.h"

/* The cell of a point whose number may run past the ends of a periodic direction. */
static int cell_of(const rham_axis *axis, const rham_spline *spline, int point)
{
  const int wrapped = rham_wrap(point, axis->size);
  return axis->cell[wrapped] + (point - wrapped) / axis->size * spline->cells;
}

/* The points at which the N functions first to end - 1 are alive; those of the D functions are among them. */
static rham_run points_under(const rham_axis *axis, const rham_spline *spline, int first, int end)
{
  const int turns = spline->periodic ? (spline->degree + spline->cells - 1) / spline->cells : 0;
  rham_run run = {0, 0};
  for (int point = -turns * axis->size; point < axis->size; point++) {
    const int alive = rham_first_alive(spline, cell_of(axis, spline, point));
    if (alive < end && alive + spline->degree >= first) rham_run_include(&run, point);
  }
  return run;
}

static rham_run points_under_rows(const rham_points *points, int d)
{
  const int64_t *cut = points->grid->index_cuts[d][RHAM_N] + points->grid->coordinate[d];
  return points_under(&points->axis[d], points->grid->spline[d], (int)cut[0], (int)cut[1]);
}

rham_status rham_assembler_init(rham_points *points, rham_assembler *assembler)
{
  *assembler = (rham_assembler){.points = rham_retain(points)};
  rham_target target = {.offset = 0};
  rham_source source = {.segment = 0};
  for (int d = 0; d < 3; d++) {
    const rham_spline *spline = points->grid->spline[d];
    const int size = source.high[d] = points->axis[d].size;
    assembler->whole[d] = spline->periodic && spline->cells <= spline->degree + 1;
    rham_run run = {points->axis[d].start, 1};
    if (d < 2 || !points->flat) run = assembler->whole[d] ? (rham_run){0, size} : points_under_rows(points, d);
    target.box.start[d] = run.first;
    target.box.count[d] = run.count;
    target.period[d] = spline->periodic ? size : 0;
  }
  assembler->window = target.box;
  rham_space *space = NULL;
  rham_requests requests = {0};
  rham_status status = rham_points_build_space(points, 1, &space);
  if (status == RHAM_OK) status = rham_halo_copies(points->object.ctx, &target, &source, &requests);
  status = rham_requests_finish(status, space, &requests, &assembler->halo);
  rham_space_release(&space);
  return status;
}

void rham_assembler_free(rham_assembler *assembler)
{
  if (!assembler->points) return;
  for (int n = 0; n < 4 * 36; n++)
    rham_band_free(assembler->points->object.ctx, &assembler->pairs[n / 36][n / 18 % 2][n / 9 % 2][n / 3 % 3][n % 3]);
  rham_drop(&assembler->halo);
  rham_points_release(&assembler->points);
}

static rham_basis basis_of(const rham_space *space, rham_atom atom, int d)
{
  return rham_tensor_of(space)->basis[atom.component][d];
}

static rham_band *band_of(rham_assembler *assembler, const rham_stencil *matrix, rham_atom test, rham_atom trial, int d)
{
  const bool halved = d == 0 && matrix->layout == RHAM_LAYOUT_HALF && test.component == trial.component;
  return &assembler->pairs[halved ? 3 : d][basis_of(matrix->rows, test, d)][basis_of(matrix->columns, trial, d)]
                          [test.order[d]][trial.order[d]];
}

/* Gets the place of a (row, diagonal) in the order in which the matrix stores them, a point's place in the window,
 * and the quadrature weight times the two functions there. */
typedef void product_visitor(int row, int column, double product, void *user);

typedef struct {
  const rham_points *points;
  const rham_stencil *matrix;
  rham_atom test, trial;
} pairing;

static void pair_functions(const pairing *p, int d, bool whole, product_visitor *visit, void *user)
{
  const rham_stencil *matrix = p->matrix;
  const rham_axis *axis = &p->points->axis[d];
  const rham_spline *spline = p->points->grid->spline[d];
  const rham_stencil_block *block = &matrix->block[p->test.component][p->trial.component];
  const rham_basis row_basis = basis_of(matrix->rows, p->test, d),
                   column_basis = basis_of(matrix->columns, p->trial, d);
  const int start = matrix->owned.box[p->test.component].start[d],
            count = matrix->owned.box[p->test.component].count[d];
  const rham_run under = points_under_rows(p->points, d);
  for (int point = under.first; point < under.first + under.count; point++) {
    const int q = rham_wrap(point, axis->size), first = rham_first_alive(spline, cell_of(axis, spline, point));
    double left[RHAM_MAX_DEGREE + 1], right[RHAM_MAX_DEGREE + 1];
    rham_spline_values(spline, row_basis, p->test.order[d], axis->cell[q], axis->eta[q], left);
    rham_spline_values(spline, column_basis, p->trial.order[d], axis->cell[q], axis->eta[q], right);
    for (int a = 0; a < rham_spline_order(spline, row_basis); a++)
      for (int b = 0, i = first + a - start; i >= 0 && i < count && b < rham_spline_order(spline, column_basis); b++) {
        const int k = rham_stencil_diagonal(matrix, block, d, b - a);
        const int row = d == matrix->along && d > 0 ? k * count + i : i * block->width[d] + k;
        if (k >= 0) visit(row, whole ? q : point - under.first, axis->weights[q] * left[a] * right[b], user);
      }
  }
}

static void stretch_run(int row, int column, double product, void *band)
{
  (void)product, rham_run_include(rham_band_run(band, row), column);
}
static void add_to_band(int row, int column, double product, void *band)
{
  *rham_band_entry(band, row, column) += product;
}
static void add_to_line(int row, int column, double product, void *line)
{
  (void)column, ((double *)line)[row] += product;
}

void rham_assemble_line(const rham_points *points, const rham_stencil *matrix, rham_atom test, rham_atom trial,
                        double *line)
{
  pair_functions(&(pairing){points, matrix, test, trial}, 2, false, add_to_line, line);
}

static rham_status build_band(const rham_assembler *assembler, const pairing *p, int d, rham_band *band)
{
  rham_ctx *ctx = p->points->object.ctx;
  if (d == 2 && p->points->flat) return rham_band_init_one(ctx, band);
  const int width = p->matrix->block[p->test.component][p->trial.component].width[d];
  RHAM_TRY(rham_band_init(ctx, p->matrix->owned.box[p->test.component].count[d] * width, assembler->window.count[d], 0,
                          band));
  pair_functions(p, d, assembler->whole[d], stretch_run, band);
  RHAM_TRY(rham_band_fit_runs(ctx, band));
  pair_functions(p, d, assembler->whole[d], add_to_band, band);
  return RHAM_OK;
}

/* On the CPU one row of direction 1's band at a time keeps a thread's arrays in its cache. */
static int rows_at_once(const rham_ctx *ctx, const rham_stencil_block *block)
{
  return rham_on_device(ctx) ? block->width[0] : 1;
}

/* The sizes after each of the three sweeps; returns their sum. */
static int64_t stage_sizes(rham_band *const band[3], int rows, int64_t size[3])
{
  size[0] = rham_staggered((int64_t)rows * band[1]->columns * band[2]->columns);
  size[1] = rham_staggered((int64_t)rows * band[1]->rows * band[2]->columns);
  size[2] = rham_staggered((int64_t)rows * band[1]->rows * band[2]->rows);
  return size[0] + size[1] + size[2];
}

static int threads_of(const rham_ctx *ctx) { return rham_on_device(ctx) ? 1 : ctx->threads; }

rham_status rham_assembler_prepare(rham_assembler *assembler, const rham_stencil *matrix, rham_atom test,
                                   rham_atom trial)
{
  rham_ctx *ctx = assembler->points->object.ctx;
  const rham_stencil_block *block = &matrix->block[test.component][trial.component];
  rham_band *band[3];
  for (int d = 0; d < 3; d++) {
    band[d] = band_of(assembler, matrix, test, trial, d);
    if (band[d]->rows == 0)
      RHAM_TRY(build_band(assembler, &(pairing){assembler->points, matrix, test, trial}, d, band[d]));
  }
  int64_t size[3];
  const int64_t work = rham_aligned(rham_box_size(&assembler->window)) +
                       threads_of(ctx) * stage_sizes(band, rows_at_once(ctx, block), size);
  assembler->work = RHAM_MAX(assembler->work, work);
  return RHAM_OK;
}

void rham_assemble(rham_assembler *assembler, const rham_stencil *matrix, rham_atom test, rham_atom trial,
                   const double *weight, bool add, double *values, double *work)
{
  rham_ctx *ctx = assembler->points->object.ctx;
  const rham_stencil_block *block = &matrix->block[test.component][trial.component];
  rham_band *band[3];
  for (int d = 0; d < 3; d++) band[d] = band_of(assembler, matrix, test, trial, d);
  rham_gather(assembler->halo, weight, work);

  const int rows = rows_at_once(ctx, block), threads = threads_of(ctx);
  const int64_t pencils = matrix->along == 2 ? matrix->owned.box[test.component].count[1] : 1;
  const int64_t run = (int64_t)band[1]->rows * band[2]->rows / pencils;
  int64_t size[3];
  const int64_t share = stage_sizes(band, rows, size);
  RHAM_PARALLEL_FOR(threads, block->size)
  for (int row = 0; row < band[0]->rows; row += rows) {
    if (add && rows == 1 && rham_band_run(band[0], row)->count == 0) continue;
    double *planes = work + rham_aligned(rham_box_size(&assembler->window)) + rham_thread() * share;
    double *lines = planes + size[0], *entries = lines + size[1];
    rham_sweep_rows(ctx, band[0], row, rows, 1, (int64_t)band[1]->columns * band[2]->columns, work, planes, false, 1);
    rham_sweep_rows(ctx, band[1], 0, band[1]->rows, rows, band[2]->columns, planes, lines, false, 1);
    rham_sweep_rows(ctx, band[2], 0, band[2]->rows, (int64_t)rows * band[1]->rows, 1, lines, entries, false, 1);
    for (int k = row % block->width[0], n = 0; n < rows; n++, k++) {
      const int64_t skipped = k == 0 ? block->skipped : 0;
      double *to =
          values + block->offset + row / block->width[0] * block->row_stride[0] + k * block->diagonal_stride[0];
      rham_strided_copy(ctx, &(rham_strided_copy_args){.from = entries + n * pencils * run + skipped,
                                                       .to = to + skipped - block->skipped,
                                                       .count = {1, pencils, run - skipped},
                                                       .from_stride = {0, run},
                                                       .to_stride = {0, block->row_stride[1]},
                                                       .add = add});
    }
  }
}
