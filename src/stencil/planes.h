/* Where the planes of a rank's box of results go: the first few to one array, and the rest to another. */
#ifndef RHAM_STENCIL_PLANES_H
#define RHAM_STENCIL_PLANES_H

#include "rham/kernel/point.h"

typedef struct {
  double *inner, *outer;
  int64_t inner_count, size; /* planes in the first array; numbers in a plane */
} rham_planes;

RHAM_POINT double *rham_plane(const rham_planes *planes, int64_t i)
{
  return i < planes->inner_count ? planes->inner + i * planes->size
                                 : planes->outer + (i - planes->inner_count) * planes->size;
}

#endif
