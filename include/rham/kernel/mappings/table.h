/* The analytic mappings; rham/kernel/mapping.h is the header to include.
 *
 * To add one, copy a file and add its line here. A file holds the cross-section as a point function of the parameters
 * p; for the library alone, a function that gives its traits, and returns NULL or what is wrong with p; and a
 * RHAM_FORMULA line with its name and defaults. This table is read once for each meaning of that line, so it has no
 * guard. */
/* clang-format off */
#include "rham/kernel/mappings/cuboid.h"
#include "rham/kernel/mappings/orthogonal.h"
#include "rham/kernel/mappings/colella.h"
#include "rham/kernel/mappings/hollow_cylinder.h"
#include "rham/kernel/mappings/powered_elliptic_cylinder.h"
#include "rham/kernel/mappings/hollow_torus.h"
#include "rham/kernel/mappings/shafranov_shift_cylinder.h"
#include "rham/kernel/mappings/shafranov_sqrt_cylinder.h"
#include "rham/kernel/mappings/shafranov_dshaped_cylinder.h"
/* clang-format on */
