/* This process among the others, with or without MPI; its clock and its memory. */
#ifndef RHAM_TOOL_PROCESS_H
#define RHAM_TOOL_PROCESS_H

#include <rham/context.h>

/* Returns the rank. */
int start_process(void);
/* Returns the highest exit status of any rank. */
int finish_process(int status);

rham_status create_world_context(const rham_ctx_desc *desc, rham_ctx **out);
int64_t sum_over_ranks(int64_t value);
double max_over_ranks(double value);

double wall_seconds(void);
/* Of all threads. The kernel's time on page faults counts, and time given to other processes does not. */
double cpu_seconds(void);
int64_t peak_resident_bytes(void);

#endif
