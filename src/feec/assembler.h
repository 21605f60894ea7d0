/* Sum-factorised assembly: a weight is swept against products of pairs of basis functions, direction by direction.
 * A rank computes its own rows whole, from the weight on all cells that they touch, so no matrix entry is sent. */
#ifndef RHAM_FEEC_ASSEMBLER_H
#define RHAM_FEEC_ASSEMBLER_H

#include "feec/operand_point.h"
#include "feec/points.h"
#include "stencil/matrix.h"

RHAM_BEGIN_DECLS

typedef struct {
  rham_points *points;
  rham_box window;     /* of the points under this rank's rows; periodic ones run on past the ends */
  bool whole[3];       /* a short periodic direction is held once, not wrapped */
  rham_exchange *halo; /* brings a weight to the window */
  /* [direction, or 3 for the halved first one][row basis][column basis][test order][trial order]; made on demand */
  rham_band pairs[4][2][2][3][3];
  int64_t work; /* numbers that an assembly needs */
} rham_assembler;

/* Collective; free it after a failure too. */
rham_status rham_assembler_init(rham_points *points, rham_assembler *assembler);
void rham_assembler_free(rham_assembler *assembler);

/* Make what a pair of atoms needs, and raise assembler->work to fit. Local. */
rham_status rham_assembler_prepare(rham_assembler *assembler, const rham_stencil *matrix, rham_atom test,
                                   rham_atom trial);

/* Set the pair's block in `values`, or add to it. Backend arrays; all ranks take part; failures are deferred. */
void rham_assemble(rham_assembler *assembler, const rham_stencil *matrix, rham_atom test, rham_atom trial,
                   const double *weight, bool add, double *values, double *work);

/* Add the pair's factor of direction 3, with weight 1, to the host array line[diagonal][row]. */
void rham_assemble_line(const rham_points *points, const rham_stencil *matrix, rham_atom test, rham_atom trial,
                        double *line);

RHAM_END_DECLS
#endif
