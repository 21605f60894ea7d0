#include "equilibrium/angle.h"

#include "core/kernel.h"

enum { RAYS = 1024 }; /* the error falls as their fourth power */

/* w dl / d(angle), for w = 1, 1 / (R |grad psi|), 1 / |grad psi| and R / |grad psi|. */
static double density(rham_poloidal_angle kind, const rham_crossing *at)
{
  const double area = at->distance / fabs(at->slope);
  switch (kind) {
  case RHAM_EQUAL_ARC_LENGTH: return area * at->gradient;
  case RHAM_STRAIGHT_FIELD_LINE: return area / at->r;
  case RHAM_EQUAL_VOLUME: return area * at->r;
  default: return area;
  }
}

/* Where in [0, 1] the cubic from 0 to `whole`, with these slopes at its ends, reaches `part`. */
static double invert_cubic(double whole, double left, double right, double part)
{
  const double square = 3.0 * whole - 2.0 * left - right, cube = left + right - 2.0 * whole;
  double low = 0.0;
  for (int k = 1; k <= 45; k++) {
    const double t = low + ldexp(1.0, -k);
    if (t * (left + t * (square + t * cube)) <= part) low = t;
  }
  return low;
}

rham_status rham_geometric_angles(const rham_equilibrium *equilibrium, rham_poloidal_angle kind, double normalised_flux,
                                  int count, const double *shares, double *angles)
{
  const double spacing = 2.0 * RHAM_PI / RAYS;
  double g[RAYS], integral[RAYS + 1] = {0.0};
  rham_crossing at = {0};
  for (int i = 0; i < RAYS; i++) {
    RHAM_TRY(rham_cross_surface(equilibrium, i * spacing, normalised_flux, &at));
    g[i] = density(kind, &at);
  }
  for (int i = 0; i < RAYS; i++) {
    const double inner = g[i] + g[(i + 1) % RAYS], outer = g[rham_wrap(i - 1, RAYS)] + g[(i + 2) % RAYS];
    integral[i + 1] = integral[i] + (13.0 * inner - outer) / 24.0;
  }
  for (int j = 0, i = 0; j < count; j++) {
    const double part = shares[j] * integral[RAYS];
    while (i < RAYS - 1 && integral[i + 1] <= part) i++;
    angles[j] =
        spacing * (i + invert_cubic(integral[i + 1] - integral[i], g[i], g[(i + 1) % RAYS], part - integral[i]));
  }
  return RHAM_OK;
}
