/* The process grid, and tensor-product spaces on it. */
#ifndef RHAM_STENCIL_GRID_H
#define RHAM_STENCIL_GRID_H

#include "linalg/space.h"
#include "rham/stencil.h"
#include "spline/spline.h"

RHAM_BEGIN_DECLS

struct rham_grid {
  rham_object object;
  rham_spline *spline[3];
  int ranks[3], coordinate[3];
  int *cell_cuts[3];         /* ranks + 1 values */
  int64_t *index_cuts[3][2]; /* [direction][basis]: ranks + 1 values */
};

/* With around_pole, an automatic process grid splits the second direction last. Local; the caller releases *out. */
rham_status rham_grid_build(rham_ctx *ctx, const rham_grid_desc *desc, bool around_pole, rham_grid **out);

/* The same splines, shared out alike. */
bool rham_grid_same(const rham_grid *a, const rham_grid *b);

/* Whether a direction has one periodic function, as the third of a 2D problem has. */
static inline bool rham_grid_idle(const rham_grid *grid, int d)
{
  return grid->spline[d]->periodic && grid->spline[d]->dim[RHAM_N] == 1;
}

/* A short digest of numbers, for the names that tell spaces apart. */
uint32_t rham_fingerprint(uint32_t seed, const double *values, int64_t count);

/* What space->tensor points to. Component c is segment c of the space. */
typedef struct {
  rham_object object;
  rham_grid *grid;
  int components;
  rham_basis basis[3][3]; /* [component][direction] */
} rham_tensor;

static inline const rham_tensor *rham_tensor_of(const rham_space *space) { return (const rham_tensor *)space->tensor; }

/* Local; label starts the space's name. The caller releases *out after a failure too. */
rham_status rham_tensor_space_build(rham_grid *grid, const char *label, int components, const rham_basis *bases,
                                    rham_space **out);
/* Refuses NULL, and a space that is not a tensor-product one. */
rham_status rham_tensor_require(rham_ctx *ctx, const rham_space *space, const char *what);

RHAM_END_DECLS
#endif
