/* ShafranovSqrtCylinder: (rx (eta1 cos theta + delta (1 - sqrt eta1)), ry eta1 sin theta, Lz eta3), theta = 2 pi eta2.
 * DF is infinite on the pole. For every delta but 0 a sliver with eta1 < delta^2 / 4 is folded over; that is let
 * pass up to |delta| = 1 / 2. */
#ifndef RHAM_KERNEL_MAPPINGS_SHAFRANOV_SQRT_CYLINDER_H
#define RHAM_KERNEL_MAPPINGS_SHAFRANOV_SQRT_CYLINDER_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_shafranov_sqrt_cylinder(const double *p, double eta1, double eta2)
{
  const double rx = p[0], ry = p[1], delta = p[3], root = sqrt(eta1);
  rham_section section = rham_section_ellipse(rx, ry, rham_factor_of(eta1, 1.0, 0.0), 1.0, eta2);
  if (delta == 0) return section;
  const rham_factor shift = rham_factor_of(1 - root, -0.5 / root, 0.25 / (root * eta1));
  section.x = rham_jet_sum(1.0, section.x, rx * delta, rham_jet_1(shift));
  return section;
}

#ifdef RHAM_WITH_TRAITS
static const char *shafranov_sqrt_cylinder_traits(const double *p, rham_traits *traits)
{
  *traits = (rham_traits){.length = p[2], .pole = true, .closed = true, .periodic = {false, true, true}};
  if (fabs(p[3]) <= 0.5) traits->folded_below = 0.2500001 * p[3] * p[3];
  return p[0] == 0 || p[1] == 0 || p[2] == 0 ? "rx, ry and Lz must not be 0" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(shafranov_sqrt_cylinder, "ShafranovSqrtCylinder", {"rx", 1}, {"ry", 1}, {"Lz", 4}, {"delta", 0.2})
#endif
