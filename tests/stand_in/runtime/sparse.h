/* The descriptors of the stand-in for cuSPARSE. */
#ifndef RHAM_STAND_IN_SPARSE_H
#define RHAM_STAND_IN_SPARSE_H

#include "library.h"

#include <cusparse.h>

struct cusparseContext {
  library_handle base;
};

/* A vector is one column. */
typedef struct {
  int64_t rows, columns, leading;
  bool by_rows;
  double *values;
} dense;

struct cusparseDnVecDescr {
  dense base;
};

struct cusparseDnMatDescr {
  dense base;
};

struct cusparseSpMatDescr {
  int64_t serial, rows, columns, entries;
  const void *offsets, *indices;
  const double *values;
  size_t index_bytes;
  int index_base;

  /* The one operation that it serves. */
  const char *operation;
  bool size_was_asked;
  void *buffer;
  int64_t dense_columns;
};

#endif
