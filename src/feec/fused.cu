/* A thread keeps one point of the tile's cross-section and walks along the outer axis. The planes of coefficients that
 * are alive on its cell, already swept along the other two axes, stay in its registers, and so do the sums that go back
 * to them. Shared memory is used only when a plane enters or leaves. */
#include "core/launch.cuh"
#include "feec/fused_kernel.h"

namespace {

/* One thread's view of its block's tile. Bands are padded with zeros to ORDER. */
template <int ORDER, int SLOTS> struct tile_walk {
  const rham_fused_args &a;
  const rham_fused_tiling &t;
  const rham_fused_layout at;
  double *const shared;
  const int q2, q3;                  /* the thread's point in the cross-section */
  int start[3], count[3], corner[3]; /* the tile's points, and its first functions */
  int first2, first3;                /* the thread's first functions, from the corner */
  double in[SLOTS][ORDER], out[SLOTS][ORDER];

  __device__ __forceinline__ explicit tile_walk(const rham_fused_args &args)
      : a(args), t(args.tiling), at(rham_fused_layout_of(&t, ORDER, SLOTS)), shared(rham_dynamic_shared<double>()),
        q2((int)threadIdx.y), q3((int)threadIdx.x), in{}, out{}
  {
    int tile = (int)blockIdx.x;
#pragma unroll
    for (int d = 2; d >= 0; d--) {
      start[d] = tile % t.tiles[d] * t.tile[d];
      count[d] = min(t.tile[d], t.points[d] - start[d]);
      corner[d] = t.runs[d][start[d]].first;
      tile /= t.tiles[d];
    }
    first2 = q2 < count[1] ? first(1, q2) : 0;
    first3 = q3 < count[2] ? first(2, q3) : 0;
  }

  __device__ __forceinline__ int first(int d, int q) const { return t.runs[d][start[d] + q].first - corner[d]; }
  __device__ __forceinline__ int thread() const { return q2 * t.tile[2] + q3; }
  __device__ __forceinline__ int threads() const { return t.tile[1] * t.tile[2]; }

  /* Row q of a band; the slots of the output follow those of the input. */
  __device__ __forceinline__ int pitch(int d) const { return d == 0 ? ORDER : rham_fused_pitch(t.span[d]); }
  __device__ __forceinline__ double *band(int d, int slot, int q) const
  {
    return shared + (d == 0 ? at.outer : d == 1 ? at.middle : at.inner) + (slot * t.tile[d] + q) * pitch(d);
  }
  __device__ __forceinline__ double *line(int lines, int slot, int j2) const
  {
    return shared + lines + (slot * t.span[1] + j2) * rham_fused_pitch(t.tile[2]);
  }
  __device__ __forceinline__ double &plane(int slot, int q) const
  {
    return shared[at.plane + (slot * t.tile[1] + q) * t.tile[2] + q3];
  }
  __device__ __forceinline__ rham_run &support(int d, int j) const
  {
    return reinterpret_cast<rham_run *>(shared + at.runs)[d == 1 ? j : t.span[1] + j];
  }

  template <int D> __device__ __forceinline__ void load_bands() const
  {
#pragma unroll 1
    for (int e = thread(); e < 2 * SLOTS * t.tile[D] * pitch(D); e += threads()) {
      const int row = e / pitch(D), slot = row / t.tile[D], q = row % t.tile[D];
      const rham_fused_slot &piece = slot < SLOTS ? a.in[slot] : a.out[slot - SLOTS];
      const int k = q >= count[D] ? -1 : e % pitch(D) - (D == 0 ? 0 : first(D, q));
      band(D, 0, 0)[e] =
          k >= 0 && k < piece.width[D] ? __ldg(piece.values[D] + (int64_t)(start[D] + q) * piece.width[D] + k) : 0;
    }
#pragma unroll 1
    for (int j = thread(); D > 0 && j < t.span[D]; j += threads()) {
      int before = 0, until = 0;
      for (int q = 0; q < count[D]; q++) {
        const int alive = first(D, q);
        before += alive + ORDER <= j, until += alive <= j;
      }
      support(D, j).first = before, support(D, j).count = until - before;
    }
  }

  /* From a plane of the patch to lines_in. */
  __device__ __forceinline__ void sweep_inner(int j1) const
  {
#pragma unroll 1
    for (int e = q2; e < SLOTS * t.span[1]; e += t.tile[1]) {
      const int slot = SLOTS == 1 ? 0 : e / t.span[1], j2 = e - slot * t.span[1];
      const rham_fused_slot &piece = a.in[slot];
      double sum = 0;
      if (corner[0] + j1 < piece.columns[0] && corner[1] + j2 < piece.columns[1]) {
        const int64_t pencil = (int64_t)(corner[0] + j1) * piece.columns[1] + corner[1] + j2;
        const double *x = a.patch + piece.offset + pencil * piece.columns[2] + corner[2] + first3;
        const double *basis = band(2, slot, q3) + first3;
#pragma unroll
        for (int k = 0; k < ORDER; k++) sum += basis[k] * (k < piece.width[2] ? __ldg(x + k) : 0);
      }
      line(at.lines_in, slot, j2)[q3] = sum;
    }
  }

  __device__ __forceinline__ double sweep_middle(int slot) const
  {
    double sum = 0;
#pragma unroll
    for (int k = 0; k < ORDER; k++) sum += band(1, slot, q2)[first2 + k] * line(at.lines_in, slot, first2 + k)[q3];
    return sum;
  }

  /* From the plane to lines_out. */
  __device__ __forceinline__ void sweep_middle_back() const
  {
#pragma unroll 1
    for (int e = q2; e < SLOTS * t.span[1]; e += t.tile[1]) {
      const int slot = SLOTS == 1 ? 0 : e / t.span[1], j2 = e - slot * t.span[1];
      const int begin = support(1, j2).first, end = begin + support(1, j2).count;
      double sum = 0;
      for (int q = begin; q < end; q++) sum += band(1, SLOTS + slot, q)[j2] * plane(slot, q);
      line(at.lines_out, slot, j2)[q3] = sum;
    }
  }

  /* From lines_out to a plane of each of the tile's boxes. */
  __device__ __forceinline__ void sweep_inner_back(int j1) const
  {
    const int area = t.span[1] * t.span[2];
#pragma unroll 1
    for (int e = thread(); e < t.boxes * area; e += threads()) {
      const int box = SLOTS == 1 ? 0 : e / area, place = e - box * area, j2 = place / t.span[2], j3 = place % t.span[2];
      const int begin = support(2, j3).first, end = begin + support(2, j3).count;
      double sum = 0;
#pragma unroll 1
      for (int slot = 0; slot < SLOTS; slot++) {
        if (a.out[slot].box != box) continue;
        for (int q = begin; q < end; q++) sum += band(2, SLOTS + slot, q)[j3] * line(at.lines_out, slot, j2)[q];
      }
      a.shares[(((int64_t)blockIdx.x * t.boxes + box) * t.span[0] + j1) * area + place] = sum;
    }
  }

  /* Plane j1 leaves the registers, if it is one of the tile's, and plane j1 + ORDER may enter them. */
  __device__ __forceinline__ void advance(int j1, bool enters)
  {
    if (enters) sweep_inner(j1 + ORDER);
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) plane(slot, q2) = out[slot][0];
    __syncthreads();
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
#pragma unroll
      for (int k = 1; k < ORDER; k++) in[slot][k - 1] = in[slot][k], out[slot][k - 1] = out[slot][k];
      in[slot][ORDER - 1] = enters ? sweep_middle(slot) : 0;
      out[slot][ORDER - 1] = 0;
    }
    if (j1 >= 0) sweep_middle_back();
    __syncthreads();
    if (j1 >= 0) sweep_inner_back(j1);
  }

  template <int N> __device__ __forceinline__ void load_weights(int q1, bool wanted, double (&weight)[N][N]) const
  {
    const int64_t point = ((int64_t)(start[0] + q1) * t.points[1] + start[1] + q2) * t.points[2] + start[2] + q3;
    wanted = wanted && q2 < count[1] && q3 < count[2];
#pragma unroll
    for (int n = 0; n < N * N; n++) {
      const double *weights = a.weights[n / N][n % N];
      weight[n / N][n % N] = wanted && weights ? __ldg(weights + point) : 0;
    }
  }

  /* To the point, times its weights, and back. */
  template <int N> __device__ __forceinline__ void visit(int q1, const double (&weight)[N][N])
  {
    double given[N] = {}, weighed[N] = {};
#pragma unroll
    for (int n = 0; n < SLOTS * ORDER; n++)
      given[n / ORDER / (SLOTS / N)] += band(0, n / ORDER, q1)[n % ORDER] * in[n / ORDER][n % ORDER];
#pragma unroll
    for (int n = 0; n < N * N; n++) weighed[n / N] += weight[n / N][n % N] * given[n % N];
#pragma unroll
    for (int n = 0; n < SLOTS * ORDER; n++)
      out[n / ORDER][n % ORDER] += band(0, SLOTS + n / ORDER, q1)[n % ORDER] * weighed[n / ORDER / (SLOTS / N)];
  }
};

/* Each operand has up to QUANTITIES quantities, which are sums of up to PIECES pieces. A vector would take a few
 * registers too many for two blocks on a multiprocessor, unless told. */
template <int ORDER, int QUANTITIES, int PIECES>
__global__ void __launch_bounds__(RHAM_MOST_FREE_THREADS, QUANTITIES == 3 && PIECES == 1 ? 2 : 1)
    fused_kernel(const __grid_constant__ rham_fused_args a)
{
  /* Points whose weights are asked for together, and before the barriers: enough loads to hide memory's latency. */
  constexpr int BATCH = QUANTITIES == 1 ? ORDER : 1;
  tile_walk<ORDER, QUANTITIES * PIECES> walk(a);
  walk.template load_bands<0>();
  walk.template load_bands<1>();
  walk.template load_bands<2>();
  __syncthreads();
  for (int q1 = 0, j1 = -ORDER, left = 0;;) {
    if (left == 0 && q1 < walk.count[0]) left = a.tiling.per_cell;
    const int batch = min(BATCH, left);
    double weights[BATCH][QUANTITIES][QUANTITIES];
#pragma unroll
    for (int n = 0; n < BATCH; n++) walk.load_weights(q1 + n, n < batch, weights[n]);
      /* After the last point, all planes leave. */
#pragma unroll 1
    for (const int target = batch ? walk.first(0, q1) : j1 + ORDER; j1 < target; j1++) walk.advance(j1, batch > 0);
    if (batch == 0) return;
#pragma unroll
    for (int n = 0; n < BATCH; n++)
      if (n < batch) walk.visit(q1 + n, weights[n]);
    q1 += batch, left -= batch;
  }
}

/* One thread a coefficient; blockIdx.y is the box. */
__global__ void __launch_bounds__(RHAM_BLOCK) fused_sum_kernel(const __grid_constant__ rham_fused_sum_args a)
{
  const rham_fused_tiling &t = a.tiling;
  const rham_fused_component &c = a.component[blockIdx.y];
  const int64_t entry = rham_global_thread(), pencil = entry / c.columns[2];
  if (pencil >= (int64_t)c.columns[0] * c.columns[1]) return;
  const int j[3] = {(int)(pencil / c.columns[1]), (int)(pencil % c.columns[1]), (int)(entry % c.columns[2])};
  int begin[3], end[3];
#pragma unroll
  for (int d = 0; d < 3; d++) {
    const rham_run points = c.support[d][j[d]];
    begin[d] = points.first / t.tile[d];
    end[d] = points.count > 0 ? (points.first + points.count - 1) / t.tile[d] + 1 : 0;
  }
  const auto place = [&](int d, int tile) { return j[d] - t.runs[d][tile * t.tile[d]].first; };
  double sum = 0;
  for (int t1 = begin[0]; t1 < end[0]; t1++)
    for (int t2 = begin[1]; t2 < end[1]; t2++) {
      const int line = (place(0, t1) * t.span[1] + place(1, t2)) * t.span[2];
#pragma unroll 1
      for (int t3 = begin[2]; t3 < end[2]; t3++) {
        const int64_t box = (((int64_t)t1 * t.tiles[1] + t2) * t.tiles[2] + t3) * t.boxes + blockIdx.y;
        sum += __ldg(a.shares + box * rham_fused_box_size(&t) + line + place(2, t3));
      }
    }
  c.patch[entry] = sum;
}

template <int QUANTITIES, int PIECES, int ORDER = RHAM_FUSED_LEAST_ORDER>
void launch_order(rham_ctx *ctx, const rham_fused_args &a)
{
  if constexpr (ORDER < RHAM_FUSED_MOST_ORDER)
    if (a.order > ORDER) return launch_order<QUANTITIES, PIECES, ORDER + 1>(ctx, a);
  const rham_fused_tiling &t = a.tiling;
  rham_launch<fused_kernel<ORDER, QUANTITIES, PIECES>>(
      ctx, rham_blocks(rham_fused_tile_count(&t), 1), dim3((unsigned)t.tile[2], (unsigned)t.tile[1]), a,
      (size_t)rham_fused_layout_of(&t, ORDER, QUANTITIES * PIECES).size * sizeof(double));
}

} // namespace

void rham_fused_cuda(rham_ctx *ctx, const rham_fused_args *args, const rham_fused_sum_args *sum)
{
  if (args->quantities == 1 && args->pieces == 1) launch_order<1, 1>(ctx, *args); /* a scalar */
  else if (args->quantities == 1) launch_order<1, 3>(ctx, *args);                 /* a divergence */
  else if (args->pieces == 1) launch_order<3, 1>(ctx, *args);                     /* a vector */
  else launch_order<3, 2>(ctx, *args);                                            /* a curl */
  int64_t most = 0;
  for (const rham_fused_component &c : sum->component)
    most = RHAM_MAX(most, (int64_t)c.columns[0] * c.columns[1] * c.columns[2]);
  rham_launch<fused_sum_kernel>(ctx, dim3(rham_blocks(most), (unsigned)sum->tiling.boxes), RHAM_BLOCK, *sum);
}
