/* Choosing the fused kernel's instance and tiles for a term. */
#include "feec/fused.h"

#include "feec/fused_kernel.h"

enum { SHARED_DOUBLES = (64 << 10) / sizeof(double) };

static rham_ctx *ctx_of(const rham_free_term *term) { return term->term->points->object.ctx; }

/* The kernel numbers a side's quantities without gaps, and the pieces of each. */
typedef struct {
  int quantities, most_pieces, order;
  int quantity[RHAM_MAX_QUANTITIES];                          /* the term's number of each */
  int group[RHAM_MAX_QUANTITIES], place[RHAM_MAX_QUANTITIES]; /* by piece */
} grouping;

static grouping group_pieces(const rham_free_side *side)
{
  grouping g = {0};
  for (int p = 0; p < side->count; p++) {
    const bool continues = p > 0 && side->piece[p].quantity == side->piece[p - 1].quantity;
    if (!continues) g.quantity[g.quantities++] = side->piece[p].quantity;
    g.group[p] = g.quantities - 1;
    g.place[p] = continues ? g.place[p - 1] + 1 : 0;
    g.most_pieces = RHAM_MAX(g.most_pieces, g.place[p] + 1);
    for (int d = 0; d < 3; d++) g.order = RHAM_MAX(g.order, side->piece[p].band[d].width);
  }
  return g;
}

static bool choose_instance(const rham_free_term *term, rham_fused_args *args)
{
  const grouping test = group_pieces(&term->side[0]), trial = group_pieces(&term->side[1]);
  const int quantities = RHAM_MAX(test.quantities, trial.quantities);
  const int pieces = RHAM_MAX(test.most_pieces, trial.most_pieces), order = RHAM_MAX(test.order, trial.order);
  args->order = RHAM_MAX(order, RHAM_FUSED_LEAST_ORDER);
  args->quantities = quantities > 1 ? RHAM_FUSED_QUANTITIES : 1;
  args->pieces = pieces == 1 ? 1 : quantities > 1 ? 2 : 3;
  return order <= RHAM_FUSED_MOST_ORDER && quantities <= args->quantities && pieces <= args->pieces;
}

/* Tiles of at most `most` points along one axis, of whole cells if one fits. */
static void cut_axis(const rham_free_term *term, int d, int most, rham_fused_args *args)
{
  rham_fused_tiling *t = &args->tiling;
  const rham_band *band = &term->side[0].piece[0].band[d];
  const int unit = term->per_cell[d] <= most ? term->per_cell[d] : 1, points = term->points[d];
  t->points[d] = points;
  t->tile[d] = RHAM_MIN(most / unit * unit, points);
  t->tiles[d] = rham_pieces(points, t->tile[d]);
  t->span[d] = 0;
  for (int first = 0; first < points; first += t->tile[d]) {
    const int last = RHAM_MIN(first + t->tile[d], points) - 1;
    t->span[d] =
        RHAM_MAX(t->span[d], rham_band_run(band, last)->first - rham_band_run(band, first)->first + args->order);
  }
}

/* The same for the product and its transpose. */
static bool plan(const rham_free_term *term, rham_fused_args *args)
{
  if (rham_free_point_count(term) == 0 || term->side[0].count == 0 || !choose_instance(term, args)) return false;
  const int *shape = ctx_of(term)->shape;
  args->tiling.per_cell = term->per_cell[0];
  cut_axis(term, 2, shape[RHAM_SHAPE_FREE_RUN], args);
  cut_axis(term, 1, RHAM_MIN(shape[RHAM_SHAPE_FREE_THREADS] / args->tiling.tile[2], 32), args);
  for (int cells = shape[RHAM_SHAPE_FREE_CELLS]; cells > 0; cells /= 2) {
    cut_axis(term, 0, cells * term->per_cell[0], args);
    if (rham_fused_layout_of(&args->tiling, args->order, args->quantities * args->pieces).size <= SHARED_DOUBLES)
      return true;
  }
  return false;
}

int64_t rham_fused_work(const rham_free_term *term)
{
  rham_fused_args args = {0};
  if (!plan(term, &args)) return 0;
  const int boxes =
      RHAM_MAX(rham_view_patch(term->side[0].view)->components, rham_view_patch(term->side[1].view)->components);
  return rham_fused_tile_count(&args.tiling) * boxes * rham_fused_box_size(&args.tiling);
}

/* These return false if a table did not reach the device; the failure is then deferred. */
static bool fill_slots(rham_ctx *ctx, const rham_free_side *side, int pieces, const int box[3], rham_fused_slot *slots)
{
  const grouping g = group_pieces(side);
  for (int p = 0; p < side->count; p++) {
    const rham_free_factor *f = &side->piece[p];
    rham_fused_slot *slot = &slots[g.group[p] * pieces + g.place[p]];
    slot->offset = rham_view_patch(side->view)->offset[f->component];
    slot->box = box[f->component];
    for (int d = 0; d < 3; d++) {
      slot->width[d] = f->band[d].width, slot->columns[d] = f->band[d].columns;
      slot->values[d] = rham_table_read(ctx, &f->band[d].values);
      if (!slot->values[d]) return false;
    }
  }
  return true;
}

/* Gives a box to each component of the output that has a piece. */
static bool fill_components(rham_ctx *ctx, const rham_free_side *side, double *patch, int box[3],
                            rham_fused_sum_args *sum)
{
  for (const rham_free_factor *f = side->piece; f < side->piece + side->count; f++) {
    if (box[f->component] >= 0) continue;
    box[f->component] = sum->tiling.boxes++;
    rham_fused_component *component = &sum->component[box[f->component]];
    component->patch = patch + rham_view_patch(side->view)->offset[f->component];
    for (int d = 0; d < 3; d++) {
      component->columns[d] = f->band[d].columns;
      component->support[d] = rham_table_read(ctx, &f->back[d].runs);
      sum->tiling.runs[d] = rham_table_read(ctx, &side->piece[0].band[d].runs);
      if (!component->support[d] || !sum->tiling.runs[d]) return false;
    }
  }
  return true;
}

static void fill_weights(const rham_free_term *term, bool transposed, rham_fused_args *args)
{
  const grouping to = group_pieces(&term->side[transposed]), from = group_pieces(&term->side[!transposed]);
  for (int k = 0; k < to.quantities; k++)
    for (int l = 0; l < from.quantities; l++) {
      const int pair = term->coupling[transposed].pair[to.quantity[k]][from.quantity[l]];
      if (pair >= 0) args->weights[k][l] = term->weights + pair * rham_free_point_count(term);
    }
}

bool rham_fused_product(const rham_free_term *term, bool transposed, const double *in, double *out, double *work)
{
  rham_ctx *ctx = ctx_of(term);
  rham_fused_args args = {.patch = in};
  if (!plan(term, &args)) return false;
  args.shares = work;
  rham_fused_sum_args sum = {.tiling = args.tiling, .shares = work};
  int box[3] = {-1, -1, -1};
  if (fill_components(ctx, &term->side[transposed], out, box, &sum) &&
      fill_slots(ctx, &term->side[transposed], args.pieces, box, args.out) &&
      fill_slots(ctx, &term->side[!transposed], args.pieces, box, args.in)) {
    args.tiling = sum.tiling;
    fill_weights(term, transposed, &args);
    RHAM_CUDA_ONLY(rham_fused_cuda(ctx, &args, &sum));
  }
  return true;
}
