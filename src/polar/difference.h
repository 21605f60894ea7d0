/* Sums of differences from one vector to another, read and written in place. Only dropped rings and the entries of
 * other ranks pass through patches. */
#ifndef RHAM_POLAR_DIFFERENCE_H
#define RHAM_POLAR_DIFFERENCE_H

#include "core/memory.h"
#include "polar/derivative.h"
#include "polar/difference_kernel.h"

/* Each term adds sign * (in[i + step] - in[i]); step is 1, or -1 for a transpose. */
typedef struct {
  rham_partial terms[6];
  int count, step;
  /* Set by rham_differences_init(). */
  rham_view *in, *out;
  rham_difference_box *boxes;
  int64_t box_count, capacity, entries;
  int64_t early_boxes, early_entries; /* these come first, and need no patch */
  rham_buffer table;                  /* the boxes, for the device */
  double *zeros;                      /* a plane of them, for the host */
} rham_differences;

/* The descriptions' patches are not used. Collective; free it after a failure too. */
rham_status rham_differences_init(rham_differences *self, rham_view_desc in, rham_view_desc out);
void rham_differences_free(rham_ctx *ctx, rham_differences *self);

/* On backend arrays; all ranks take part; failures are deferred. */
void rham_differences_apply(rham_ctx *ctx, rham_differences *self, const double *x, double *y);

#endif
