/* Files for ParaView. */
#ifndef RHAM_OUTPUT_H
#define RHAM_OUTPUT_H

#include "rham/field.h"

RHAM_BEGIN_DECLS

/** A field, which is written pushed forward. */
typedef struct {
  const char *name; /* UTF-8 */
  const rham_vec *coefficients;
  rham_space_id space;
  rham_derivative derivative; /* 0: the value */
  int64_t reserved[2];
} rham_output_field;

typedef struct {
  /* Equal steps across each cell, up to 1024. 0: the degree, or more where a mapping that is curved along the
   * direction would get fewer than 32 steps in all. */
  int subdivisions[3];
  int64_t reserved[6];
} rham_output_desc;

/** Write the domain and the fields as one binary VTK structured grid, whose name should end in ".vts"; desc may be
 *  NULL. The file appears whole or not at all. Collective; only rank 0 writes, and no rank holds a whole field. */
RHAM_API rham_status rham_write_vtk(rham_derham *derham, const char *path, const rham_output_field *fields,
                                    int field_count, const rham_output_desc *desc);

RHAM_END_DECLS
#endif
