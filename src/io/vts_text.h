/* The XML of a VTK structured grid whose arrays follow it as raw bytes: the points, then the fields, each after its
 * length in bytes as a uint64_t. */
#ifndef RHAM_IO_VTS_TEXT_H
#define RHAM_IO_VTS_TEXT_H

#include "rham/output.h"

#include <stdio.h>

#define RHAM_VTS_NAME_BYTES 255

/* Whether XML can hold it: UTF-8 of 1 to RHAM_VTS_NAME_BYTES bytes, with no control character. */
bool rham_vts_name_is_valid(const char *name);

int rham_output_field_size(const rham_output_field *field);

void rham_vts_write_head(FILE *stream, const int size[3], const rham_output_field *fields, int field_count);
void rham_vts_write_tail(FILE *stream);

#endif
