/* Fitting the splines of a tabulated equilibrium, and finding its magnetic axis. */
#include "core/kernel.h"
#include "core/lapack.h"
#include "equilibrium/equilibrium.h"

enum { BAND = 6, BAND_ROWS = 3 * BAND + 1, PAD = RHAM_QUINTIC_EXTRA / 2 };

static void set_row(double *band, int row, int first_column, const double *entries, int count)
{
  for (int k = 0; k < count; k++) band[(first_column + k) * BAND_ROWS + 2 * BAND + row - first_column - k] = entries[k];
}

/* Each of the lines holds two zeros, the values at the points and two zeros, and gets their spline's coefficients. The
 * zeros are the jumps of the fifth derivative at the first and last two inner points ("not a knot"), so a polynomial
 * of degree 5 is kept exactly. */
static rham_status interpolate(rham_ctx *ctx, int points, int lines, double *values)
{
  static const double at_knot[5] = {1.0 / 120, 26.0 / 120, 66.0 / 120, 26.0 / 120, 1.0 / 120};
  static const double jump[7] = {1, -6, 15, -20, 15, -6, 1};
  const int n = points + RHAM_QUINTIC_EXTRA, width = BAND, rows = BAND_ROWS;
  double *band = NULL;
  int *pivots = NULL, info = 0;
  rham_status status = RHAM_ALLOC(ctx, band, (int64_t)rows * n);
  if (status == RHAM_OK) status = RHAM_ALLOC(ctx, pivots, n);
  if (status == RHAM_OK) {
    for (int i = 0; i < points; i++) set_row(band, PAD + i, i, at_knot, 5);
    for (int i = 0; i < PAD; i++) set_row(band, i, i, jump, 7), set_row(band, n - 1 - i, n - 7 - i, jump, 7);
    dgbtrf_(&n, &n, &width, &width, band, &rows, pivots, &info);
    if (info == 0) dgbtrs_("N", &n, &width, &width, &lines, band, &rows, pivots, values, &n, &info, 1);
    if (info != 0) status = RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL, "no quintic spline runs through %d points", points);
  }
  free(band);
  free(pivots);
  return status;
}

void rham_flux_grid_attach(rham_flux_grid *grid, const double *splines)
{
  const int64_t width = grid->nr + RHAM_QUINTIC_EXTRA;
  grid->psi = splines;
  grid->f = grid->psi + width * (grid->nz + RHAM_QUINTIC_EXTRA);
  grid->pressure = grid->f + width;
}

/* Rows of the table get psi fitted along Z alone. */
static rham_status fit_columns(rham_ctx *ctx, int nr, int nz, const double *psi, double *table)
{
  const int64_t width = nr + RHAM_QUINTIC_EXTRA, height = nz + RHAM_QUINTIC_EXTRA;
  double *columns = NULL;
  RHAM_TRY(RHAM_ALLOC(ctx, columns, nr * height));
  for (int64_t j = 0; j < nz; j++)
    for (int64_t i = 0; i < nr; i++) columns[i * height + PAD + j] = psi[j * nr + i];
  const rham_status status = interpolate(ctx, nz, nr, columns);
  for (int64_t j = 0; j < height; j++)
    for (int64_t i = 0; i < nr; i++) table[j * width + PAD + i] = columns[i * height + j];
  free(columns);
  return status;
}

rham_status rham_flux_grid_fit(rham_equilibrium *equilibrium, const double *psi, const double *f,
                               const double *pressure)
{
  rham_ctx *ctx = equilibrium->object.ctx;
  rham_flux_grid *grid = &equilibrium->view.model.grid;
  const int width = grid->nr + RHAM_QUINTIC_EXTRA, height = grid->nz + RHAM_QUINTIC_EXTRA;
  double *table = NULL;
  RHAM_TRY(RHAM_TABLE(ctx, &equilibrium->splines, table, (int64_t)width * (height + 2)));
  rham_flux_grid_attach(grid, table);
  RHAM_TRY(fit_columns(ctx, grid->nr, grid->nz, psi, table));
  memcpy(table + (grid->f - table) + PAD, f, (size_t)grid->nr * sizeof *f);
  memcpy(table + (grid->pressure - table) + PAD, pressure, (size_t)grid->nr * sizeof *pressure);
  return interpolate(ctx, grid->nr, height + 2, table);
}

/* Newton's step where sign * psi is convex, else straight downhill; in cells, and at most one long, since second
 * derivatives on a fine grid are noisy. Returns whether it is Newton's. */
static bool downhill(const rham_flux_grid *grid, const rham_flux *d, double sign, double step[2])
{
  const double determinant = d->rr * d->zz - d->rz * d->rz;
  const bool convex = determinant > 0.0 && sign * d->rr > 0.0;
  step[0] = convex ? (d->rz * d->z - d->zz * d->r) / (determinant * grid->r_step) : -sign * d->r * grid->r_step;
  step[1] = convex ? (d->rz * d->r - d->rr * d->z) / (determinant * grid->z_step) : -sign * d->z * grid->z_step;
  const double length = hypot(step[0], step[1]);
  if (length > 1.0 || !convex) step[0] /= length, step[1] /= length;
  return convex;
}

bool rham_flux_grid_find_axis(rham_equilibrium *equilibrium, double sign)
{
  const rham_flux_grid *grid = &equilibrium->view.model.grid;
  rham_plasma_region *region = &equilibrium->view.region;
  rham_flux here, there;
  if (!rham_equilibrium_flux(equilibrium, region->axis_r, region->axis_z, &here)) return false;
  for (int iteration = 0; iteration < 100 + grid->nr + grid->nz; iteration++) {
    double step[2], r, z;
    const bool newton = downhill(grid, &here, sign, step);
    const double length = hypot(step[0], step[1]);
    for (int halvings = 0;; halvings++) {
      r = region->axis_r + ldexp(step[0], -halvings) * grid->r_step;
      z = region->axis_z + ldexp(step[1], -halvings) * grid->z_step;
      if (halvings > 20 || !rham_equilibrium_flux(equilibrium, r, z, &there)) return false;
      /* Close to the minimum rounding hides the fall. */
      if (sign * there.psi < sign * here.psi || (newton && length < 1e-2)) break;
    }
    here = there;
    region->axis_r = r, region->axis_z = z, region->psi_axis = here.psi;
    if (newton && length < 1e-6) return true;
  }
  return false;
}
