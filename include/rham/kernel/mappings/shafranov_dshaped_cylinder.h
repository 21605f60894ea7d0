/* ShafranovDshapedCylinder: with theta = 2 pi eta2, z = Lz eta3 and
 *   x = R0 (1 + delta_x (1 - eta1^2) + epsilon_gs eta1 cos(theta + eta1 sin theta asin delta_gs)),
 *   y = R0 (delta_y (1 - eta1^2) + epsilon_gs kappa_gs eta1 sin theta).
 * It has a pole. */
#ifndef RHAM_KERNEL_MAPPINGS_SHAFRANOV_DSHAPED_CYLINDER_H
#define RHAM_KERNEL_MAPPINGS_SHAFRANOV_DSHAPED_CYLINDER_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_shafranov_dshaped_cylinder(const double *p, double eta1, double eta2)
{
  const double r0 = p[0], delta_x = p[2], delta_y = p[3], epsilon = p[5], kappa = p[6];
  const rham_factor radius = rham_factor_of(eta1, 1.0, 0.0);
  const rham_jet shift = rham_jet_1(rham_factor_of(1 - eta1 * eta1, -2 * eta1, -2.0));
  const rham_jet height = rham_section_ellipse(1.0, 1.0, radius, 1.0, eta2).y;
  const rham_jet turns =
      rham_jet_sum(1.0, rham_jet_2(rham_factor_of(eta2, 1.0, 0.0)), asin(p[4]) / (2 * RHAM_PI), height);
  rham_factor sine, cosine;
  rham_wave(1.0, turns.value, &sine, &cosine);
  const rham_jet width = rham_jet_product(rham_jet_1(radius), rham_jet_chain(cosine, turns));
  return rham_section_of(rham_jet_affine(r0, r0, rham_jet_sum(delta_x, shift, epsilon, width)),
                         rham_jet_sum(r0 * delta_y, shift, r0 * epsilon * kappa, height));
}

#ifdef RHAM_WITH_TRAITS
static const char *shafranov_dshaped_cylinder_traits(const double *p, rham_traits *traits)
{
  *traits = (rham_traits){.length = p[1], .pole = true, .closed = true, .periodic = {false, true, true}};
  if (fabs(p[4]) > 1) return "delta_gs must lie in [-1, 1]";
  return p[0] == 0 || p[1] == 0 || p[5] == 0 || p[6] == 0 ? "R0, Lz, epsilon_gs and kappa_gs must not be 0" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(shafranov_dshaped_cylinder, "ShafranovDshapedCylinder", {"R0", 2}, {"Lz", 3}, {"delta_x", 0.1},
             {"delta_y", 0}, {"delta_gs", 0.33}, {"epsilon_gs", 0.32}, {"kappa_gs", 1.7})
#endif
