#include "io/plane_stream.h"

#include "core/kernel.h"

enum { PIECE_POINTS = 1 << 15 };

/* Lines first to end - 1 of one plane. */
typedef struct {
  int64_t plane, first, end, components;
} piece;

static piece part_in(const rham_point_box *box, piece whole)
{
  whole.first = RHAM_MAX(whole.first, box->start[1]);
  whole.end = RHAM_MIN(whole.end, box->start[1] + box->count[1]);
  if (whole.end < whole.first || whole.plane < box->start[2] || whole.plane >= box->start[2] + box->count[2])
    whole.end = whole.first;
  return whole;
}

static int64_t part_length(const rham_point_box *box, piece part)
{
  return (part.end - part.first) * box->count[0] * part.components;
}

static void pack(const rham_point_box *box, piece part, const double *values, double *packed)
{
  const int64_t *count = box->count, points = count[0] * count[1] * count[2];
  for (int64_t j = part.first - box->start[1]; j < part.end - box->start[1]; j++)
    for (int64_t i = 0; i < count[0]; i++)
      for (int64_t c = 0; c < part.components; c++)
        *packed++ = values[c * points + (i * count[1] + j) * count[2] + part.plane - box->start[2]];
}

static void gather(const rham_plane_stream *stream, piece whole)
{
  rham_ctx *ctx = stream->ctx;
  int messages = 0;
  double *next = stream->parts;
  for (int rank = 0; rank < ctx->size; rank++) {
    const int64_t length = part_length(&stream->boxes[rank], part_in(&stream->boxes[rank], whole));
    if (rank > 0 && length > 0) rham_comm_receive(ctx, next, length, rank, &stream->messages[messages++]);
    next += length;
  }
  rham_comm_wait(ctx, stream->messages, messages);
  next = stream->parts;
  for (const rham_point_box *box = stream->boxes; box < stream->boxes + ctx->size; box++) {
    const piece part = part_in(box, whole);
    const int64_t run = box->count[0] * whole.components;
    for (int64_t j = part.first; j < part.end; j++, next += run)
      memcpy(stream->piece + ((j - whole.first) * stream->size[0] + box->start[0]) * whole.components, next,
             (size_t)run * sizeof *next);
  }
}

static rham_status write_piece(const rham_plane_stream *stream, piece whole, const double *values,
                               const rham_whole_file *file)
{
  rham_ctx *ctx = stream->ctx;
  const rham_point_box *box = &stream->boxes[ctx->rank];
  const piece part = part_in(box, whole);
  pack(box, part, values, stream->parts);
  if (ctx->rank == 0) {
    gather(stream, whole);
    fwrite(stream->piece, sizeof(double), (size_t)((whole.end - whole.first) * stream->size[0] * whole.components),
           file->stream);
    return rham_whole_file_check(ctx, file);
  }
  if (part_length(box, part) > 0) {
    rham_comm_send(ctx, stream->parts, part_length(box, part), 0, stream->messages);
    rham_comm_wait(ctx, stream->messages, 1);
  }
  return RHAM_OK;
}

/* The agreement after each piece also keeps the other ranks from running ahead and filling rank 0's message queue. */
rham_status rham_plane_stream_write(const rham_plane_stream *stream, int components, const double *values,
                                    const rham_whole_file *file)
{
  RHAM_TRY(rham_agree(stream->ctx, RHAM_OK));
  for (int64_t plane = 0; plane < stream->size[2]; plane++)
    for (int64_t first = 0; first < stream->size[1]; first += stream->lines) {
      const piece whole = {plane, first, RHAM_MIN(first + stream->lines, stream->size[1]), components};
      RHAM_TRY(rham_agree(stream->ctx, write_piece(stream, whole, values, file)));
    }
  return RHAM_OK;
}

rham_status rham_plane_stream_create(rham_ctx *ctx, const rham_points *points, rham_plane_stream *stream)
{
  int start[3], count[3];
  *stream = (rham_plane_stream){.ctx = ctx};
  RHAM_TRY(rham_points_box(points, stream->size, start, count));
  stream->lines = RHAM_MIN(RHAM_MAX(PIECE_POINTS / stream->size[0], 1), stream->size[1]);
  const int64_t room =
      (int64_t)stream->lines * (ctx->rank == 0 ? stream->size[0] : count[0]) * RHAM_STREAM_MAX_COMPONENTS;
  RHAM_TRY(RHAM_ALLOC(ctx, stream->boxes, ctx->size));
  RHAM_TRY(RHAM_ALLOC(ctx, stream->messages, ctx->size));
  RHAM_TRY(RHAM_ALLOC(ctx, stream->parts, room));
  RHAM_TRY(RHAM_ALLOC(ctx, stream->piece, ctx->rank == 0 ? room : 0));
  for (int d = 0; d < 3; d++)
    stream->boxes[ctx->rank].start[d] = start[d], stream->boxes[ctx->rank].count[d] = count[d];
  RHAM_TRY(rham_agree(ctx, RHAM_OK));
  rham_comm_reduce_int64(ctx, (int64_t *)stream->boxes, 6 * (int64_t)ctx->size, RHAM_REDUCE_SUM);
  return RHAM_OK;
}

void rham_plane_stream_free(rham_plane_stream *stream)
{
  free(stream->boxes);
  free(stream->messages);
  free(stream->parts);
  free(stream->piece);
}
