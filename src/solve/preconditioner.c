#include "rham/solve.h"

#include "solve/methods.h"

#include <stdio.h>

static rham_status build_jacobi(rham_op *form, rham_derham *derham, rham_space_id id, rham_op **out)
{
  (void)derham, (void)id;
  RHAM_TRY(rham_op_jacobi(form, out));
  snprintf((*out)->name, sizeof(*out)->name, "Jacobi preconditioner");
  return RHAM_OK;
}

/* In the order in which RHAM_PRECONDITIONER_AUTO tries them. */
static const struct {
  rham_preconditioner_method method;
  const char *name;
  rham_preconditioner_builder *build;
} methods[] = {
    {RHAM_PRECONDITIONER_AVERAGED, "averaged", rham_averaged_build},
    {RHAM_PRECONDITIONER_SCALED, "scaled", rham_scaled_build},
    {RHAM_PRECONDITIONER_JACOBI, "Jacobi", build_jacobi},
};

static rham_status create(rham_op *form, const rham_preconditioner_desc *desc, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(form);
  RHAM_REQUIRE_RESERVED(ctx, desc);
  rham_derham *derham;
  rham_space_id test, trial;
  RHAM_TRY(rham_form_describe(form, &derham, &test, &trial));
  RHAM_REQUIRE(ctx, test == trial, "form maps '%s' to '%s', but a preconditioner needs one space", form->domain->name,
               form->codomain->name);

  const bool automatic = desc->method == RHAM_PRECONDITIONER_AUTO;
  for (size_t m = 0; m < sizeof methods / sizeof *methods; m++) {
    if (!automatic && desc->method != methods[m].method) continue;
    const rham_status status = methods[m].build(form, derham, test, out);
    if (status != RHAM_ERR_UNSUPPORTED) return status;
    rham_op_release(out);
    if (automatic) continue;
    rham_prefix_message(ctx, "desc->method: the %s preconditioner does not apply: ", methods[m].name);
    return status;
  }
  if (automatic) return RHAM_ERR_UNSUPPORTED;
  return RHAM_FAIL(ctx, RHAM_ERR_ARGUMENT, "desc->method is %d, which is not a method", (int)desc->method);
}

rham_status rham_preconditioner_create(rham_op *form, const rham_preconditioner_desc *desc, rham_op **out)
{
  rham_ctx *ctx = rham_ctx_of(form);
  RHAM_START(ctx, out);
  return rham_finish(ctx, create(form, desc ? desc : &(rham_preconditioner_desc){0}, out), out);
}
