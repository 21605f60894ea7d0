/* rham's vectors and operators in PETSc; link librham_petsc. The caller starts and ends PETSc, and destroys the
 * objects that it gets here; they keep their rham objects alive. They live on the context's ranks, and on a CUDA
 * context they are VECCUDA. Everything but the two error functions is collective. */
#ifndef RHAM_PETSC_H
#define RHAM_PETSC_H

#include "rham/cg.h"

#include <petscksp.h>

RHAM_BEGIN_DECLS

/** rham_cg_solve() in a KSP: conjugate gradients with desc's options, unless PETSc's options database (-ksp_type,
 *  -ksp_rtol, -pc_type, ...) says otherwise. It has converged only if the true residual has. */
RHAM_API rham_status rham_petsc_solve(rham_op *a, const rham_cg_desc *desc, const rham_vec *b, rham_vec *x,
                                      rham_solve_info *info);

/** A Vec that shares the vector's array, in local order. */
RHAM_API rham_status rham_petsc_vec(rham_vec *vec, Vec *out);
/** Call this after writing through one of the two and before reading through the other: PETSc caches norms, and on
 *  the device it may hold newer values on the host. `shared` comes from rham_petsc_vec(). */
RHAM_API rham_status rham_petsc_vec_sync(rham_vec *vec, Vec shared);

/** A shell Mat with the operator's product, transposed product and diagonal; those that it lacks raise an error.
 *  After it changes, MatAssemblyBegin() and MatAssemblyEnd() make a KSP set its preconditioner up again. */
RHAM_API rham_status rham_petsc_mat(rham_op *op, Mat *out);
/** Make pc a shell that applies the operator. */
RHAM_API rham_status rham_petsc_set_pc(rham_op *op, PC pc);

/** Raise a status other than RHAM_OK as a PETSc error, with the context's message. */
RHAM_API PetscErrorCode rham_petsc_raise(const rham_ctx *ctx, rham_status status);
/** The status for a PETSc error code, with PETSc's message left on the context. */
RHAM_API rham_status rham_petsc_status(rham_ctx *ctx, PetscErrorCode code);

/** PetscCall() for a call that returns an rham_status. ctx is read after the call, which may be the one that sets it.
 */
#define RHAM_PETSC_CALL(ctx, call)                                                                                     \
  do {                                                                                                                 \
    const rham_status rham_petsc_call_status = (call);                                                                 \
    PetscCall(rham_petsc_raise(ctx, rham_petsc_call_status));                                                          \
  } while (0)

RHAM_END_DECLS
#endif
