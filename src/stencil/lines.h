/* The redistribution that gives each rank whole lines, or planes, of a distributed 3D array. */
#ifndef RHAM_STENCIL_LINES_H
#define RHAM_STENCIL_LINES_H

#include "linalg/exchange.h"

RHAM_BEGIN_DECLS

/* The ranks that share a bundle of lines deal them out among themselves, so no message leaves that group. */
typedef struct {
  rham_exchange *exchange;    /* NULL if the ranks do not split the whole directions: then nothing is copied */
  int64_t start[3], count[3]; /* this rank's row-major box, which may be empty */
  int64_t work;               /* the doubles of one work array, rounded up to keep alignment; 0 if nothing is copied */
} rham_lines;

/* whole[d]: whether direction d is to be whole; one at least is not. Collective. Free it after a failure too. */
rham_status rham_lines_init(rham_ctx *ctx, const rham_segment *segment, const bool whole[3], rham_lines *lines);
rham_status rham_lines_init_along(rham_ctx *ctx, const rham_segment *segment, int direction, rham_lines *lines);
void rham_lines_free(rham_lines *lines);

/* The box is [outer][count[direction]][inner]. */
int64_t rham_lines_outer(const rham_lines *lines, int direction);
int64_t rham_lines_inner(const rham_lines *lines, int direction);

/* `owned` is this rank's part of the segment. All ranks take part, and failures are deferred. */

/* The box of `owned`: in work, or `owned` itself. */
const double *rham_lines_gather(const rham_lines *lines, const double *owned, double *work);
/* Where to write a box that is meant for `owned`; rham_lines_scatter() then takes it there. */
static inline double *rham_lines_target(const rham_lines *lines, double *owned, double *work)
{
  return lines->exchange ? work : owned;
}
void rham_lines_scatter(const rham_lines *lines, const double *target, double *owned);

static inline int64_t rham_segment_local_size(const rham_segment *segment)
{
  return segment->count[0] * segment->count[1] * segment->count[2];
}

/* A space with this segment alone, so that exchanges act on a pointer to its entries. Local. */
rham_status rham_space_of_segment(rham_ctx *ctx, const rham_segment *segment, rham_space **out);

RHAM_END_DECLS
#endif
