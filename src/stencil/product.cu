/* The stored product. A block takes neighbouring pencils of one plane and a thread one row, so a warp reads the matrix
 * in consecutive runs, once. The part of x that the block reaches waits in shared memory. */
#include "core/launch.cuh"
#include "stencil/product_kernel.h"

namespace {

struct product_launch {
  rham_product_args product;
  int32_t tiles[2]; /* across and along the pencils of a plane */
  int32_t planes;   /* of x, that shared memory holds at once */
  int32_t unused;
};

/* WIDTH is the number of diagonals along the pencils, or 0 for any. */
template <int WIDTH>
__global__ void __launch_bounds__(RHAM_MOST_STORED_ROWS, 2)
    product_kernel(const __grid_constant__ product_launch launch)
{
  const rham_product_args &a = launch.product;
  const int width = WIDTH ? WIDTH : a.width[2], n = a.count[2];
  const int run = (int)blockDim.x, pencils = (int)blockDim.y, t3 = (int)threadIdx.x, t2 = (int)threadIdx.y;
  const int tile = (int)blockIdx.x, i1 = tile / launch.tiles[1] / launch.tiles[0];
  const int start2 = tile / launch.tiles[1] % launch.tiles[0] * pencils, start3 = tile % launch.tiles[1] * run;
  const int lines = min(pencils, a.count[1] - start2) + a.width[1] - 1, length = min(run, n - start3) + width - 1;
  const bool has_row = start2 + t2 < a.count[1] && start3 + t3 < n;
  const int64_t pencil = (int64_t)i1 * a.count[1] + start2 + t2, row = pencil * n + start3 + t3;
  const double *corner = a.patch + i1 * a.patch_stride[0] + start2 * a.patch_stride[1] + start3;
  const double *value = has_row ? rham_pencil_values(&a, pencil) + start3 + t3 : nullptr;
  double *x = rham_dynamic_shared<double>();
  double sum = has_row && a.add ? a.owned[row] : 0;

  for (int first = 0; first < a.width[0]; first += launch.planes) {
    const int planes = min(launch.planes, a.width[0] - first);
    if (first > 0) __syncthreads();
    for (int e = t2 * run + t3; e < lines * length; e += pencils * run) {
      const double *from = corner + first * a.patch_stride[0] + e / length * a.patch_stride[1] + e % length;
      for (int k1 = 0; k1 < planes; k1++) x[k1 * lines * length + e] = __ldg(from + k1 * a.patch_stride[0]);
    }
    __syncthreads();
    for (int k1 = 0; has_row && k1 < planes; k1++) {
      const double *line = x + (k1 * lines + t2) * length + t3;
#pragma unroll 2
      for (int k2 = 0; k2 < a.width[1]; k2++, line += length) {
#pragma unroll
        for (int k3 = 0; k3 < width; k3++, value += n) sum += __ldg(value) * line[k3];
      }
    }
  }
  if (has_row) a.owned[row] = sum;
}

template <int WIDTH> void launch_width(rham_ctx *ctx, dim3 grid, dim3 block, const product_launch &launch, size_t bytes)
{
  if constexpr (WIDTH == 1) rham_launch<product_kernel<0>>(ctx, grid, block, launch, bytes);
  else if (launch.product.width[2] == WIDTH) rham_launch<product_kernel<WIDTH>>(ctx, grid, block, launch, bytes);
  else launch_width<WIDTH - 1>(ctx, grid, block, launch, bytes);
}

} // namespace

void rham_product_cuda(rham_ctx *ctx, const rham_product_args *args, int64_t count)
{
  constexpr int ROOM = (48 << 10) / sizeof(double), SECTOR = 4, WIDEST = 9;
  if (count == 0) return;
  const int rows = ctx->shape[RHAM_SHAPE_STORED_ROWS], n = args->count[2];
  /* A lone pencil, as in 1D, fills the block by itself. Pieces of a pencil are whole sectors. */
  const int longest = args->count[1] == 1 ? rows : RHAM_MIN(ctx->shape[RHAM_SHAPE_STORED_RUN], rows);
  const int run = n <= longest ? n : SECTOR * rham_even_piece(rham_pieces(n, SECTOR), longest / SECTOR);
  int pencils = rham_even_piece(args->count[1], rows / run);
  const auto plane = [&] { return (pencils + args->width[1] - 1) * (run + args->width[2] - 1); };
  while (pencils > 1 && plane() > ROOM) pencils /= 2;
  const product_launch launch = {*args,
                                 {rham_pieces(args->count[1], pencils), rham_pieces(n, run)},
                                 RHAM_MIN(args->width[0], RHAM_MAX(ROOM / plane(), 1)),
                                 0};
  launch_width<WIDEST>(ctx, rham_blocks((int64_t)args->count[0] * launch.tiles[0] * launch.tiles[1], 1),
                       dim3((unsigned)run, (unsigned)pencils), launch,
                       (size_t)launch.planes * (size_t)plane() * sizeof(double));
}
