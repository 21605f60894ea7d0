/* G-EQDSK files: their text, and the equilibrium that it stands for. */
#ifndef RHAM_EQUILIBRIUM_GEQDSK_H
#define RHAM_EQUILIBRIUM_GEQDSK_H

#include "equilibrium/equilibrium.h"

/* Points in each direction: a quintic needs 6. */
enum { RHAM_GEQDSK_MIN_POINTS = 6, RHAM_GEQDSK_MAX_POINTS = 4097 };

/* The twenty numbers after the first line. */
typedef struct {
  double width, height, r_centre, r_left, z_middle;
  double axis_r, axis_z, psi_axis, psi_boundary, b_centre;
  double current, psi_axis_again, unused_1, axis_r_again, unused_2;
  double axis_z_again, unused_3, psi_boundary_again, unused_4, unused_5;
} rham_geqdsk_header;

#define RHAM_GEQDSK_HEADER_COUNT 20
RHAM_STATIC_ASSERT(sizeof(rham_geqdsk_header) == RHAM_GEQDSK_HEADER_COUNT * sizeof(double), "it is copied as an array");

typedef struct {
  int nr, nz;
  int header_line; /* where the twenty numbers start */
  rham_geqdsk_header header;
  double *f, *pressure, *ff_prime, *p_prime, *psi, *q; /* in the file's order, in one allocation that starts at f */
  double boundary_centre[2];                           /* the mean of the boundary's points; 0 if there are none */
} rham_geqdsk;

/* All are local, and their messages do not name the file. The caller frees file->f after a failure too. */
rham_status rham_geqdsk_allocate(rham_ctx *ctx, rham_geqdsk *file);
/* text[length] is 0. */
rham_status rham_geqdsk_parse(rham_ctx *ctx, const char *text, int64_t length, rham_geqdsk *file);
/* cocos is 0 or a valid one. The caller releases *out after a failure too. */
rham_status rham_geqdsk_interpret(rham_ctx *ctx, const rham_geqdsk *file, int cocos, rham_equilibrium **out);

#endif
