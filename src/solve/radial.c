#include "solve/radial.h"

#include "stencil/line_solver.h"

static int64_t padded_modes(const rham_radial *radial)
{
  const int64_t tile = radial->shape.tile;
  return tile > 0 ? (radial->shape.modes + tile - 1) / tile * tile : 0;
}

/* From the outside in, so that the pole comes last; -1 for a wall. */
static int row_of_ring(const rham_radial *radial, const rham_spline *spline, int ring)
{
  const int n = spline->dim[RHAM_N];
  if (spline->periodic) return rham_folded(ring, n);
  if ((ring == 0 && radial->wall[0]) || (ring == n - 1 && radial->wall[1])) return -1;
  return n - 1 - radial->wall[1] - ring;
}

static double *band_entry(const rham_radial *radial, int term, int64_t row, int64_t d)
{
  return radial->bands + (term * radial->shape.rows + row) * (radial->shape.width + 1) + d;
}

static rham_status order_rows(rham_ctx *ctx, const rham_average *average, rham_radial *radial)
{
  const rham_spline *spline = average->spline;
  const int n = spline->dim[RHAM_N];
  int32_t *ring;
  RHAM_TRY(RHAM_TABLE(ctx, &radial->ring, ring, radial->shape.eliminated + 1));
  RHAM_TRY(RHAM_ALLOC(ctx, radial->bands, 3 * radial->shape.rows * (radial->shape.width + 1)));
  for (int i = 0; i < n; i++) {
    const int row = row_of_ring(radial, spline, i);
    if (row < 0) continue;
    if (i >= radial->dropped) ring[row] = i - radial->dropped;
    for (int d = 0; d <= spline->degree && (spline->periodic || i + d < n); d++) {
      const int other = row_of_ring(radial, spline, (i + d) % n);
      if (other < 0) continue;
      const double copies = d > 0 && other == row ? 2 : 1; /* both mirror images wrap onto the diagonal */
      for (int term = 0; term < 3; term++)
        *band_entry(radial, term, RHAM_MAX(row, other), abs(row - other)) +=
            copies * rham_average_row(average, term, i)[d];
    }
  }
  return RHAM_OK;
}

static rham_status factor(rham_ctx *ctx, const rham_average *average, const rham_modes modes[2],
                          const rham_lines *lines, rham_radial *radial)
{
  const int64_t padded = padded_modes(radial);
  RHAM_TRY(RHAM_ALLOC(ctx, radial->lambda, 2 * padded));
  for (int64_t mode = 0; mode < radial->shape.modes; mode++) {
    const int64_t index[2] = {lines->start[1] + mode / lines->count[2], lines->start[2] + mode % lines->count[2]};
    for (int d = 0; d < 2; d++)
      if (average->gradient[d + 1] > 0) radial->lambda[d * padded + mode] = modes[d].eigenvalues[index[d]];
  }
  rham_radial_factor_args args = {
      radial->shape, radial->bands, {radial->lambda, radial->lambda + padded}, radial->floating, NULL};
  RHAM_TRY(RHAM_TABLE(ctx, &radial->factors, args.factors, padded * radial->shape.rows * (radial->shape.width + 1)));
  RHAM_HOT_CALL(ctx, rham_radial_factor_all)(&args, ctx->threads);
  return RHAM_OK;
}

rham_status rham_radial_init(rham_ctx *ctx, const rham_average *average, const rham_modes modes[2],
                             const rham_lines *lines, int dropped, const bool wall[2], rham_radial *radial)
{
  const rham_spline *spline = average->spline;
  const int rows = spline->dim[RHAM_N] - wall[0] - wall[1], reach = spline->degree * (spline->periodic ? 2 : 1);
  *radial = (rham_radial){
      .shape = {rows, rows - dropped, RHAM_MIN(reach, RHAM_MAX(rows - 1, 0)), lines->count[1] * lines->count[2], 0},
      .dropped = dropped,
      .wall = {wall[0], wall[1]},
      .floating = !wall[0] && !wall[1] && average->values == 0,
      .kept = lines->count[0]};
  radial->shape.tile = RHAM_MIN(radial->shape.modes, RHAM_RADIAL_TILE);
  RHAM_TRY(order_rows(ctx, average, radial));
  return factor(ctx, average, modes, lines, radial);
}

void rham_radial_free(rham_ctx *ctx, rham_radial *radial)
{
  free(radial->bands);
  free(radial->lambda);
  rham_buffer_free(ctx, &radial->ring);
  rham_buffer_free(ctx, &radial->factors);
}

static void sweep(rham_ctx *ctx, const rham_radial *radial, bool up, const double *in, double *out, double *pole)
{
  if (radial->shape.modes == 0 || radial->shape.rows == 0) return;
  const rham_radial_args args = {
      radial->shape, rham_table_read(ctx, &radial->factors), rham_table_read(ctx, &radial->ring), in, out, pole};
  if (!args.factors || !args.ring) return;
  if (!rham_on_device(ctx)) RHAM_HOT_CALL(ctx, rham_radial_sweep_all)(&args, up, ctx->threads);
  else if (up) RHAM_CUDA_ONLY(rham_radial_up_cuda(ctx, &args, args.shape.modes));
  else RHAM_CUDA_ONLY(rham_radial_down_cuda(ctx, &args, args.shape.modes));
}

void rham_radial_down(rham_ctx *ctx, const rham_radial *radial, const double *in, double *out, double *pole)
{
  const int64_t modes = radial->shape.modes;
  if (radial->wall[0]) rham_zero(ctx, out, modes);
  if (radial->wall[1]) rham_zero(ctx, out + (radial->kept - 1) * modes, modes);
  sweep(ctx, radial, false, in, out, pole);
}

void rham_radial_up(rham_ctx *ctx, const rham_radial *radial, double *pole, double *out)
{
  sweep(ctx, radial, true, NULL, out, pole);
}

double rham_radial_schur(const rham_radial *radial, int64_t mode, int ring_a, int ring_b)
{
  const int64_t row = radial->shape.rows - 1 - RHAM_MIN(ring_a, ring_b);
  return ((const double *)radial->factors.host)[rham_radial_place(&radial->shape, mode, row, abs(ring_a - ring_b))];
}

double rham_radial_diagonal(const rham_radial *radial, int64_t mode, int ring)
{
  const int64_t row = radial->shape.rows - 1 - ring;
  return *band_entry(radial, 0, row, 0) + radial->lambda[mode] * *band_entry(radial, 1, row, 0) +
         radial->lambda[padded_modes(radial) + mode] * *band_entry(radial, 2, row, 0);
}
