#include "feec/probe.h"

#include "mapping/mapping.h"

/* As shares of the innermost cell's width. Within the first, a quantity that vanishes on the pole is summed without its
 * ring 0, which holds only rounding that the push would magnify. Within the second, a push with second derivatives of
 * F has lost most of its digits. Within the third, the limit is the value to the last bit. */
static const double near_pole = 1e-3, curved_is_lost = 1e-5, as_on_pole = 1e-50;

static int place_factor(rham_probe_layout *layout, rham_probe_factor factor)
{
  for (const rham_probe_factor *known = layout->factors; known < layout->factors + layout->factor_count; known++)
    if (known->direction == factor.direction && known->derivative == factor.derivative &&
        known->basis == factor.basis && known->vanishing == factor.vanishing)
      return known->place;
  factor.place = layout->length;
  layout->length += rham_spline_order(layout->derham->grid->spline[factor.direction], factor.basis);
  layout->factors[layout->factor_count++] = factor;
  return factor.place;
}

rham_status rham_probe_lay_out(const rham_derham *derham, const rham_operand *operand, rham_probe_layout *layout)
{
  *layout = (rham_probe_layout){.derham = derham, .length = 3};
  rham_operand_plan *plan = &layout->operand;
  RHAM_TRY(rham_operand_plan_of(derham->object.ctx, operand, plan));
  /* Under C0, densities and the third component of a 2-form do not vanish on the pole. */
  layout->has_pole_limit = derham->pole == RHAM_POLE_C1 ? rham_push_has_pole_limit(plan->push)
                                                        : derham->pole == RHAM_POLE_C0 && plan->push == RHAM_PUSH_1;
  const rham_tensor *tensor = rham_tensor_of(derham->tensor[rham_operand_space(operand)]);
  for (int p = 0; p < plan->pieces; p++)
    for (int d = 0; d < 3; d++) {
      const rham_piece *piece = &plan->piece[p];
      const bool vanishing = d == 0 && layout->has_pole_limit && rham_vanishes_on_pole(plan->push, piece->quantity);
      const rham_basis basis = tensor->basis[piece->atom.component][d];
      layout->factor_place[p][d] =
          place_factor(layout, (rham_probe_factor){d, piece->atom.order[d], basis, .vanishing = vanishing});
    }
  layout->matrix_place = layout->length;
  if (plan->push != RHAM_PUSH_NONE) layout->length += plan->size * plan->quantities;
  return RHAM_OK;
}

/* In the innermost cell; on the pole, the derivative by eta1. A differentiated N spline is a difference of D splines,
 * so there it is the first D spline that is left out. */
static void fill_without_ring_0(const rham_spline *radial, const rham_probe_factor *factor, double eta1, double *values)
{
  rham_spline_values(radial, factor->derivative ? RHAM_D : factor->basis, eta1 == 0, 0, eta1, values);
  values[0] = 0;
  if (!factor->derivative) return;
  values[radial->degree] = 0;
  for (int i = radial->degree; i > 0; i--) values[i] = values[i - 1] - values[i];
}

/* Returns whether the matrix exists. */
static bool fill_matrix(const rham_probe_layout *layout, const double eta[3], double *matrix)
{
  const rham_mapping *mapping = layout->derham->mapping;
  const int push = layout->operand.push;
  const bool has_pole = rham_mapping_has_pole(mapping), on_pole = has_pole && eta[0] == 0;
  if (on_pole && !layout->has_pole_limit && push != RHAM_PUSH_V) return false;
  if (has_pole && rham_push_is_curved(push) && eta[0] < curved_is_lost * layout->derham->grid->spline[0]->breaks[1])
    return false;
  rham_mapped at;
  rham_mapping_at(&mapping->view, on_pole || rham_push_is_curved(push) ? 2 : 1, eta, &at);
  if (on_pole && layout->has_pole_limit)
    for (int i = 0; i < 3; i++) at.df[3 * i + 1] = at.d2f[9 * i + 1];
  rham_push_matrix(push, at.df, at.d2f, matrix, 1);
  for (int n = 0; n < layout->length - layout->matrix_place; n++)
    if (!isfinite(matrix[n])) return false;
  return true;
}

static int coordinate_of_cell(const rham_grid *grid, int d, int cell)
{
  int coordinate = 0;
  while (grid->cell_cuts[d][coordinate + 1] <= cell) coordinate++;
  return coordinate;
}

rham_point_flag rham_probe_record(const rham_probe_layout *layout, const double given[3], double *record, int *owner)
{
  const rham_grid *grid = layout->derham->grid;
  double eta[3] = {given[0], given[1], given[2]};
  for (int d = 0; d < 3; d++)
    if (!(eta[d] >= 0 && eta[d] <= 1)) return RHAM_POINT_OUTSIDE;
  const double innermost = grid->spline[0]->breaks[1];
  if (layout->has_pole_limit && eta[0] < as_on_pole * innermost) eta[0] = 0;
  if (layout->operand.push != RHAM_PUSH_NONE && !fill_matrix(layout, eta, record + layout->matrix_place))
    return RHAM_POINT_SINGULAR;

  int cell[3];
  *owner = 0;
  for (int d = 0; d < 3; d++) {
    cell[d] = rham_spline_cell(grid->spline[d], eta[d]);
    record[d] = grid->spline[d]->first[cell[d]];
    *owner = *owner * grid->ranks[d] + coordinate_of_cell(grid, d, cell[d]);
  }
  for (const rham_probe_factor *f = layout->factors; f < layout->factors + layout->factor_count; f++) {
    const int d = f->direction;
    if (f->vanishing && eta[0] < near_pole * innermost)
      fill_without_ring_0(grid->spline[0], f, eta[0], record + f->place);
    else rham_spline_values(grid->spline[d], f->basis, f->derivative, cell[d], eta[d], record + f->place);
  }
  return RHAM_POINT_OK;
}
