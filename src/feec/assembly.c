#include "feec/assembly.h"

rham_stencil_desc rham_no_blocks(void)
{
  return (rham_stencil_desc){.zero_block = {{true, true, true}, {true, true, true}, {true, true, true}}};
}

rham_status rham_assembly_prepare(rham_assembly *assembly, rham_points *points, const rham_stencil *matrix,
                                  rham_atom test, rham_atom trial)
{
  if (!matrix->block[test.component][trial.component].stored) return RHAM_OK;
  rham_assembler **assembler = &assembly->assembler[points->region];
  if (!*assembler) {
    RHAM_TRY(RHAM_ALLOC(points->object.ctx, *assembler, 1));
    RHAM_TRY(rham_assembler_init(points, *assembler));
  }
  return rham_assembler_prepare(*assembler, matrix, test, trial);
}

void rham_assembly_free(rham_assembly *assembly)
{
  for (int region = 0; region < RHAM_REGION_COUNT; region++) {
    if (assembly->assembler[region]) rham_assembler_free(assembly->assembler[region]);
    free(assembly->assembler[region]);
  }
}

rham_status rham_assembly_run(rham_assembly *assembly, int count, const rham_form_term *terms,
                              rham_weight_visitor *visit, void *user)
{
  rham_ctx *ctx = terms->points->object.ctx;
  int64_t work = 0;
  for (int region = 0; region < RHAM_REGION_COUNT; region++)
    if (assembly->assembler[region]) work = RHAM_MAX(work, assembly->assembler[region]->work);
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, assembly->work, work));
  const rham_status status = rham_terms_visit(count, terms, rham_visit_atoms, &(rham_atom_visit){visit, user});
  rham_backend_free(ctx, assembly->work);
  assembly->work = NULL;
  return status;
}

void rham_assembly_add(rham_assembly *assembly, const rham_points *points, rham_assembled *to, rham_atom test,
                       rham_atom trial, const double *weight)
{
  rham_ctx *ctx = points->object.ctx;
  const rham_stencil_block *block = &to->matrix.block[test.component][trial.component];
  if (!block->stored) return;
  double *values = rham_buffer_backend(ctx, &to->matrix.values, RHAM_OVERWRITE);
  bool *started = &to->started[test.component][trial.component];
  rham_assemble(assembly->assembler[points->region], &to->matrix, test, trial, weight, *started, values,
                assembly->work);
  if (!*started) rham_zero(ctx, values + block->offset + block->size, rham_aligned(block->size) - block->size);
  *started = true;
}
