/* PoweredEllipticCylinder: (rx eta1^s cos theta, ry eta1^s sin theta, Lz eta3), theta = 2 pi eta2.
 * On the pole the first column of DF is infinite for s < 1, and 0 for s > 1. */
#ifndef RHAM_KERNEL_MAPPINGS_POWERED_ELLIPTIC_CYLINDER_H
#define RHAM_KERNEL_MAPPINGS_POWERED_ELLIPTIC_CYLINDER_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_powered_elliptic_cylinder(const double *p, double eta1, double eta2)
{
  const double rx = p[0], ry = p[1], s = p[3];
  const double curvature = s == 1 ? 0.0 : s * (s - 1) * pow(eta1, s - 2);
  return rham_section_ellipse(rx, ry, rham_factor_of(pow(eta1, s), s * pow(eta1, s - 1), curvature), 1.0, eta2);
}

#ifdef RHAM_WITH_TRAITS
static const char *powered_elliptic_cylinder_traits(const double *p, rham_traits *traits)
{
  *traits = (rham_traits){
      .length = p[2], .pole = true, .closed = true, .orthogonal = p[0] == p[1], .periodic = {false, true, true}};
  if (p[3] <= 0) return "s must be positive";
  return p[0] == 0 || p[1] == 0 || p[2] == 0 ? "rx, ry and Lz must not be 0" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(powered_elliptic_cylinder, "PoweredEllipticCylinder", {"rx", 1}, {"ry", 2}, {"Lz", 6}, {"s", 0.5})
#endif
