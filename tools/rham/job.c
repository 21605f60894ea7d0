#include "job.h"

#include "process.h"

#include <stdarg.h>

void record_failure(struct job *job, exit_status status, const char *format, ...)
{
  if (job->status != STATUS_DONE) return;
  job->status = status;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(job->message, sizeof job->message, format, arguments);
  va_end(arguments);
}

/* Bad input is what the user can mend by asking for something else, be it a smaller grid or another backend. */
static exit_status exit_status_of(rham_status status)
{
  switch (status) {
  case RHAM_ERR_ARGUMENT:
  case RHAM_ERR_MEMORY:
  case RHAM_ERR_UNSUPPORTED:
  case RHAM_ERR_FILE:
  case RHAM_ERR_FORMAT: return STATUS_BAD_INPUT;
  default: return STATUS_FAILED;
  }
}

bool succeeded(struct job *job, rham_status status)
{
  if (status != RHAM_OK) record_failure(job, exit_status_of(status), "%s", rham_last_error(job->ctx));
  return status == RHAM_OK;
}

bool completed(struct job *job, rham_status status)
{
  const bool here = succeeded(job, status);
  return succeeded(job, rham_ctx_sync(job->ctx)) && here;
}

bool open_context(struct job *job)
{
  const rham_ctx_desc desc = {
      .backend = job->options.backend, .threads = job->options.threads, .device_choice = RHAM_DEVICE_BY_NODE_RANK};
  return create_world_context(&desc, &job->ctx) == RHAM_OK || REFUSE(job, "%s", rham_last_error(job->ctx));
}
