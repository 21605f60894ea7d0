/* When the stand-in runs queued work, and what it counts. */
#include "core/device.h"
#include "core/memory.h"
#include "kernels.h"
#include "stand_in.h"
#include "support/harness.h"

#include <cuda_runtime_api.h>

#define CUDA(call) CHECK_EQ(call, cudaSuccess)

/* One number on the device, at first 0, and a pinned one. */
typedef struct {
  cudaStream_t blocking, free_running;
  double *device, *pinned;
  bool was_eager;
} fixture;

static fixture begin(bool eager)
{
  fixture f = {.was_eager = stand_in_set_eager(eager)};
  CUDA(cudaStreamCreate(&f.blocking));
  CUDA(cudaStreamCreateWithFlags(&f.free_running, cudaStreamNonBlocking));
  CUDA(cudaMalloc((void **)&f.device, sizeof(double)));
  CUDA(cudaMallocHost((void **)&f.pinned, sizeof(double)));
  CUDA(cudaMemset(f.device, 0, sizeof(double)));
  CUDA(cudaDeviceSynchronize());
  return f;
}

static void end(fixture f)
{
  CUDA(cudaDeviceSynchronize());
  CUDA(cudaFree(f.device));
  CUDA(cudaFreeHost(f.pinned));
  CUDA(cudaStreamDestroy(f.blocking));
  CUDA(cudaStreamDestroy(f.free_running));
  stand_in_set_eager(f.was_eager);
}

static void send(fixture f, const double *value, cudaStream_t stream)
{
  CUDA(cudaMemcpyAsync(f.device, value, sizeof *value, cudaMemcpyHostToDevice, stream));
}

static void fetch(fixture f, double *value, cudaStream_t stream)
{
  CUDA(cudaMemcpyAsync(value, f.device, sizeof *value, cudaMemcpyDeviceToHost, stream));
}

static double seen_from(fixture f, cudaStream_t stream)
{
  double value = -1;
  fetch(f, &value, stream);
  CUDA(cudaStreamSynchronize(stream));
  return value;
}

static void only_blocking_streams_are_ordered_with_the_null_stream(void **state)
{
  (void)state;
  const fixture f = begin(false);
  send(f, &(double){1}, NULL);
  CHECK_EQ(seen_from(f, f.free_running), 0);
  CHECK_EQ(seen_from(f, f.blocking), 1);
  send(f, &(double){2}, f.blocking);
  CHECK_EQ(seen_from(f, f.free_running), 1);
  CHECK_EQ(seen_from(f, NULL), 2);
  send(f, &(double){3}, f.free_running);
  CHECK_EQ(seen_from(f, NULL), 2);
  CUDA(cudaDeviceSynchronize());
  CHECK_EQ(seen_from(f, NULL), 3);
  end(f);
}

static void an_event_orders_the_work_before_it_and_no_more(void **state)
{
  (void)state;
  const fixture f = begin(false);
  cudaEvent_t event = NULL;
  CUDA(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  send(f, &(double){1}, f.free_running);
  CUDA(cudaEventRecord(event, f.free_running));
  send(f, &(double){2}, f.free_running);
  CUDA(cudaStreamWaitEvent(f.blocking, event, 0));
  CHECK_EQ(seen_from(f, f.blocking), 1);
  CUDA(cudaEventRecord(event, f.free_running));
  CHECK_EQ(cudaEventQuery(event), cudaErrorNotReady);
  CUDA(cudaEventSynchronize(event));
  CUDA(cudaStreamQuery(f.free_running));
  CHECK_EQ(seen_from(f, f.blocking), 2);
  CUDA(cudaEventDestroy(event));
  end(f);
}

static void a_pageable_source_is_read_at_once_and_a_pinned_one_late(void **state)
{
  (void)state;
  const fixture f = begin(false);
  double pageable = 1;
  send(f, &pageable, NULL);
  pageable = 2;
  CHECK_EQ(seen_from(f, NULL), 1);
  *f.pinned = 3;
  send(f, f.pinned, NULL);
  *f.pinned = 4;
  CHECK_EQ(seen_from(f, NULL), 4);
  *f.pinned = 5; /* a later download into the same array must not spoil the upload */
  send(f, f.pinned, NULL);
  fetch(f, f.pinned, NULL);
  CHECK_EQ(seen_from(f, NULL), 5);
  end(f);
}

static void a_download_is_nan_until_waited_for_unless_eager(void **state)
{
  (void)state;
  for (int eager = 0; eager < 2; eager++) {
    const fixture f = begin(eager);
    *f.pinned = 1;
    fetch(f, f.pinned, f.blocking);
    CHECK(eager ? *f.pinned == 0 : isnan(*f.pinned));
    CUDA(cudaMemcpy(f.pinned, f.device, sizeof(double), cudaMemcpyDeviceToHost));
    CHECK_EQ(*f.pinned, 0);
    end(f);
  }
}

static void the_counters_are_exact(void **state)
{
  (void)state;
  const stand_in_counters before = stand_in_count();
  double *x = NULL, host[100] = {0};
  CHECK_OK(RHAM_BACKEND_ALLOC(test_ctx, x, 101));
  rham_upload(test_ctx, x, host, 100, sizeof *x);
  rham_copy(test_ctx, x + 100, x, 1);
  sum_cuda(test_ctx, &(sum_args){x, x + 100, 100, NO_FAULT});
  rham_download(test_ctx, host, x, 100, sizeof *x);
  const stand_in_counters after = stand_in_count();
#define GROWTH(field) (after.field - before.field)
  CHECK(GROWTH(uploads) == 1 && GROWTH(downloads) == 1 && GROWTH(device_copies) == 1 && GROWTH(syncs) == 2);
  CHECK(GROWTH(allocations) == 1 && GROWTH(live_blocks) == 1 && GROWTH(live_bytes) == 808);
  CHECK(GROWTH(launches) == 1 && GROWTH(bytes_read) == 800 && GROWTH(bytes_written) == 8);
  rham_backend_free(test_ctx, x);
  CHECK_EQ(stand_in_count().live_bytes, before.live_bytes);
}

static void a_failed_allocation_is_named_and_passes(void **state)
{
  (void)state;
  double *first = NULL, *second = NULL;
  stand_in_fail_allocation(2);
  CHECK_OK(RHAM_BACKEND_ALLOC(test_ctx, first, 10));
  CHECK_REFUSED(test_ctx, RHAM_BACKEND_ALLOC(test_ctx, second, 10), RHAM_ERR_MEMORY, "out of device memory");
  stand_in_fail_allocation(1);
  CHECK(!rham_pinned_alloc(test_ctx, 10, 8) && strstr(rham_last_error(test_ctx), "out of pinned host memory"));
  CHECK_OK(RHAM_BACKEND_ALLOC(test_ctx, second, 10));
  CHECK_OK(rham_ctx_sync(test_ctx));
  rham_backend_free(test_ctx, first);
  rham_backend_free(test_ctx, second);
}

static void a_stream_of_another_device_is_refused(void **state)
{
  (void)state;
  const fixture f = begin(false);
  rham_ctx *ctx = NULL;
  CHECK_OK(
      test_ctx_create((rham_ctx_desc){.device_choice = RHAM_DEVICE_BY_INDEX, .device = 1, .stream = f.blocking}, &ctx));
  ramp_cuda(ctx, &(ramp_args){f.device, 0}, 1);
  CHECK_REFUSED(ctx, rham_ctx_sync(ctx), RHAM_ERR_DEVICE, "cudaErrorInvalidResourceHandle");
  rham_ctx_release(&ctx);
  CUDA(cudaSetDevice(0));
  end(f);
}

TEST_MAIN(TEST(only_blocking_streams_are_ordered_with_the_null_stream),
          TEST(an_event_orders_the_work_before_it_and_no_more),
          TEST(a_pageable_source_is_read_at_once_and_a_pinned_one_late),
          TEST(a_download_is_nan_until_waited_for_unless_eager), TEST(the_counters_are_exact),
          TEST(a_failed_allocation_is_named_and_passes), TEST(a_stream_of_another_device_is_refused))
