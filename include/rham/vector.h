/* Spaces and vectors.
 *
 * A space says how the entries of a vector are shared out. Each rank holds its own in one contiguous array on the
 * context's backend, in *local* order. The *natural* index of an entry does not depend on the number of ranks. */
#ifndef RHAM_VECTOR_H
#define RHAM_VECTOR_H

#include "rham/context.h"

RHAM_BEGIN_DECLS

typedef struct rham_space rham_space;
typedef struct rham_vec rham_vec;

/** A plain space in which this rank owns local_size entries, after those of the lower ranks. Collective. */
RHAM_API rham_status rham_space_create(rham_ctx *ctx, const char *name, int64_t local_size, rham_space **out);
/** The parts one after the other, in local and in natural order. Collective. */
RHAM_API rham_status rham_space_create_block(int count, rham_space *const *parts, rham_space **out);
/** Add a reference to a lent handle, and return it. */
RHAM_API rham_space *rham_space_retain(rham_space *space);
RHAM_API void rham_space_release(rham_space **space);

RHAM_API rham_ctx *rham_space_ctx(const rham_space *space);
RHAM_API const char *rham_space_name(const rham_space *space);
RHAM_API int64_t rham_space_size(const rham_space *space);
RHAM_API int64_t rham_space_local_size(const rham_space *space);
/** The number of entries on the lower ranks: the start of this rank's ownership range in PETSc. */
RHAM_API int64_t rham_space_local_offset(const rham_space *space);
/** Whether they have one context, name and layout, so that a vector of one serves as a vector of the other. */
RHAM_API bool rham_space_same(const rham_space *a, const rham_space *b);
/** indices[local size]: the natural index of each local entry; they rise. */
RHAM_API rham_status rham_space_natural_indices(const rham_space *space, int64_t *indices);

/** A vector of zeros. Collective. */
RHAM_API rham_status rham_vec_create(rham_space *space, rham_vec **out);
/** A vector round the caller's array of the local size, on the context's backend and aligned to 8 bytes. It is
 *  neither copied nor freed. Not collective. */
RHAM_API rham_status rham_vec_wrap(rham_space *space, double *array, rham_vec **out);
/** Move a wrapped vector to another such array, allocating nothing. Its parts do not follow. Not collective. */
RHAM_API rham_status rham_vec_rewrap(rham_vec *vec, double *array);
/** One part of a vector of a block space, sharing its memory. Not collective. */
RHAM_API rham_status rham_vec_part(rham_vec *block, int part, rham_vec **out);
/** Add a reference, and return the handle. */
RHAM_API rham_vec *rham_vec_retain(rham_vec *vec);
RHAM_API void rham_vec_release(rham_vec **vec);

RHAM_API rham_space *rham_vec_space(const rham_vec *vec);
/** Where the array lives. */
RHAM_API rham_backend rham_vec_backend(const rham_vec *vec);
/** The local entries, to read and write in place; on the device, in the order of the context's stream. */
RHAM_API double *rham_vec_array(const rham_vec *vec);

/** Copy the local entries to and from a host array. Not collective. */
RHAM_API rham_status rham_vec_get_local(const rham_vec *vec, double *host);
RHAM_API rham_status rham_vec_set_local(rham_vec *vec, const double *host);
/** Copy the whole vector, in natural order, to a host array on every rank. Collective. */
RHAM_API rham_status rham_vec_get_natural(const rham_vec *vec, double *host);
/** Take this rank's entries from a host array of the whole vector. Not collective. */
RHAM_API rham_status rham_vec_set_natural(rham_vec *vec, const double *host);

/* Arithmetic; not collective. */
RHAM_API rham_status rham_vec_fill(rham_vec *vec, double value);
/** Standard normal entries, which depend on the seed and the natural index alone. */
RHAM_API rham_status rham_vec_fill_random(rham_vec *vec, uint64_t seed);
RHAM_API rham_status rham_vec_copy(const rham_vec *x, rham_vec *y);
RHAM_API rham_status rham_vec_scale(double alpha, rham_vec *x);
/** y += alpha x */
RHAM_API rham_status rham_vec_axpy(double alpha, const rham_vec *x, rham_vec *y);
/** z = x y, entry by entry; z may be x or y. */
RHAM_API rham_status rham_vec_multiply(const rham_vec *x, const rham_vec *y, rham_vec *z);

/* Reductions; collective. A result that is not finite is RHAM_ERR_NUMERICAL. */
RHAM_API rham_status rham_vec_dot(const rham_vec *x, const rham_vec *y, double *result);
RHAM_API rham_status rham_vec_norm(const rham_vec *x, double *result);
RHAM_API rham_status rham_vec_max_abs(const rham_vec *x, double *result);

RHAM_END_DECLS
#endif
