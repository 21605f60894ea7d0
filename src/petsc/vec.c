/* A vector's array as a Vec. */
#include "adapter.h"

static const char owner_key[] = "rham_vec";

#if PETSC_VERSION_GE(3, 23, 0)
#if PETSC_VERSION_GE(3, 25, 0)
static PetscErrorCode release_owner(void *address)
#else
static PetscErrorCode release_owner(void **address)
#endif
{
  rham_vec *vec = *(void **)address;
  rham_vec_release(&vec);
  return PETSC_SUCCESS;
}
#define SET_DESTRUCTOR PetscContainerSetCtxDestroy
#else
static PetscErrorCode release_owner(void *pointer)
{
  rham_vec *vec = pointer;
  rham_vec_release(&vec);
  return PETSC_SUCCESS;
}
#define SET_DESTRUCTOR PetscContainerSetUserDestroy
#endif

static PetscErrorCode keep_alive(rham_vec *vec, Vec shared)
{
  PetscContainer owner = NULL;
  PetscFunctionBegin;
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &owner));
  PetscCall(PetscContainerSetPointer(owner, rham_vec_retain(vec)));
  PetscCall(SET_DESTRUCTOR(owner, release_owner));
  const PetscErrorCode code = PetscObjectCompose((PetscObject)shared, owner_key, (PetscObject)owner);
  PetscCall(PetscContainerDestroy(&owner));
  PetscFunctionReturn(code);
}

PetscErrorCode rham_petsc_share(rham_vec *vec, Vec *out)
{
  const rham_ctx *ctx = rham_space_ctx(rham_vec_space(vec));
  MPI_Comm comm = rham_petsc_comm(ctx);
  const double *array = rham_vec_array(vec);
  PetscInt local = 0, global = 0;
  PetscFunctionBegin;
  RHAM_PETSC_REQUIRE(out, "out is NULL");
  PetscCall(rham_petsc_sizes(rham_vec_space(vec), &local, &global));
  if (rham_ctx_backend(ctx) == RHAM_CPU) {
    PetscCall(rham_ctx_size(ctx) == 1 ? VecCreateSeqWithArray(comm, 1, local, array, out)
                                      : VecCreateMPIWithArray(comm, 1, local, global, array, out));
  } else {
#ifdef PETSC_HAVE_CUDA
    PetscCall(rham_ctx_size(ctx) == 1 ? VecCreateSeqCUDAWithArray(comm, 1, local, array, out)
                                      : VecCreateMPICUDAWithArray(comm, 1, local, global, array, out));
#endif
  }
  PetscCall(keep_alive(vec, *out));
  PetscCall(rham_petsc_refresh(vec, *out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Asking for the array to write brings it up to date, and handing it back drops all that PETSc has cached. */
PetscErrorCode rham_petsc_refresh(rham_vec *vec, Vec shared)
{
  rham_ctx *ctx = rham_space_ctx(rham_vec_space(vec));
  PetscScalar *array = NULL;
  void *own_stream = NULL;
  PetscFunctionBegin;
  RHAM_PETSC_REQUIRE(shared, "shared is NULL");
  PetscCall(VecGetArrayAndMemType(shared, &array, NULL));
  const bool same = array == rham_vec_array(vec) || rham_space_local_size(rham_vec_space(vec)) == 0;
  PetscCall(VecRestoreArrayAndMemType(shared, &array));
  RHAM_PETSC_REQUIRE(same, "the Vec does not share this vector's array");
  PetscCall(rham_petsc_join_stream(ctx, &own_stream));
  PetscCall(rham_petsc_leave_stream(ctx, own_stream));
  PetscFunctionReturn(PETSC_SUCCESS);
}

rham_status rham_petsc_vec(rham_vec *vec, Vec *out)
{
  if (out) *out = NULL;
  rham_ctx *ctx = rham_space_ctx(rham_vec_space(vec));
  rham_status status = rham_petsc_enter(ctx);
  if (status == RHAM_OK) status = rham_petsc_leave(ctx, rham_petsc_share(vec, out));
  if (status != RHAM_OK && out && *out) (void)VecDestroy(out);
  return status;
}

rham_status rham_petsc_vec_sync(rham_vec *vec, Vec shared)
{
  rham_ctx *ctx = rham_space_ctx(rham_vec_space(vec));
  const rham_status status = rham_petsc_enter(ctx);
  return status == RHAM_OK ? rham_petsc_leave(ctx, rham_petsc_refresh(vec, shared)) : status;
}
