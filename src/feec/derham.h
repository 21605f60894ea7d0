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
  rham_storage storage;
  double triangle_size, *barycentric; /* of a C1 pole */
  rham_space *tensor[RHAM_SPACE_COUNT];
  rham_polar *polar[RHAM_SPACE_COUNT]; /* NULL with no pole */
  rham_walls walls[RHAM_SPACE_COUNT];  /* never at a pole */
};

rham_status rham_require_space_id(rham_ctx *ctx, rham_space_id id);

rham_status rham_require_storage(rham_ctx *ctx, rham_storage storage);

/* "V0" to "Vv". */
const char *rham_space_label(rham_space_id id);
static inline int rham_space_components(rham_space_id id) { return id == RHAM_V0 || id == RHAM_V3 ? 1 : 3; }

/* The derivative that a space's fields have in L2. */
static inline rham_derivative rham_space_derivative(rham_space_id id)
{
  return id == RHAM_V1 ? RHAM_CURL : id == RHAM_V2 ? RHAM_DIV : RHAM_GRAD;
}

/* Local; the caller releases *out after a failure too. */
rham_status rham_derham_build(rham_mapping *mapping, const rham_derham_desc *desc, rham_derham **out);

/* A view of one of the complex's spaces. Collective; the caller releases *out after a failure too. */
rham_status rham_derham_view(const rham_derham *derham, rham_space_id id, rham_extraction which, bool with_walls,
                             const rham_patch *patch, rham_view **out);

RHAM_END_DECLS
#endif
