/* The inside of a complex. */
#ifndef RHAM_FEEC_DERHAM_H
#define RHAM_FEEC_DERHAM_H

#include "polar/view.h"
#include "rham/field.h"

RHAM_BEGIN_DECLS

#define RHAM_SPACE_COUNT 5

struct rham_derham {
  rham_object object;
  rham_grid *grid;
  rham_mapping *mapping;
  rham_pole pole;
  int quadrature[3];
  double triangle_size, *barycentric; /* of a C1 pole */
  rham_space *tensor[RHAM_SPACE_COUNT];
  rham_polar *polar[RHAM_SPACE_COUNT]; /* NULL with no pole */
  rham_walls walls[RHAM_SPACE_COUNT];  /* never at a pole */
};

rham_status rham_require_space_id(rham_ctx *ctx, rham_space_id id);

/* A view of one of the complex's spaces. Collective; the caller releases *out after a failure too. */
rham_status rham_derham_view(const rham_derham *derham, rham_space_id id, rham_extraction which, bool with_walls,
                             const rham_patch *patch, rham_view **out);

RHAM_END_DECLS
#endif
