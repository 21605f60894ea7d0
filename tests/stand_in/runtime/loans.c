/* Buffers that MPI holds. MPI knows nothing of streams, so work that could run meanwhile must not use them.
 * What a kernel touches is known only once it has run: a loan is kept until all such work has. */
#include "runtime.h"

struct loan {
  loan *next;
  const char *call;
  const void *buffer;
  size_t bytes;
  bool is_written;
  int64_t lent_after, back_after; /* numbers of work */
};

static loan *loans;

static void refuse_pending(const char *call)
{
  fault("%s was given a buffer with pending device work: a sync is missing before it", call);
}

static void drop_settled_loans(void)
{
  const int64_t oldest = oldest_pending();
  for (loan **link = &loans; *link;) {
    loan *lent = *link;
    if (lent->back_after < oldest) { /* never while it is out */
      *link = lent->next;
      free(lent);
    } else {
      link = &lent->next;
    }
  }
}

loan *lend(const char *call, const void *buffer, size_t bytes, bool is_written)
{
  if (bytes == 0) return NULL;
  if (copy_is_pending(buffer, bytes, is_written)) refuse_pending(call);
  if (!arena_of(buffer)) return NULL;
  if (!is_allocated(buffer, bytes)) fault("%s was given %zu bytes that are not in one live block", call, bytes);
  loan *lent = zeroed(sizeof *lent);
  *lent = (loan){loans, call, buffer, bytes, is_written, last_queued(), INT64_MAX};
  loans = lent;
  /* If pending work was to set the buffer, that is the better diagnosis. */
  if (!is_written && !is_set(buffer, bytes)) finish_device(ANY_DEVICE);
  return lent;
}

void take_back(loan *lent)
{
  if (lent) lent->back_after = last_queued();
  drop_settled_loans();
}

void check_loans(int64_t work_number)
{
  for (const loan *lent = loans; lent; lent = lent->next) {
    if (work_number > lent->back_after || !was_touched(lent->buffer, lent->bytes, lent->is_written)) continue;
    if (work_number <= lent->lent_after) refuse_pending(lent->call);
    fault("device work was queued on a buffer that %s still held", lent->call);
  }
}
