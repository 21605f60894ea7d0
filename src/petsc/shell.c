/* An operator as a MATSHELL or a PCSHELL, which need none of PETSc's private headers. */
#include "adapter.h"

typedef enum { APPLY, APPLY_TRANSPOSED, DIAGONAL } task;

typedef struct {
  rham_op *op;
  rham_vec *in_domain, *in_codomain; /* wrapped round PETSc's arrays for each call */
} shell;

static PetscErrorCode free_shell(shell *self)
{
  rham_vec_release(&self->in_domain);
  rham_vec_release(&self->in_codomain);
  rham_op_release(&self->op);
  return PetscFree(self);
}

static rham_status wrap(rham_space *space, const double *array, rham_vec **vec)
{
  return *vec ? rham_vec_rewrap(*vec, (double *)array) : rham_vec_wrap(space, (double *)array, vec);
}

static rham_status run_on_arrays(shell *self, task what, const double *x, double *y)
{
  rham_space *domain = rham_op_domain(self->op), *codomain = rham_op_codomain(self->op);
  rham_status status = wrap(codomain, what == APPLY_TRANSPOSED ? x : y, &self->in_codomain);
  if (status != RHAM_OK) return status;
  if (what == DIAGONAL) return rham_op_diagonal(self->op, self->in_codomain);
  status = wrap(domain, what == APPLY_TRANSPOSED ? y : x, &self->in_domain);
  if (status != RHAM_OK) return status;
  status = what == APPLY ? rham_op_apply(self->op, self->in_domain, self->in_codomain)
                         : rham_op_apply_transposed(self->op, self->in_codomain, self->in_domain);
  /* A PETSc error on one rank alone would leave the others waiting in PETSc's next reduction. */
  rham_ctx *ctx = rham_space_ctx(domain);
  const rham_status agreed = rham_ctx_size(ctx) > 1 ? rham_ctx_sync(ctx) : RHAM_OK;
  return agreed != RHAM_OK ? agreed : status;
}

/* PETSc checks a Vec's size against a Mat's, but knows nothing of the operator behind a PC. */
static PetscErrorCode require_size(const rham_space *space, Vec vec)
{
  PetscInt local = 0;
  PetscFunctionBegin;
  PetscCall(VecGetLocalSize(vec, &local));
  RHAM_PETSC_REQUIRE(local == rham_space_local_size(space), "a Vec has %lld local entries, but '%s' has %lld",
                     (long long)local, rham_space_name(space), (long long)rham_space_local_size(space));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* x is NULL for the diagonal. On a CUDA context a host Vec is refused when its array is wrapped. */
static PetscErrorCode run(shell *self, task what, Vec x, Vec y)
{
  rham_space *domain = rham_op_domain(self->op), *codomain = rham_op_codomain(self->op);
  rham_ctx *ctx = rham_space_ctx(domain);
  const bool on_host = rham_ctx_backend(ctx) == RHAM_CPU;
  const PetscScalar *in = NULL;
  PetscScalar *out = NULL;
  void *own_stream = NULL;
  PetscFunctionBegin;
  if (x) PetscCall(require_size(what == APPLY ? domain : codomain, x));
  PetscCall(require_size(what == APPLY_TRANSPOSED ? domain : codomain, y));
  PetscCall(rham_petsc_join_stream(ctx, &own_stream));
  if (x) PetscCall(on_host ? VecGetArrayRead(x, &in) : VecGetArrayReadAndMemType(x, &in, NULL));
  PetscCall(on_host ? VecGetArrayWrite(y, &out) : VecGetArrayWriteAndMemType(y, &out, NULL));
  const rham_status status = run_on_arrays(self, what, in, out);
  PetscCall(on_host ? VecRestoreArrayWrite(y, &out) : VecRestoreArrayWriteAndMemType(y, &out));
  if (x) PetscCall(on_host ? VecRestoreArrayRead(x, &in) : VecRestoreArrayReadAndMemType(x, &in));
  PetscCall(rham_petsc_leave_stream(ctx, own_stream));
  PetscCall(rham_petsc_raise(ctx, status));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_mat(Mat mat, task what, Vec x, Vec y)
{
  shell *self = NULL;
  PetscFunctionBegin;
  PetscCall(MatShellGetContext(mat, &self));
  PetscCall(run(self, what, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode mat_apply(Mat mat, Vec x, Vec y) { return run_mat(mat, APPLY, x, y); }
static PetscErrorCode mat_apply_transposed(Mat mat, Vec x, Vec y) { return run_mat(mat, APPLY_TRANSPOSED, x, y); }
static PetscErrorCode mat_diagonal(Mat mat, Vec diagonal) { return run_mat(mat, DIAGONAL, NULL, diagonal); }

static PetscErrorCode mat_destroy(Mat mat)
{
  shell *self = NULL;
  PetscFunctionBegin;
  PetscCall(MatShellGetContext(mat, &self));
  if (self) PetscCall(free_shell(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rham_petsc_shell_mat(rham_op *op, Mat *out)
{
  const rham_ctx *ctx = rham_space_ctx(rham_op_domain(op));
  PetscInt local_rows = 0, rows = 0, local_columns = 0, columns = 0;
  shell *self = NULL;
  PetscFunctionBegin;
  RHAM_PETSC_REQUIRE(out, "out is NULL");
  PetscCall(rham_petsc_sizes(rham_op_codomain(op), &local_rows, &rows));
  PetscCall(rham_petsc_sizes(rham_op_domain(op), &local_columns, &columns));
  PetscCall(MatCreateShell(rham_petsc_comm(ctx), local_rows, local_columns, rows, columns, NULL, out));
  PetscCall(MatShellSetOperation(*out, MATOP_DESTROY, (void (*)(void))mat_destroy));
  PetscCall(PetscNew(&self));
  self->op = rham_op_retain(op);
  PetscCall(MatShellSetContext(*out, self));
  PetscCall(MatShellSetOperation(*out, MATOP_MULT, (void (*)(void))mat_apply));
  PetscCall(MatShellSetOperation(*out, MATOP_MULT_TRANSPOSE, (void (*)(void))mat_apply_transposed));
  PetscCall(MatShellSetOperation(*out, MATOP_GET_DIAGONAL, (void (*)(void))mat_diagonal));
  if (rham_ctx_backend(ctx) == RHAM_CUDA) PetscCall(MatShellSetVecType(*out, VECCUDA));
  PetscCall(PetscObjectSetName((PetscObject)*out, rham_op_name(op)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

rham_status rham_petsc_mat(rham_op *op, Mat *out)
{
  if (out) *out = NULL;
  rham_ctx *ctx = rham_space_ctx(rham_op_domain(op));
  rham_status status = rham_petsc_enter(ctx);
  if (status == RHAM_OK) status = rham_petsc_leave(ctx, rham_petsc_shell_mat(op, out));
  if (status != RHAM_OK && out && *out) (void)MatDestroy(out);
  return status;
}

static PetscErrorCode run_pc(PC pc, task what, Vec x, Vec y)
{
  shell *self = NULL;
  PetscFunctionBegin;
  PetscCall(PCShellGetContext(pc, &self));
  PetscCall(run(self, what, x, y));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode pc_apply(PC pc, Vec x, Vec y) { return run_pc(pc, APPLY, x, y); }
static PetscErrorCode pc_apply_transposed(PC pc, Vec x, Vec y) { return run_pc(pc, APPLY_TRANSPOSED, x, y); }

static PetscErrorCode pc_destroy(PC pc)
{
  shell *self = NULL;
  PetscFunctionBegin;
  PetscCall(PCShellGetContext(pc, &self));
  if (self) PetscCall(free_shell(self));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode rham_petsc_shell_pc(rham_op *op, PC pc)
{
  shell *self = NULL;
  PetscFunctionBegin;
  RHAM_PETSC_REQUIRE(pc, "pc is NULL");
  PetscCall(PCSetType(pc, PCNONE)); /* ends an earlier shell */
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetDestroy(pc, pc_destroy));
  PetscCall(PetscNew(&self));
  self->op = rham_op_retain(op);
  PetscCall(PCShellSetContext(pc, self));
  PetscCall(PCShellSetApply(pc, pc_apply));
  PetscCall(PCShellSetApplyTranspose(pc, pc_apply_transposed));
  PetscCall(PCShellSetName(pc, rham_op_name(op)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

rham_status rham_petsc_set_pc(rham_op *op, PC pc)
{
  rham_ctx *ctx = rham_space_ctx(rham_op_domain(op));
  const rham_status status = rham_petsc_enter(ctx);
  return status == RHAM_OK ? rham_petsc_leave(ctx, rham_petsc_shell_pc(op, pc)) : status;
}
