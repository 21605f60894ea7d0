/* The way between a vector, polar or not, and a tensor-product patch: halos, the pole and the walls in one step. */
#ifndef RHAM_POLAR_VIEW_H
#define RHAM_POLAR_VIEW_H

#include "linalg/operator.h"
#include "polar/polar.h"
#include "stencil/planes.h"

RHAM_BEGIN_DECLS

typedef struct {
  rham_space *tensor;
  rham_polar *polar;     /* NULL: vectors are in the tensor space, and X below is the identity */
  rham_extraction which; /* X */
  rham_walls walls;      /* B */
  rham_patch patch;
} rham_view_desc;

typedef struct rham_view rham_view; /* counted: release it with rham_drop() */

/* Collective; the caller releases *out after a failure too. */
rham_status rham_view_create(const rham_view_desc *desc, rham_view **out);
const rham_patch *rham_view_patch(const rham_view *view);

/* patch = the patch's part of X^T B x. On backend arrays; all ranks take part; failures are deferred. */
void rham_view_fill(rham_view *view, const double *x, double *patch);
/* Its transpose: y = B X (the sum of all ranks' patches). */
void rham_view_reduce(rham_view *view, const double *patch, double *y);

/* A fill of only what cannot be read in x: dropped rings and other ranks' entries. Walls are not zeroed. Work that
 * needs no patch can go between the two calls. */
void rham_view_fetch_begin(rham_view *view, const double *x);
void rham_view_fetch_end(rham_view *view, const double *x, double *patch);

/* A cheaper way to the result of rham_view_reduce(), for a view whose patch is the rank's own box: write each
 * component's planes where rham_view_planes() says, kept rings straight into y and dropped ones into the patch, then
 * finish. */
rham_planes rham_view_planes(const rham_view *view, int component, double *patch, double *y);
void rham_view_finish(rham_view *view, const double *patch, double *y);
/* The same from a whole patch of that kind. */
void rham_view_reduce_owned(rham_view *view, const double *patch, double *y);

/* The operator B X from the tensor space; the description's patch is not used. Collective; the caller releases *out
 * after a failure too. */
rham_status rham_view_operator(const rham_view_desc *desc, const char *name, rham_op **out);

/* The space of the view's vectors. */
rham_space *rham_view_space(const rham_view *view);

/* Add the entries that one entry of a tensor-product matrix A gives to (B X) A (B X)^T, with X and B those of the two
 * views, after rham_polar_refresh(); columns may be NULL for the tensor space of the rows itself. Indices are inside
 * the components, so already wrapped. */
rham_status rham_view_add_entry(rham_view *rows, int row_component, const int row[3], rham_view *columns,
                                int column_component, const int column[3], double value, rham_entries *entries);

RHAM_END_DECLS
#endif
