/* What a mapping's construction says about it. The files of rham/kernel/mappings fill this in. */
#ifndef RHAM_MAPPING_TRAITS_H
#define RHAM_MAPPING_TRAITS_H

#include <stdbool.h>

typedef struct {
  double tor_period;     /* of a torus, else 0 */
  double offset, length; /* of a straight mapping: z = offset + length eta3 */
  double folded_below;   /* a fold at smaller eta1 is part of the formula, and is let pass */
  bool pole;
  bool closed;     /* eta2 = 0 and eta2 = 1 are the same points */
  bool orthogonal; /* in the cross-section */
  bool periodic[3];
} rham_traits;

#endif
