/* From the numbers of a G-EQDSK file to a field. psi and F are trusted over the header, which writers fill carelessly.
 *
 * In the file's own phi, B = F grad phi + (s / k) grad phi x grad psi. The sign s and k, 1 or 2 pi, are part of its
 * COCOS number (Sauter and Medvedev's conventions), which a file seldom states. */
#include "equilibrium/geqdsk.h"

#define FLUX_MISMATCH 0.05 /* of psi on the axis against the header's value, as a share of the whole flux */
#define LARGEST_VALUE 1e30 /* in SI units; it keeps squares and products finite */

static rham_status check_sizes(rham_ctx *ctx, const rham_geqdsk *file)
{
  const rham_geqdsk_header *header = &file->header;
  const double extent = fabs(header->r_left) + fabs(header->z_middle) + header->width + header->height;
  if (!(fmin(header->width, header->height) > 1e-6 * extent && header->r_left + header->width > 0.0 &&
        extent < LARGEST_VALUE))
    return RHAM_FAIL(ctx, RHAM_ERR_FORMAT,
                     "line %d: the grid is %g wide and %g high from R = %g, round Z = %g, which "
                     "is no section of a torus",
                     file->header_line, header->width, header->height, header->r_left, header->z_middle);
  for (const double *value = file->f; value < file->q; value++) {
    const bool used = value < file->ff_prime || value >= file->psi;
    if (used && fabs(*value) > LARGEST_VALUE)
      return RHAM_FAIL(ctx, RHAM_ERR_FORMAT, "%s holds %g, beyond the limit of %g",
                       value >= file->psi       ? "psi"
                       : value < file->pressure ? "F"
                                                : "the pressure",
                       *value, LARGEST_VALUE);
  }
  return RHAM_OK;
}

/* Of a pair of header fluxes, in either order, the one nearer to psi at the starting point belongs to the axis. */
static bool locate_axis(rham_equilibrium *equilibrium, double r, double z, double psi_axis, double psi_boundary)
{
  rham_plasma_region *region = &equilibrium->view.region;
  rham_flux start;
  if (!rham_equilibrium_flux(equilibrium, r, z, &start)) return false;
  const bool swapped = fabs(start.psi - psi_boundary) < fabs(start.psi - psi_axis);
  const double inner = swapped ? psi_boundary : psi_axis, outer = swapped ? psi_axis : psi_boundary;
  *region = (rham_plasma_region){.axis_r = r, .axis_z = z, .psi_boundary = outer};
  return fabs(outer) < LARGEST_VALUE && rham_flux_grid_find_axis(equilibrium, outer > inner ? 1.0 : -1.0) &&
         fabs(region->psi_axis - inner) < FLUX_MISMATCH * fabs(outer - inner);
}

static rham_status find_plasma(rham_equilibrium *equilibrium, const rham_geqdsk *file)
{
  const rham_geqdsk_header *h = &file->header;
  const double *centre = file->boundary_centre;
  if (!locate_axis(equilibrium, h->axis_r, h->axis_z, h->psi_axis, h->psi_boundary) &&
      !locate_axis(equilibrium, centre[0], centre[1], h->psi_axis, h->psi_boundary) &&
      !locate_axis(equilibrium, h->axis_r_again, h->axis_z_again, h->psi_axis_again, h->psi_boundary_again))
    return RHAM_FAIL(equilibrium->object.ctx, RHAM_ERR_FORMAT,
                     "line %d: the header has a magnetic axis at R = %g, Z = %g and the fluxes %g and %g, but psi has "
                     "no such minimum or maximum",
                     file->header_line, h->axis_r, h->axis_z, h->psi_axis, h->psi_boundary);
  RHAM_TRY(rham_survey_plasma(equilibrium, fmax(fmin(h->width, h->height), 0.01 * fmax(h->width, h->height)) / 128.0));
  if (equilibrium->closed_flux >= 0.1) return RHAM_OK;
  return RHAM_FAIL(equilibrium->object.ctx, RHAM_ERR_FORMAT,
                   "psi has no closed surfaces round the axis at R = %g, Z = %g beyond a normalised flux of %.2g",
                   equilibrium->view.region.axis_r, equilibrium->view.region.axis_z,
                   fmax(equilibrium->closed_flux, 0.0));
}

/* Which of 1 and 2 pi a ratio is near; 0 if neither. */
static double nearest_factor(double ratio)
{
  const double factor = ratio > 2.5 ? 2.0 * RHAM_PI : 1.0;
  return ratio > factor / 1.5 && ratio < factor * 1.5 ? factor : 0.0;
}

/* k, from q at half the flux or else from the current; 0 if neither tells. *q is the file's value there. */
static rham_status flux_factor(const rham_equilibrium *equilibrium, const rham_geqdsk *file, double *k, double *q)
{
  const double outermost = fmin(equilibrium->closed_flux, 1.0);
  const int middle = (int)ceil(0.5 * outermost * (file->nr - 1));
  rham_flux_surface surface;
  *q = file->q[middle];
  RHAM_TRY(rham_equilibrium_surface(equilibrium, fmin(outermost, middle / (file->nr - 1.0)), &surface));
  *k = nearest_factor(fabs(*q) / surface.q);
  if (*k != 0.0) return RHAM_OK;
  RHAM_TRY(rham_equilibrium_surface(equilibrium, 0.98 * outermost, &surface));
  *k = nearest_factor(fabs(surface.current / (RHAM_MU0 * file->header.current)));
  return RHAM_OK;
}

static double sign_of(double x) { return (x > 0.0) - (x < 0.0); }
static double cocos_sign(int cocos) { return (cocos % 10 - 1) % 4 < 2 ? 1.0 : -1.0; }
static double cocos_factor(int cocos) { return cocos > 10 ? 2.0 * RHAM_PI : 1.0; }

/* Check a stated convention, or find the one with phi anticlockwise. The sign of q does not touch B, and many files
 * store its magnitude, so it contradicts nothing. */
static rham_status settle_cocos(const rham_equilibrium *equilibrium, const rham_geqdsk *file, int *cocos)
{
  rham_ctx *ctx = equilibrium->object.ctx;
  const double current = file->header.current;
  const double rise = equilibrium->view.region.psi_boundary - equilibrium->view.region.psi_axis;
  const double s = sign_of(current) * sign_of(rise); /* B_Z on the outboard side opposes the current */
  double k = 0.0, q = 0.0;
  RHAM_TRY(flux_factor(equilibrium, file, &k, &q));
  if (*cocos != 0 && s != 0.0 && s != cocos_sign(*cocos))
    return RHAM_FAIL(ctx, RHAM_ERR_FORMAT, "the file contradicts COCOS %d: its psi %s outwards with a %s current",
                     *cocos, rise > 0.0 ? "rises" : "falls", current > 0.0 ? "positive" : "negative");
  if (*cocos != 0 && k != 0.0 && k != cocos_factor(*cocos))
    return RHAM_FAIL(ctx, RHAM_ERR_FORMAT, "the file contradicts COCOS %d: its q or current shows that psi is %s",
                     *cocos, k == 1.0 ? "per radian (COCOS 1 to 8)" : "the whole flux (COCOS 11 to 18)");
  if (*cocos != 0) return RHAM_OK;
  if (s == 0.0)
    return RHAM_FAIL(ctx, RHAM_ERR_FORMAT,
                     "the current is 0, so the direction of the poloidal field is unknown: state the file's COCOS");
  if (k == 0.0)
    return RHAM_FAIL(ctx, RHAM_ERR_FORMAT,
                     "neither q nor the current fits psi, per radian or as the whole flux: check "
                     "that the units are SI, or state the file's COCOS");
  const bool theta_reversed = sign_of(q) * sign_of(current) * sign_of(file->f[0]) < 0.0;
  *cocos = (s > 0.0 ? (theta_reversed ? 5 : 1) : (theta_reversed ? 3 : 7)) + (k > 1.0 ? 10 : 0);
  return RHAM_OK;
}

static void apply_cocos(rham_equilibrium *equilibrium, int cocos)
{
  const rham_flux_grid *grid = &equilibrium->view.model.grid;
  const double phi = cocos % 2 ? 1.0 : -1.0, scale = -phi * cocos_sign(cocos) / cocos_factor(cocos);
  double *table = equilibrium->splines.host;
  for (int64_t i = 0; table + i < grid->pressure; i++) table[i] *= table + i < grid->f ? scale : phi;
  equilibrium->view.region.psi_axis *= scale;
  equilibrium->view.region.psi_boundary *= scale;
  equilibrium->psi_scale = scale;
  equilibrium->cocos = cocos;
}

rham_status rham_geqdsk_interpret(rham_ctx *ctx, const rham_geqdsk *file, int cocos, rham_equilibrium **out)
{
  const rham_geqdsk_header *header = &file->header;
  RHAM_TRY(check_sizes(ctx, file));
  RHAM_TRY(rham_equilibrium_new(ctx, RHAM_FLUX_GRID, "geqdsk", out));
  (*out)->view.model.grid = (rham_flux_grid){.nr = file->nr,
                                             .nz = file->nz,
                                             .r_low = header->r_left,
                                             .z_low = header->z_middle - 0.5 * header->height,
                                             .r_step = header->width / (file->nr - 1),
                                             .z_step = header->height / (file->nz - 1)};
  RHAM_TRY(rham_flux_grid_fit(*out, file->psi, file->f, file->pressure));
  RHAM_TRY(find_plasma(*out, file));
  RHAM_TRY(settle_cocos(*out, file, &cocos));
  apply_cocos(*out, cocos);
  return RHAM_OK;
}
