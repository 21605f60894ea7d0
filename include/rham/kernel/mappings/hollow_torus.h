/* HollowTorus: (R cos phi, -R sin phi, r sin theta), R = R0 + r cos theta, r = a1 + (a2 - a1) eta1,
 * phi = 2 pi eta3 / tor_period. theta is t = 2 pi eta2 / pol_period or, with sfl = 1, the angle that makes field lines
 * straight: tan(theta / 2) = sqrt((R0 + r) / (R0 - r)) tan(t / 2). It has a pole if a1 = 0. */
#ifndef RHAM_KERNEL_MAPPINGS_HOLLOW_TORUS_H
#define RHAM_KERNEL_MAPPINGS_HOLLOW_TORUS_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_hollow_torus(const double *p, double eta1, double eta2)
{
  const double a1 = p[0], a2 = p[1], r0 = p[2], sfl = p[3], pol_period = p[4];
  const double dr = a2 - a1, r = a1 + dr * eta1;
  const rham_factor radius = rham_factor_of(r, dr, 0.0);
  rham_section section = rham_section_ellipse(1.0, 1.0, radius, 1 / pol_period, eta2);
  if (sfl != 0) {
    /* (cos theta, sin theta) = (R0 cos t - r, w sin t) / (R0 - r cos t), with w^2 = R0^2 - r^2 */
    const double q = 1 / (r0 - section.x.value), w = sqrt((r0 - r) * (r0 + r));
    const rham_jet inverse = rham_jet_chain(rham_factor_of(q, q * q, 2 * q * q * q), section.x);
    const rham_jet square = rham_jet_1(rham_factor_of(r * r, 2 * r * dr, 2 * dr * dr));
    const rham_jet root = rham_jet_1(rham_factor_of(w, -r * dr / w, -r0 * r0 * dr * dr / (w * w * w)));
    section = rham_section_of(rham_jet_product(rham_jet_sum(r0, section.x, -1.0, square), inverse),
                              rham_jet_product(rham_jet_product(root, section.y), inverse));
  }
  section.x.value += r0;
  return section;
}

#ifdef RHAM_WITH_TRAITS
static const char *hollow_torus_traits(const double *p, rham_traits *traits)
{
  const double a1 = p[0], a2 = p[1], r0 = p[2], sfl = p[3], pol_period = p[4], tor_period = p[5];
  *traits = (rham_traits){.tor_period = tor_period,
                          .pole = a1 == 0,
                          .closed = pol_period == 1,
                          .orthogonal = sfl == 0,
                          .periodic = {false, pol_period == 1, true}};
  if (a1 < 0 || a2 <= 0 || a1 == a2) return "a1 must not be negative, and a2 must be positive and differ from it";
  if (fmax(a1, a2) > r0) return "a1 and a2 must not exceed R0";
  if (sfl != 0 && sfl != 1) return "sfl must be 0 or 1";
  if (sfl == 1 && (pol_period != 1 || fmax(a1, a2) == r0))
    return "sfl = 1 needs pol_period = 1, and a1 and a2 below R0";
  return pol_period < 1 || tor_period < 1 ? "pol_period and tor_period must be at least 1" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(hollow_torus, "HollowTorus", {"a1", 0.1}, {"a2", 1}, {"R0", 3}, {"sfl", 0}, {"pol_period", 1},
             {"tor_period", 3})
#endif
