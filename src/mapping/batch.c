#include "mapping/batch.h"

#include "core/device.h"

#include <inttypes.h>

rham_status rham_flagged_begin(rham_ctx *ctx, const void *a, const void *b, const void *c, int32_t *flags,
                               rham_flagged_call *call)
{
  *call = (rham_flagged_call){.ctx = ctx, .first = RHAM_NOTHING_FLAGGED, .flagging.flags = flags};
  if (!rham_on_device(ctx)) return RHAM_OK;
  const void *const arrays[] = {a, b, c, flags};
  int given = 0, reached = 0;
  for (int k = 0; k < 4; k++) {
    given += arrays[k] != NULL;
    reached += arrays[k] && rham_device_can_reach(ctx, arrays[k]);
  }
  RHAM_REQUIRE(
      ctx, reached == 0 || reached == given,
      "%d of the %d arrays are within the device's reach, but they must be all on the host or all on the device",
      reached, given);
  call->device = reached > 0;
  if (!call->device || flags) return RHAM_OK;
  RHAM_TRY(RHAM_BACKEND_ALLOC(ctx, call->flagging.first, 1));
  rham_upload(ctx, call->flagging.first, &call->first, 1, sizeof call->first);
  return RHAM_OK;
}

rham_status rham_flagged_end(rham_flagged_call *call, rham_status status)
{
  rham_ctx *ctx = call->ctx;
  if (call->flagging.first) rham_download(ctx, &call->first, call->flagging.first, 1, sizeof call->first);
  else if (call->device) rham_device_wait(ctx);
  rham_backend_free(ctx, call->flagging.first);
  if (status == RHAM_OK && call->first != RHAM_NOTHING_FLAGGED)
    status = call->first % 4 == RHAM_POINT_OUTSIDE
                 ? RHAM_FAIL(ctx, RHAM_ERR_ARGUMENT,
                             "point %" PRId64 " is outside the domain, or its input is not finite", call->first / 4)
                 : RHAM_FAIL(ctx, RHAM_ERR_NUMERICAL,
                             "the result does not exist at point %" PRId64 ", where the mapping is singular",
                             call->first / 4);
  return rham_report_local(ctx, status);
}
