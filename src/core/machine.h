/* What the machine offers this process. */
#ifndef RHAM_CORE_MACHINE_H
#define RHAM_CORE_MACHINE_H

#include "core/context.h"

/* In bytes; infinite where the system does not tell. */
typedef struct {
  double total, available;
} rham_machine_memory;

rham_machine_memory rham_machine_memory_now(void);

/* The default number of threads, when node_size ranks share the node. */
int rham_machine_threads(int node_size);

/* The widest instruction set that both this build and this processor have. */
rham_isa rham_machine_isa(void);

#endif
