/* The product of a matrix-free term. The device sweeps whole arrays where fused.h does not apply. On the CPU each
 * thread walks through its cells of the outer direction with a ring of planes, so that only the weights come from
 * memory. */
#include "feec/free_term.h"
#include "feec/fused.h"

static rham_ctx *ctx_of(const rham_free_term *self) { return self->term->points->object.ctx; }

static int64_t sweep_work(const rham_band band[3])
{
  return rham_sweep3_work((const rham_band *[3]){band, band + 1, band + 2});
}

static void sweep(rham_ctx *ctx, const rham_band band[3], const double *in, double *out, bool add, double *work)
{
  rham_sweep3(ctx, (const rham_band *[3]){band, band + 1, band + 2}, in, out, add, work);
}

static int64_t quantities_size(const rham_free_term *self)
{
  return rham_aligned((self->coupling[0].inputs + self->coupling[0].outputs) * rham_free_point_count(self));
}

static void multiply_on_device(const rham_free_term *self, bool transposed, const double *x, double *y, double *work)
{
  rham_ctx *ctx = ctx_of(self);
  const rham_free_side *from = &self->side[!transposed], *to = &self->side[transposed];
  const int64_t count = rham_free_point_count(self);
  const rham_weigh_args args = {self->coupling[transposed], self->weights, work,
                                work + self->coupling[transposed].inputs * count, count};
  for (const rham_free_factor *f = from->piece; f < from->piece + from->count; f++)
    sweep(ctx, f->band, x + rham_view_patch(from->view)->offset[f->component], work + f->quantity * count,
          f > from->piece && f[-1].quantity == f->quantity, work + quantities_size(self));
  RHAM_CUDA_ONLY(rham_weigh_cuda(ctx, &args, count));
  for (const rham_free_factor *f = to->piece; f < to->piece + to->count; f++)
    sweep(ctx, f->back, args.out + f->quantity * count, y + rham_view_patch(to->view)->offset[f->component], true,
          work + quantities_size(self));
}

static int64_t plane_size(const rham_free_term *self, const rham_free_factor *f)
{
  return rham_staggered(f->band[1].columns * rham_free_line_stride(self));
}

/* One side of one thread: ring[p] holds piece p's planes `first` to `end` - 1, each in slot (plane modulo order). */
typedef struct {
  const rham_free_term *self;
  const rham_free_side *side;
  double *patch, *ring[RHAM_MAX_QUANTITIES];
  int first[RHAM_MAX_QUANTITIES], end[RHAM_MAX_QUANTITIES];
} rings;

/* Returns the room that they take; with no memory, that alone. */
static int64_t place_rings(rings *r, double *memory)
{
  int64_t size = 0;
  for (int p = 0; p < r->side->count; p++) {
    const rham_free_factor *f = &r->side->piece[p];
    if (memory) r->ring[p] = f->ring == p ? memory + size : r->ring[f->ring];
    if (f->ring == p) size += f->band[0].width * plane_size(r->self, f);
  }
  return size;
}

static double *slot(const rings *r, int p, int plane)
{
  const rham_free_factor *f = &r->side->piece[p];
  return r->ring[p] + plane % f->band[0].width * plane_size(r->self, f);
}

static double *patch_plane(const rings *r, int p, int plane)
{
  const rham_free_factor *f = &r->side->piece[p];
  return r->patch + rham_view_patch(r->side->view)->offset[f->component] +
         (int64_t)plane * f->band[1].columns * f->band[2].columns;
}

/* Add the output planes below `limit` to the patch. */
static void flush(rings *r, int limit)
{
  for (int p = 0; p < r->side->count; p++) {
    const rham_free_factor *f = &r->side->piece[p];
    for (; f->ring == p && r->first[p] < RHAM_MIN(limit, r->end[p]); r->first[p]++)
      rham_sweep_rows(ctx_of(r->self), &f->back[2], 0, f->back[2].rows, f->band[1].columns, 1, slot(r, p, r->first[p]),
                      patch_plane(r, p, r->first[p]), true, 1);
  }
}

/* Bring in the planes alive on a cell: swept from the patch, or zero for the output. */
static void advance(rings *r, bool input, int first, rham_free_piece *pieces)
{
  for (int p = 0; p < r->side->count; p++) {
    const rham_free_factor *f = &r->side->piece[p];
    if (r->end[p] <= first) r->first[p] = r->end[p] = first;
    for (; f->ring == p && r->end[p] < first + f->band[0].width; r->end[p]++) {
      double *plane = slot(r, p, r->end[p]);
      if (input)
        rham_sweep_rows(ctx_of(r->self), &f->band[2], 0, f->band[2].rows, f->band[1].columns, 1,
                        patch_plane(r, p, r->end[p]), plane, false, 1);
      else rham_zero(ctx_of(r->self), plane, plane_size(r->self, f));
    }
    pieces[p] = (rham_free_piece){.quantity = f->quantity, .outer = &f->band[0], .middle = &f->band[1]};
    for (int a = 0; a < f->band[0].width; a++) pieces[p].plane[a] = slot(r, p, first + a);
  }
}

static int64_t kernel_work(const rham_free_term *self)
{
  int most = 0;
  for (int s = 0; s < 2; s++)
    for (int p = 0; p < self->side[s].count; p++) most = RHAM_MAX(most, self->side[s].piece[p].band[1].columns);
  return rham_free_work(most * self->per_cell[0]);
}

static int64_t thread_work(const rham_free_term *self)
{
  return kernel_work(self) + place_rings(&(rings){.self = self, .side = &self->side[0]}, NULL) +
         place_rings(&(rings){.self = self, .side = &self->side[1]}, NULL);
}

static int first_plane(const rham_free_term *self, int cell)
{
  const rham_band *outer = &self->side[0].piece[0].band[0];
  return cell * self->per_cell[0] < outer->rows ? rham_band_run(outer, cell * self->per_cell[0])->first : INT32_MAX;
}

/* Leaves in the output rings the planes that later cells reach too. */
static void multiply_cells(rings *in, rings *out, bool transposed, int first, int end, double *work)
{
  const rham_free_term *self = in->self;
  rham_free_args args = {.coupling = &self->coupling[transposed],
                         .alone = self->alone,
                         .alone_count = self->alone_count,
                         .in_count = in->side->count,
                         .out_count = out->side->count,
                         .points = self->per_cell[0],
                         .middle_points = self->points[1],
                         .points_per_cell = self->per_cell[1],
                         .vectors = rham_free_vectors(self),
                         .pairs = self->pairs,
                         .line_stride = rham_free_line_stride(self),
                         .work = work};
  work += kernel_work(self);
  place_rings(out, work + place_rings(in, work));
  for (int cell = first; cell < end; cell++) {
    advance(in, true, first_plane(self, cell), args.in);
    advance(out, false, first_plane(self, cell), args.out);
    args.first_point = cell * args.points;
    args.weights = self->weights + self->weight_count / self->points[0] * args.first_point;
    RHAM_HOT_CALL(ctx_of(self), rham_free_cell)(&args);
    flush(out, first_plane(self, cell + 1));
  }
}

enum { MOST_SLABS = 128 };

static int slab_count(const rham_free_term *self)
{
  return RHAM_MIN(RHAM_MIN(ctx_of(self)->threads, MOST_SLABS), self->points[0] / self->per_cell[0]);
}

int64_t rham_free_product_work(const rham_free_term *self)
{
  if (!rham_on_device(ctx_of(self))) return slab_count(self) * thread_work(self);
  int64_t most = rham_fused_work(self);
  if (most > 0) return most;
  for (int s = 0; s < 2; s++)
    for (const rham_free_factor *f = self->side[s].piece; f < self->side[s].piece + self->side[s].count; f++) {
      const int64_t forth = sweep_work(f->band), back = sweep_work(f->back);
      most = RHAM_MAX(most, RHAM_MAX(forth, back));
    }
  return quantities_size(self) + most;
}

void rham_free_product(const rham_free_term *self, bool transposed, const double *in, double *out, double *work)
{
  rham_ctx *ctx = ctx_of(self);
  rham_zero(ctx, out, rham_view_patch(self->side[transposed].view)->size);
  if (rham_free_point_count(self) == 0 || self->side[0].count == 0) return;
  if (rham_on_device(ctx)) {
    if (!rham_fused_product(self, transposed, in, out, work)) multiply_on_device(self, transposed, in, out, work);
    return;
  }
  const int64_t cells = self->points[0] / self->per_cell[0], share = thread_work(self);
  const int slabs = slab_count(self);
  rings results[MOST_SLABS];
  RHAM_PARALLEL_FOR(slabs, self->weight_count)
  for (int slab = 0; slab < slabs; slab++) {
    rings given = {.self = self, .side = &self->side[!transposed], .patch = (double *)in};
    results[slab] = (rings){.self = self, .side = &self->side[transposed], .patch = out};
    multiply_cells(&given, &results[slab], transposed, (int)(cells * slab / slabs), (int)(cells * (slab + 1) / slabs),
                   work + slab * share);
  }
  for (int slab = 0; slab < slabs; slab++) flush(&results[slab], INT32_MAX);
}
