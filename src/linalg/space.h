/* A space is a list of segments: 3D row-major arrays, each cut into boxes by a grid of ranks. Any rank can therefore
 * tell the owner and local place of any entry. Local and natural order are both segment after segment. */
#ifndef RHAM_LINALG_SPACE_H
#define RHAM_LINALG_SPACE_H

#include "core/object.h"
#include "rham/vector.h"

RHAM_BEGIN_DECLS

#define RHAM_NAME_BYTES 160

/* The box (c0, c1, c2) belongs to rank (c0 * parts[1] + c1) * parts[2] + c2; the parts multiply to ctx->size. */
typedef struct {
  int parts[3];
  const int64_t *cuts[3]; /* parts + 1 values from 0 to the size; they never fall, and boxes may be empty */
} rham_segment_desc;

typedef struct {
  int parts[3];
  int64_t *cuts[3];
  int64_t size[3];
  int64_t start[3], count[3]; /* this rank's box */
  int64_t natural_offset, local_offset;
} rham_segment;

struct rham_space {
  rham_object object;
  char name[RHAM_NAME_BYTES];
  int segment_count;
  rham_segment *segments;
  int64_t size, local_size, local_offset;
  int part_count; /* of a block space */
  rham_space **parts;
  void *tensor; /* a counted rham_tensor if this is a tensor-product spline space; dropped with the space */
};

/* Every rank passes the same description. No communication; the caller releases *out after a failure too. */
rham_status rham_space_from_segments(rham_ctx *ctx, const char *name, int count, const rham_segment_desc *segments,
                                     rham_space **out);

/* rham_space_create_block() with no communication; the caller releases *out after a failure too. */
rham_status rham_space_build_block(rham_ctx *ctx, int count, rham_space *const *parts, rham_space **out);

/* Refuses with both names, as in: "<what> is in 'V1 ...', but 'V0 ...' is needed". */
rham_status rham_space_require(const rham_space *needed, const rham_space *given, const char *what);

/* The rank that owns a natural index, and in *local the index on that rank. */
int rham_space_owner(const rham_space *space, int64_t natural, int64_t *local);
int64_t rham_space_natural(const rham_space *space, int64_t local);
/* The segment that holds a natural index, and the entry's place in it. */
int rham_space_locate(const rham_space *space, int64_t natural, int64_t index[3]);
/* Which of a segment's parts along one direction holds an index. */
int rham_segment_part(const rham_segment *segment, int direction, int64_t index);

RHAM_END_DECLS
#endif
