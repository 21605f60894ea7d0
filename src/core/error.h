/* Failing without a hang.
 *
 * Set-up code returns statuses and unwinds with RHAM_TRY. Each step that communicates begins with rham_agree(), and
 * each collective public function ends with it. A rank that fails alone unwinds to that last agreement, which pairs
 * with whichever one the others reach next; they unwind in turn and, the failure being known, agree no more.
 *
 * Apply code returns nothing: it notes a failure with rham_defer(), skips the work that it cannot do, and still sends
 * and receives its messages. The public call ends with rham_report(). */
#ifndef RHAM_CORE_ERROR_H
#define RHAM_CORE_ERROR_H

#include "core/context.h"

RHAM_BEGIN_DECLS

void rham_set_message(rham_ctx *ctx, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Put words in front of the message, to say where the failure arose. */
void rham_prefix_message(rham_ctx *ctx, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define RHAM_FAIL(ctx, status, ...) (rham_set_message(ctx, __VA_ARGS__), (status))

#define RHAM_TRY(call)                                                                                                 \
  do {                                                                                                                 \
    const rham_status rham_try_status = (call);                                                                        \
    if (rham_try_status != RHAM_OK) return rham_try_status;                                                            \
  } while (0)

#define RHAM_REQUIRE(ctx, condition, ...)                                                                              \
  do {                                                                                                                 \
    if (!(condition)) return RHAM_FAIL(ctx, RHAM_ERR_ARGUMENT, __VA_ARGS__);                                           \
  } while (0)

#define RHAM_REQUIRE_POINTER(ctx, pointer) RHAM_REQUIRE(ctx, (pointer) != NULL, "%s is NULL", #pointer)

/* A descriptor from a later release must not be half understood. */
#define RHAM_REQUIRE_RESERVED(ctx, desc)                                                                               \
  RHAM_REQUIRE(ctx, rham_all_zero((desc)->reserved, sizeof(desc)->reserved), "%s->reserved is not zero", #desc)
bool rham_all_zero(const void *bytes, size_t count);

rham_status rham_agree_with_ranks(rham_ctx *ctx, rham_status local);

/* The first failure of any rank, deferred ones included, with its message on all. Collective. */
static inline rham_status rham_agree(rham_ctx *ctx, rham_status local)
{
  const rham_status agreed = rham_agree_with_ranks(ctx, local);
  return agreed != RHAM_OK ? agreed : local; /* never less than local: lets the static analyser see that */
}

/* Keep a failure, and the present message, for later; the first one stays. Returns whether status is RHAM_OK. */
bool rham_defer(rham_ctx *ctx, rham_status status);

/* End a public call that does not agree: return what was deferred, and leave it for the next agreement as well. */
rham_status rham_report(rham_ctx *ctx);

/* End a public call that no other rank takes part in: return status, else what was deferred, and forget it. */
rham_status rham_report_local(rham_ctx *ctx, rham_status status);

RHAM_END_DECLS
#endif
