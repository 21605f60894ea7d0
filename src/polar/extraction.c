/* E, P and L as operators: a view whose patch is the rank's own part of the tensor-product vector. */
#include "polar/view.h"

typedef struct {
  rham_op op;
  rham_view *view;
  rham_polar *polar; /* lent by the view */
} extraction_op;

static void apply(rham_op *op, const double *x, double *y)
{
  rham_view_reduce_owned(((extraction_op *)op)->view, x, y);
}
static void apply_transposed(rham_op *op, const double *x, double *y)
{
  rham_view_fill(((extraction_op *)op)->view, x, y);
}

static rham_status list_entries(rham_op *op, rham_entries *entries)
{
  extraction_op *self = (extraction_op *)op;
  if (self->polar) RHAM_TRY(rham_polar_refresh(self->polar));
  const rham_patch *owned = rham_view_patch(self->view);
  for (int c = 0; c < owned->components; c++)
    for (int64_t n = 0; n < rham_box_size(&owned->box[c]); n++) {
      int index[3];
      rham_box_index(&owned->box[c], n, index);
      RHAM_TRY(rham_view_add_entry(self->view, c, index, NULL, c, index, 1, entries));
    }
  return RHAM_OK;
}

static void destroy(rham_op *op) { rham_drop(&((extraction_op *)op)->view); }

static const rham_op_methods methods = {apply, apply_transposed, list_entries, destroy};

rham_status rham_view_operator(const rham_view_desc *desc, const char *name, rham_op **out)
{
  RHAM_TRY(rham_op_new(sizeof(extraction_op), &methods, name, desc->tensor,
                       desc->polar ? desc->polar->space : desc->tensor, out));
  extraction_op *self = (extraction_op *)*out;
  rham_view_desc owned = *desc;
  owned.patch = rham_patch_owned(desc->tensor);
  self->polar = desc->polar;
  return rham_view_create(&owned, &self->view);
}
