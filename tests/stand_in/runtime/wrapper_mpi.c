/* A CUDA-aware MPI, played on any MPI: the linker sends the calls here, and device buffers go on as host copies.
 *
 * RHAM_STAND_IN_MPI is "aware" (it takes device buffers, and says so), "plain" (it refuses them) or unset (it takes
 * them without saying so, as some do). */
#include "runtime.h"

#include <mpi.h>

/* A buffer for the length of one MPI operation. */
typedef struct parcel {
  struct parcel *next;
  MPI_Request request;
  const char *call;
  void *buffer, *host; /* the caller's, and what MPI gets */
  size_t bytes;
  bool is_written;
  loan *lent;
} parcel;

static parcel *in_flight;

static bool mode_is(const char *name)
{
  const char *mode = getenv("RHAM_STAND_IN_MPI");
  if (!mode || !*mode) return false;
  if (strcmp(mode, "aware") != 0 && strcmp(mode, "plain") != 0)
    fault("RHAM_STAND_IN_MPI is '%s', not aware or plain", mode);
  return strcmp(mode, name) == 0;
}

static void move(const parcel *data, size_t bytes, access_kind kind)
{
  begin_work(data->call, ANY_DEVICE);
  touch(data->buffer, bytes, kind);
  if (kind == READ) memcpy(data->host, data->buffer, bytes);
  else memcpy(data->buffer, data->host, bytes);
  end_work();
  close_arenas();
}

static parcel *pack(const char *call, const void *buffer, int count, MPI_Datatype type, bool is_read, bool is_written)
{
  MPI_Aint lower = 0, extent = 0;
  PMPI_Type_get_extent(type, &lower, &extent);
  parcel *data = zeroed(sizeof *data);
  *data = (parcel){.call = call, .buffer = (void *)buffer, .host = (void *)buffer, .is_written = is_written};
  data->bytes = count > 0 ? (size_t)count * (size_t)extent : 0;
  const bool on_device = data->bytes && is_device_memory(buffer);
  if (on_device && mode_is("plain")) fault("%s was given device memory, but this MPI is not CUDA-aware", call);
  data->lent = lend(call, buffer, data->bytes, is_written);
  if (!on_device) return data;
  counters.device_messages++;
  data->host = zeroed(data->bytes);
  if (is_read) move(data, data->bytes, READ);
  return data;
}

static void unpack(parcel *data, size_t bytes_received)
{
  if (data->host != data->buffer) {
    if (data->is_written) move(data, bytes_received, WRITE);
    free(data->host);
  }
  take_back(data->lent);
  free(data);
}

static int post(parcel *data, int code, const MPI_Request *request)
{
  if (code != MPI_SUCCESS) {
    unpack(data, 0);
    return code;
  }
  data->request = *request;
  parcel **end = &in_flight; /* in order: an MPI may give all finished sends the same request */
  while (*end) end = &(*end)->next;
  *end = data;
  return code;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __wrap_MPIX_Query_cuda_support(void) { return mode_is("aware"); }

int __wrap_MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
  parcel *data = pack("MPI_Isend", buffer, count, type, true, false);
  return post(data, PMPI_Isend(data->host, count, type, to, tag, comm, request), request);
}

int __wrap_MPI_Irecv(void *buffer, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Request *request)
{
  parcel *data = pack("MPI_Irecv", buffer, count, type, false, true);
  return post(data, PMPI_Irecv(data->host, count, type, from, tag, comm, request), request);
}

int __wrap_MPI_Wait(MPI_Request *request, MPI_Status *status)
{
  parcel **link = &in_flight;
  while (*link && (*link)->request != *request) link = &(*link)->next;
  parcel *data = *link;
  if (!data) return PMPI_Wait(request, status);
  *link = data->next;
  MPI_Status outcome;
  int bytes = 0;
  const int code = PMPI_Wait(request, &outcome);
  if (code == MPI_SUCCESS && data->is_written) PMPI_Get_count(&outcome, MPI_BYTE, &bytes);
  if (status != MPI_STATUS_IGNORE) *status = outcome;
  unpack(data, (size_t)bytes);
  return code;
}

int __wrap_MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
  int code = MPI_SUCCESS;
  for (int i = 0; i < count; i++)
    if (__wrap_MPI_Wait(&requests[i], statuses == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : &statuses[i]) !=
        MPI_SUCCESS)
      code = MPI_ERR_IN_STATUS;
  return code;
}

int __wrap_MPI_Allreduce(const void *values, void *result, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
  const bool in_place = values == MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
  parcel *in = pack("MPI_Allreduce", values, in_place ? 0 : count, type, true, false);
  parcel *out = pack("MPI_Allreduce", result, count, type, in_place, true);
  const int code = PMPI_Allreduce(in->host, out->host, count, type, op, comm);
  unpack(in, 0);
  unpack(out, out->bytes);
  return code;
}

int __wrap_MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
  int rank = 0;
  PMPI_Comm_rank(comm, &rank);
  parcel *data = pack("MPI_Bcast", buffer, count, type, rank == root, rank != root);
  const int code = PMPI_Bcast(data->host, count, type, root, comm);
  unpack(data, data->bytes);
  return code;
}
/* NOLINTEND(bugprone-reserved-identifier) */
