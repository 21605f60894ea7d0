/* Programs with a planted fault: each runs one job, and tests.cmake says what it must print for each fault's name. */
#ifndef RHAM_TESTS_FAULTS_H
#define RHAM_TESTS_FAULTS_H

#include "core/device.h"
#include "core/memory.h"

#include <cuda_runtime_api.h>
#include <stdio.h>

static const char *planted_fault;

static inline bool planted(const char *name) { return strcmp(name, planted_fault) == 0; }

static inline double *device_doubles(rham_ctx *ctx, int64_t count)
{
  double *array = rham_backend_alloc(ctx, count, sizeof *array);
  if (!array) abort();
  return array;
}

static inline double *pinned_doubles(rham_ctx *ctx, int64_t count)
{
  double *array = rham_pinned_alloc(ctx, count, sizeof *array);
  if (!array) abort();
  return array;
}

/* The program's exit status, for a fault that the stand-in has let pass. */
static inline int verdict(rham_ctx *ctx, double got, double expected)
{
  if (rham_ctx_sync(ctx) != RHAM_OK) return printf("refused: %s\n", rham_last_error(ctx)), 1;
  if (got != expected) return printf("wrong result: %g, not %g\n", got, expected), 1;
  return 0;
}

#endif
