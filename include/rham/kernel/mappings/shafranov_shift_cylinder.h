/* ShafranovShiftCylinder: (rx (eta1 cos theta + delta (1 - eta1^2)), ry eta1 sin theta, Lz eta3), theta = 2 pi eta2.
 * It has a pole, and folds if |delta| > 1 / 2. */
#ifndef RHAM_KERNEL_MAPPINGS_SHAFRANOV_SHIFT_CYLINDER_H
#define RHAM_KERNEL_MAPPINGS_SHAFRANOV_SHIFT_CYLINDER_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_shafranov_shift_cylinder(const double *p, double eta1, double eta2)
{
  const double rx = p[0], ry = p[1], delta = p[3];
  rham_section section = rham_section_ellipse(rx, ry, rham_factor_of(eta1, 1.0, 0.0), 1.0, eta2);
  section.x = rham_jet_sum(1.0, section.x, rx * delta, rham_jet_1(rham_factor_of(1 - eta1 * eta1, -2 * eta1, -2.0)));
  return section;
}

#ifdef RHAM_WITH_TRAITS
static const char *shafranov_shift_cylinder_traits(const double *p, rham_traits *traits)
{
  *traits = (rham_traits){.length = p[2], .pole = true, .closed = true, .periodic = {false, true, true}};
  return p[0] == 0 || p[1] == 0 || p[2] == 0 ? "rx, ry and Lz must not be 0" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(shafranov_shift_cylinder, "ShafranovShiftCylinder", {"rx", 1}, {"ry", 1}, {"Lz", 4}, {"delta", 0.2})
#endif
