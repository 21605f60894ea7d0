/* Cuboid: x_i = l_i + (r_i - l_i) eta_i. */
#ifndef RHAM_KERNEL_MAPPINGS_CUBOID_H
#define RHAM_KERNEL_MAPPINGS_CUBOID_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_cuboid(const double *p, double eta1, double eta2)
{
  const double l1 = p[0], r1 = p[1], l2 = p[2], r2 = p[3];
  return rham_section_of(rham_jet_1(rham_factor_of(l1 + (r1 - l1) * eta1, r1 - l1, 0.0)),
                         rham_jet_2(rham_factor_of(l2 + (r2 - l2) * eta2, r2 - l2, 0.0)));
}

#ifdef RHAM_WITH_TRAITS
static const char *cuboid_traits(const double *p, rham_traits *traits)
{
  *traits = (rham_traits){.offset = p[4], .length = p[5] - p[4], .orthogonal = true};
  return p[0] == p[1] || p[2] == p[3] || p[4] == p[5] ? "r1, r2 and r3 must differ from l1, l2 and l3" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(cuboid, "Cuboid", {"l1", 0}, {"r1", 1}, {"l2", 0}, {"r2", 1}, {"l3", 0}, {"r3", 1})
#endif
