/* Orthogonal: (Lx (eta1 + alpha sin 2 pi eta1), Ly (eta2 + alpha sin 2 pi eta2), Lz eta3). It folds unless |alpha| < 1
 * / 2 pi. */
#ifndef RHAM_KERNEL_MAPPINGS_ORTHOGONAL_H
#define RHAM_KERNEL_MAPPINGS_ORTHOGONAL_H

#include "rham/kernel/section.h"

RHAM_POINT rham_section rham_section_orthogonal(const double *p, double eta1, double eta2)
{
  const double lx = p[0], ly = p[1], alpha = p[2];
  rham_factor sine1, sine2, unused;
  rham_wave(1.0, eta1, &sine1, &unused);
  rham_wave(1.0, eta2, &sine2, &unused);
  return rham_section_of(rham_jet_sum(lx, rham_jet_1(rham_factor_of(eta1, 1.0, 0.0)), lx * alpha, rham_jet_1(sine1)),
                         rham_jet_sum(ly, rham_jet_2(rham_factor_of(eta2, 1.0, 0.0)), ly * alpha, rham_jet_2(sine2)));
}

#ifdef RHAM_WITH_TRAITS
static const char *orthogonal_traits(const double *p, rham_traits *traits)
{
  *traits = (rham_traits){.length = p[3], .orthogonal = true, .periodic = {false, false, true}};
  return p[0] == 0 || p[1] == 0 || p[3] == 0 ? "Lx, Ly and Lz must not be 0" : NULL;
}
#endif
#endif

#ifdef RHAM_FORMULA
RHAM_FORMULA(orthogonal, "Orthogonal", {"Lx", 2}, {"Ly", 3}, {"alpha", 0.1}, {"Lz", 6})
#endif
