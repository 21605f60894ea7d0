/* HollowCylinder: (r cos theta, r sin theta, Lz eta3), r = a1 + (a2 - a1) eta1, theta = 2 pi eta2 / poc.
 * It has a pole if a1 = 0. */
#ifndef RHAM_KERNEL_MAPPINGS_HOLLOW_CYLINDER_H
#define RHAM_KERNEL_MAPPINGS_HOLLOW_CYLINDER_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_hollow_cylinder(const double *p, double eta1, double eta2)
{
  const double a1 = p[0], a2 = p[1], poc = p[3];
  return rham_section_ellipse(1.0, 1.0, rham_factor_of(a1 + (a2 - a1) * eta1, a2 - a1, 0.0), 1 / poc, eta2);
}

#ifdef RHAM_WITH_TRAITS
static const char *hollow_cylinder_traits(const double *p, rham_traits *traits)
{
  const double a1 = p[0], a2 = p[1], lz = p[2], poc = p[3];
  *traits = (rham_traits){
      .length = lz, .pole = a1 == 0, .closed = poc == 1, .orthogonal = true, .periodic = {false, true, true}};
  if (a1 < 0 || a2 <= 0 || a1 == a2) return "a1 must not be negative, and a2 must be positive and differ from it";
  if (poc < 1) return "poc must be at least 1";
  return lz == 0 ? "Lz must not be 0" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(hollow_cylinder, "HollowCylinder", {"a1", 0.2}, {"a2", 1}, {"Lz", 4}, {"poc", 1})
#endif
