/* What the files of librham_petsc share. They use librham through its public headers alone. Inside, everything
 * returns PETSc's error codes; a public function turns the code into a status at the end. */
#ifndef RHAM_PETSC_ADAPTER_H
#define RHAM_PETSC_ADAPTER_H

#include "rham/petsc.h"

#if PETSC_VERSION_LT(3, 19, 0)
#define PETSC_SUCCESS 0
#endif

#define RHAM_PETSC_REQUIRE(condition, ...) PetscCheck(condition, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG, __VA_ARGS__)

/* Check that PETSc can serve this context, and stop it from printing errors until rham_petsc_leave(). */
rham_status rham_petsc_enter(rham_ctx *ctx);
rham_status rham_petsc_leave(rham_ctx *ctx, PetscErrorCode code);

MPI_Comm rham_petsc_comm(const rham_ctx *ctx);
/* Refuses a space too large for PetscInt. */
PetscErrorCode rham_petsc_sizes(const rham_space *space, PetscInt *local, PetscInt *global);
/* Queue the context's later work on PETSc's stream, or on its own again; a change waits for the stream that is left. */
PetscErrorCode rham_petsc_join_stream(rham_ctx *ctx, void **own_stream);
PetscErrorCode rham_petsc_leave_stream(rham_ctx *ctx, void *own_stream);

/* The public functions' bodies. The caller destroys *out after a failure too. */
PetscErrorCode rham_petsc_share(rham_vec *vec, Vec *out);
PetscErrorCode rham_petsc_refresh(rham_vec *vec, Vec shared);
PetscErrorCode rham_petsc_shell_mat(rham_op *op, Mat *out);
PetscErrorCode rham_petsc_shell_pc(rham_op *op, PC pc);

#endif
