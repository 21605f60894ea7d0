/* The text of a G-EQDSK file: a title that ends in the grid's sizes, twenty numbers, the arrays F, p, FF', p', psi and
 * q, and perhaps two counts with the boundary's and the limiter's points. What follows those is not read. */
#include "equilibrium/geqdsk.h"
#include "equilibrium/scanner.h"

enum { TITLE_LINES = 32, SIZE_COLUMNS = 10000 /* a size has four digits */ };

typedef struct {
  rham_ctx *ctx;
  rham_scanner text;
  int64_t numbers, first_integer; /* how many were read; which was the first without a point or exponent, from 1 */
} reader;

static bool size_is_allowed(double size) { return size >= RHAM_GEQDSK_MIN_POINTS && size <= RHAM_GEQDSK_MAX_POINTS; }

/* The last two words of a line that are integers, or its last two groups of four digits where those run together. */
static bool sizes_in_line(const char *at, const char *end, double sizes[2])
{
  int found = 0;
  sizes[0] = sizes[1] = 0.0;
  while (at < end) {
    const char *word = at, *digits = at + (*at == '-' || *at == '+');
    double value = 0.0;
    for (at = digits; at < end && *at >= '0' && *at <= '9'; at++) value = 10.0 * value + (*at - '0');
    const char *digits_end = at;
    while (at<end && * at> ' ' && *at != ',') at++;
    if (at == digits_end && at > digits) sizes[0] = sizes[1], sizes[1] = *word == '-' ? -value : value, found++;
    if (at == word) at++;
  }
  const bool joined = sizes[1] >= SIZE_COLUMNS;
  const double nr = fmod(joined ? floor(sizes[1] / SIZE_COLUMNS) : sizes[0], SIZE_COLUMNS);
  const double nz = fmod(sizes[1], SIZE_COLUMNS);
  if (!size_is_allowed(nr) || !size_is_allowed(nz)) return found >= 2;
  sizes[0] = nr, sizes[1] = nz;
  return true;
}

/* Whether two numbers come next, of which one is real, or four on one line: no title starts so. */
static bool header_is_next(rham_scanner text)
{
  bool real = false;
  double number;
  for (int count = 1, first_line = 0; count <= 4; count++) {
    const rham_scanned found = rham_scan_number(&text, &number);
    if (found < RHAM_SCANNED_INTEGER || (count > 2 && text.line != first_line)) return false;
    if (count == 1) first_line = text.line;
    real = real || found == RHAM_SCANNED_REAL;
    if (count == 2 && real) return true;
  }
  return true;
}

/* The title is the last line with two sizes before the header. */
static rham_status read_title(reader *in, rham_geqdsk *file)
{
  double sizes[2] = {0.0, 0.0}, found[2];
  rham_scanner line = in->text;
  int title_line = 0;
  while (line.line <= TITLE_LINES && line.at < line.end && !(title_line && header_is_next(line))) {
    const rham_scanner start = line;
    if (!sizes_in_line(start.at, rham_scan_line(&line), found)) continue;
    sizes[0] = found[0], sizes[1] = found[1], title_line = start.line;
    in->text = line;
  }
  if (!title_line)
    return RHAM_FAIL(in->ctx, RHAM_ERR_FORMAT,
                     "line 1: not a G-EQDSK file, whose first line ends in the grid's two sizes");
  if (!size_is_allowed(sizes[0]) || !size_is_allowed(sizes[1]))
    return RHAM_FAIL(in->ctx, RHAM_ERR_FORMAT,
                     "line %d: a G-EQDSK grid of %.10g by %.10g points; each size must be %d to %d", title_line,
                     sizes[0], sizes[1], RHAM_GEQDSK_MIN_POINTS, RHAM_GEQDSK_MAX_POINTS);
  file->nr = (int)sizes[0], file->nz = (int)sizes[1];
  file->header_line = in->text.line;
  return RHAM_OK;
}

/* values may be NULL. */
static rham_status read_array(reader *in, const char *name, int64_t count, double *values)
{
  for (int64_t i = 0; i < count; i++) {
    const int line_before = in->text.line;
    double value = 0.0;
    const rham_scanned found = rham_scan_number(&in->text, &value);
    if (found == RHAM_SCANNED_END)
      return RHAM_FAIL(in->ctx, RHAM_ERR_FORMAT, "line %d: the file is cut off after %lld of the %lld numbers of %s",
                       line_before, (long long)i, (long long)count, name);
    if (found == RHAM_SCANNED_OTHER) {
      char word[32];
      rham_scanner_word(&in->text, word, sizeof word);
      const bool last = in->text.at + strlen(word) == in->text.end;
      return RHAM_FAIL(in->ctx, RHAM_ERR_FORMAT, "line %d: number %lld of the %lld of %s is \"%s\", %s", in->text.line,
                       (long long)i + 1, (long long)count, name, word,
                       last ? "where the file is cut off" : "which is not a finite number such as -1.5E+00");
    }
    in->numbers++;
    if (found == RHAM_SCANNED_INTEGER && !in->first_integer) in->first_integer = in->numbers;
    if (values) values[i] = value;
  }
  return RHAM_OK;
}

rham_status rham_geqdsk_allocate(rham_ctx *ctx, rham_geqdsk *file)
{
  const int64_t nr = file->nr;
  RHAM_TRY(RHAM_ALLOC(ctx, file->f, nr * (5 + file->nz)));
  file->pressure = file->f + nr;
  file->ff_prime = file->pressure + nr;
  file->p_prime = file->ff_prime + nr;
  file->psi = file->p_prime + nr;
  file->q = file->psi + nr * file->nz;
  return RHAM_OK;
}

static rham_status read_arrays(reader *in, rham_geqdsk *file)
{
  /* Each number takes two bytes at least. A shorter file gets no memory, and is read only to say where it ends. */
  const int64_t nr = file->nr;
  if (2 * nr * (5 + file->nz) <= in->text.end - in->text.at + 1) RHAM_TRY(rham_geqdsk_allocate(in->ctx, file));
  RHAM_TRY(read_array(in, "F", nr, file->f));
  RHAM_TRY(read_array(in, "the pressure", nr, file->pressure));
  RHAM_TRY(read_array(in, "FF'", nr, file->ff_prime));
  RHAM_TRY(read_array(in, "p'", nr, file->p_prime));
  RHAM_TRY(read_array(in, "psi", nr * file->nz, file->psi));
  return read_array(in, "q", nr, file->q);
}

/* The counts must come just where the arrays end: that is what shows a number lost or added above. */
static rham_status read_outlines(reader *in, rham_geqdsk *file)
{
  double counts[2] = {0.0, 0.0};
  const bool counts_taken_for_q = in->first_integer >= in->numbers - 1;
  const rham_scanned first = rham_scan_number(&in->text, &counts[0]);
  const int line = in->text.line;
  if (first < RHAM_SCANNED_INTEGER && !counts_taken_for_q) return RHAM_OK;
  if (first != RHAM_SCANNED_INTEGER || rham_scan_number(&in->text, &counts[1]) != RHAM_SCANNED_INTEGER ||
      !(fmin(counts[0], counts[1]) >= 0.0 && fmax(counts[0], counts[1]) <= INT32_MAX))
    return RHAM_FAIL(
        in->ctx, RHAM_ERR_FORMAT,
        "line %d: the counts of the boundary and the limiter should follow q here: the file is cut off, or "
        "its arrays do not have the sizes of a grid of %d by %d points",
        line, file->nr, file->nz);
  for (int64_t i = 0; i < (int64_t)counts[0]; i++) {
    double point[2];
    RHAM_TRY(read_array(in, "a point of the boundary", 2, point));
    for (int k = 0; k < 2; k++) file->boundary_centre[k] += point[k] / counts[0];
  }
  return read_array(in, "the limiter", 2 * (int64_t)counts[1], NULL);
}

rham_status rham_geqdsk_parse(rham_ctx *ctx, const char *text, int64_t length, rham_geqdsk *file)
{
  reader in = {.ctx = ctx, .text = rham_scanner_start(text, length)};
  double header[RHAM_GEQDSK_HEADER_COUNT];
  RHAM_TRY(read_title(&in, file));
  RHAM_TRY(read_array(&in, "the header", RHAM_GEQDSK_HEADER_COUNT, header));
  memcpy(&file->header, header, sizeof header);
  RHAM_TRY(read_arrays(&in, file));
  return read_outlines(&in, file);
}
