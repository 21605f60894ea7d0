/* Contexts on an MPI communicator. rham never starts or ends MPI; MPI_THREAD_FUNNELED suffices. */
#ifndef RHAM_MPI_H
#define RHAM_MPI_H

#include "rham/context.h"

#include <mpi.h>
#include <string.h>

/** rham_ctx_create() on the ranks of comm. Inline, so that the library's ABI does not depend on the MPI. */
static inline rham_status rham_ctx_create_mpi(MPI_Comm comm, const rham_ctx_desc *desc, rham_ctx **out)
{
  rham_ctx_desc with_comm;
  memset(&with_comm, 0, sizeof with_comm);
  if (desc) with_comm = *desc;
  int started = 0;
  MPI_Initialized(&started);
  with_comm.use_comm = true;
  if (started) with_comm.comm = (int)MPI_Comm_c2f(comm);
  return rham_ctx_create(&with_comm, out);
}

#endif
