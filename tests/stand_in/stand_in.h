/* What a test can ask of the stand-in device, beside the CUDA calls that it plays. See docs/gpu.md.
 *
 * A fault is printed as "stand-in device: ..." and ends the process with STAND_IN_FAULT_STATUS. One host thread at a
 * time may use the stand-in. */
#ifndef RHAM_STAND_IN_H
#define RHAM_STAND_IN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STAND_IN_FAULT_STATUS = 70 };

/* Totals for the process. Calls count when they are made; bytes read and written, when the work runs. */
typedef struct {
  int64_t uploads, downloads, device_copies;
  int64_t allocations, live_blocks, live_bytes; /* device and pinned memory */
  int64_t syncs, launches, library_calls;
  int64_t bytes_read, bytes_written; /* by kernels, in device memory */
  int64_t device_messages;           /* device buffers that were given to MPI */
} stand_in_counters;

stand_in_counters stand_in_count(void);

/* Loads and stores in device memory. A sector is 32 aligned bytes. */
typedef struct {
  int64_t bytes;         /* that threads asked for */
  int64_t warp_sectors;  /* the distinct ones of each load or store of a warp */
  int64_t block_sectors; /* the distinct ones that each block read, plus those that it wrote */
} stand_in_traffic;

/* Count, which is slow, in the kernels whose names hold these words; "" is in all. Work counts when it runs. */
void stand_in_start_traffic(const char *words);
stand_in_traffic stand_in_stop_traffic(void);

/* Make the nth allocation from now fail, once; 1 is the next. */
void stand_in_fail_allocation(int64_t nth);

/* Whether work runs as soon as it is queued, or only when it is waited for. Returns the earlier setting. */
bool stand_in_set_eager(bool eager);

/* A kernel that some rham_launch names. All of them are listed before main() starts. */
typedef struct stand_in_kernel {
  const char *file, *signature;
  void (*run_thread)(const void *args);
  char name[128]; /* "file: kernel<template arguments>" */
  bool has_run;
  const struct stand_in_kernel *next;
} stand_in_kernel;

const stand_in_kernel *stand_in_kernels(void);

#ifdef __cplusplus
}
#endif
#endif
