/* Sparse matrices on the host, in compressed rows. Nothing here is collective.
 *
 * The host arrays are the truth. On the device a matrix, and its transpose, each get one cuSPARSE copy on first use;
 * a setter drops the copies, and a matrix with no entries is never copied. */
#ifndef RHAM_CSR_H
#define RHAM_CSR_H

#include "rham/context.h"

RHAM_BEGIN_DECLS

typedef struct rham_csr rham_csr;

typedef struct {
  int64_t rows, columns;
  const int64_t *offsets; /* rows + 1 values, from 0; NULL: no entries */
  const int64_t *indices; /* the column of each entry */
  const double *values;
} rham_csr_data;

/** Copy the arrays. A row's entries may come in any order, and repeats are summed. Values must be finite. */
RHAM_API rham_status rham_csr_create(rham_ctx *ctx, const rham_csr_data *data, rham_csr **out);
/** Add a reference to a lent handle, and return it. */
RHAM_API rham_csr *rham_csr_retain(rham_csr *csr);
RHAM_API void rham_csr_release(rham_csr **csr);

/** The matrix's own arrays, with rising columns in each row; valid until the next setter. */
RHAM_API rham_csr_data rham_csr_get(const rham_csr *csr);
/** Replace pattern and values by another matrix of the same shape. Operators that use it follow. */
RHAM_API rham_status rham_csr_set(rham_csr *csr, const rham_csr_data *data);
/** Replace the values, in the order of rham_csr_get(). */
RHAM_API rham_status rham_csr_set_values(rham_csr *csr, const double *values);
/** How often this matrix or its transpose has been copied to the device. */
RHAM_API int64_t rham_csr_mirror_count(const rham_csr *csr);

RHAM_END_DECLS
#endif
