/* Poloidal angles other than the geometric one: each spaces the points of a flux surface evenly in an integral of w dl.
 */
#ifndef RHAM_EQUILIBRIUM_ANGLE_H
#define RHAM_EQUILIBRIUM_ANGLE_H

#include "equilibrium/equilibrium.h"

/* angles[count]: the geometric angles at which the integral from the outboard midplane has reached the rising shares
 * in [0, 1) of its whole. */
rham_status rham_geometric_angles(const rham_equilibrium *equilibrium, rham_poloidal_angle kind, double normalised_flux,
                                  int count, const double *shares, double *angles);

#endif
