#include "core/error.h"

#include "core/comm.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void rham_set_message(rham_ctx *ctx, const char *format, ...)
{
  if (!ctx) return;
  char text[RHAM_MESSAGE_BYTES]; /* the arguments may point into ctx->message */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  memcpy(ctx->message, text, strlen(text) + 1);
  ctx->failure_agreed = false;
}

void rham_prefix_message(rham_ctx *ctx, const char *format, ...)
{
  char prefix[RHAM_MESSAGE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(prefix, sizeof prefix, format, arguments);
  va_end(arguments);
  const bool agreed = ctx->failure_agreed;
  rham_set_message(ctx, "%s%s", prefix, ctx->message);
  ctx->failure_agreed = agreed;
}

bool rham_all_zero(const void *bytes, size_t count)
{
  for (size_t i = 0; i < count; i++)
    if (((const unsigned char *)bytes)[i]) return false;
  return true;
}

bool rham_defer(rham_ctx *ctx, rham_status status)
{
  if (status != RHAM_OK && ctx->deferred.status == RHAM_OK) {
    ctx->deferred.status = status;
    ctx->deferred.agreed = ctx->failure_agreed;
    memcpy(ctx->deferred.message, ctx->message, sizeof ctx->message);
  }
  return status == RHAM_OK;
}

rham_status rham_report_local(rham_ctx *ctx, rham_status status)
{
  if (ctx->deferred.status != RHAM_OK) { /* it came first, so it is the cause */
    status = ctx->deferred.status;
    memcpy(ctx->message, ctx->deferred.message, sizeof ctx->message);
    ctx->failure_agreed = false;
    ctx->deferred.status = RHAM_OK;
  }
  return status;
}

rham_status rham_report(rham_ctx *ctx)
{
  if (ctx->deferred.status == RHAM_OK) return RHAM_OK;
  if (ctx->size > 1 && !ctx->deferred.agreed && ctx->unshared.status == RHAM_OK) ctx->unshared = ctx->deferred;
  return rham_report_local(ctx, RHAM_OK);
}

rham_status rham_agree_with_ranks(rham_ctx *ctx, rham_status local)
{
  if (local != RHAM_OK && ctx->failure_agreed) return local;
  local = rham_report_local(ctx, local);
  if ((local == RHAM_OK || local == RHAM_ERR_NUMERICAL) && ctx->unshared.status != RHAM_OK)
    local = RHAM_FAIL(ctx, ctx->unshared.status, "in an earlier call: %s", ctx->unshared.message);
  ctx->unshared.status = RHAM_OK;

  if (ctx->size > 1) {
    /* The lowest failing rank speaks for all, but a NaN comes last: it is what another rank's failure leaves in the
     * messages. The second entry tells whether any rank succeeded. */
    const int64_t size = ctx->size, turn = local == RHAM_OK ? 2 : local == RHAM_ERR_NUMERICAL;
    int64_t first[2] = {turn * size + ctx->rank, local != RHAM_OK};
    rham_comm_reduce_int64(ctx, first, 2, RHAM_REDUCE_MIN);
    if (first[0] >= 2 * size) return rham_report_local(ctx, RHAM_OK);
    const int speaker = (int)(first[0] % size);
    if (speaker == ctx->rank && !first[1]) rham_prefix_message(ctx, "rank %d: ", ctx->rank);
    rham_comm_broadcast(ctx, &local, sizeof local, speaker);
    rham_comm_broadcast(ctx, ctx->message, sizeof ctx->message, speaker);
  }
  if (local != RHAM_OK) ctx->failure_agreed = true;
  return local;
}

const char *rham_last_error(const rham_ctx *ctx)
{
  return ctx ? ctx->message : "the context is NULL: it was never made, or memory ran out while making it";
}

const char *rham_status_name(rham_status status)
{
  switch (status) {
  case RHAM_OK: return "no error";
  case RHAM_ERR_ARGUMENT: return "bad argument";
  case RHAM_ERR_MEMORY: return "out of memory";
  case RHAM_ERR_UNSUPPORTED: return "not supported";
  case RHAM_ERR_DEVICE: return "device failure";
  case RHAM_ERR_MPI: return "MPI failure";
  case RHAM_ERR_FILE: return "file failure";
  case RHAM_ERR_FORMAT: return "bad file content";
  case RHAM_ERR_NUMERICAL: return "numerical failure";
  case RHAM_ERR_NO_CONVERGENCE: return "no convergence";
  case RHAM_ERR_CALLBACK: return "callback failure";
  }
  return "unknown status";
}
