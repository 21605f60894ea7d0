/* A G-EQDSK file with an X-point, written without the library, in any of the ways that other programs spell one.
 *
 * psi = A (x^2 + y^2 + 2 y^3 / (3 D)), with x = R - R0 and y = Z - Z0, has its axis at (R0, Z0) and an X-point at
 * y = -D, where psi = A D^2 / 3. The plasma reaches up to y = D / 2. */
#ifndef RHAM_TESTS_EQUILIBRIUM_DIVERTED_H
#define RHAM_TESTS_EQUILIBRIUM_DIVERTED_H

#include "equilibrium/fixtures.h"

#define DIVERTED_R0 3.0
#define DIVERTED_Z0 0.2
#define DIVERTED_D 1.1
#define DIVERTED_A 0.3
#define DIVERTED_EDGE (DIVERTED_A * DIVERTED_D * DIVERTED_D / 3)

/* All zeros is a standard file, with psi rising, and a positive current and F. */
typedef struct {
  const char *title, *format, *line_end, *tail; /* the title's format gets nr and nz; the other's gets a number */
  int nr, nz, per_line, boundary_points;        /* a negative count of points: the file ends after q */
  double psi_factor, psi_offset, current_factor, f_factor, q_factor; /* 0 is 1 for the factors */
  double axis_error;
  bool no_q, no_current, swap_fluxes, run_on; /* run_on: arrays do not start new lines */
  char exponent;
} dialect;

static inline double diverted_psi(double r, double z)
{
  const double x = r - DIVERTED_R0, y = z - DIVERTED_Z0;
  return DIVERTED_A * (x * x + y * y + 2 * y * y * y / (3 * DIVERTED_D));
}

static inline double diverted_f(double s) { return 6.0 - 0.4 * s * s; }
static inline double diverted_pressure(double s) { return 1e4 * (1 - s) * (1 - s) + 50; }

/* B at phi = 0 inside the plasma: with the current along +phi, B_Z is negative on the outboard side. */
static inline triple diverted_field(double r, double z)
{
  const double x = r - DIVERTED_R0, y = z - DIVERTED_Z0;
  return (triple){{2 * DIVERTED_A * (y + y * y / DIVERTED_D) / r, diverted_f(diverted_psi(r, z) / DIVERTED_EDGE) / r,
                   -2 * DIVERTED_A * x / r}};
}

typedef struct {
  FILE *stream;
  dialect how;
  int column;
} diverted_writer;

static inline void put_number(diverted_writer *w, double value)
{
  char text[64];
  snprintf(text, sizeof text, w->how.format, value);
  char *letter = strchr(text, 'E');
  if (letter && w->how.exponent) *letter = w->how.exponent;
  fputs(text, w->stream);
  w->column = (w->column + 1) % w->how.per_line;
  if (w->column == 0) fputs(w->how.line_end, w->stream);
}

static inline void end_array(diverted_writer *w)
{
  if (w->how.run_on || w->column == 0) return;
  fputs(w->how.line_end, w->stream);
  w->column = 0;
}

static inline double or_one(double factor) { return factor != 0 ? factor : 1; }

/* The q and the current are those of circles, which is near enough to tell the 2 pi. */
static inline void put_arrays(diverted_writer *w)
{
  const dialect *how = &w->how;
  const double k = or_one(how->psi_factor), axis = how->psi_offset, edge = axis + k * DIVERTED_EDGE;
  const double r = DIVERTED_R0 + how->axis_error, z = DIVERTED_Z0 - how->axis_error;
  const double current =
      how->no_current ? 0 : or_one(how->current_factor) * 4 * M_PI * DIVERTED_EDGE / (DIVERTED_R0 * MU0);
  const double header[4][5] = {{2, 3, 3, 2, -0.3},
                               {r, z, how->swap_fluxes ? edge : axis, how->swap_fluxes ? axis : edge, -1},
                               {current, axis, 0, r, 0},
                               {z, 0, edge, 0, 0}};
  for (int i = 0; i < 20; i++) put_number(w, header[i / 5][i % 5]);
  end_array(w);
  for (int array = 0; array < 4; array++, end_array(w))
    for (int i = 0; i < how->nr; i++) {
      const double s = i / (how->nr - 1.0);
      put_number(w, array == 0 ? or_one(how->f_factor) * diverted_f(s) : array == 1 ? diverted_pressure(s) : -s / k);
    }
  for (int j = 0; j < how->nz; j++)
    for (int i = 0; i < how->nr; i++)
      put_number(w, axis + k * diverted_psi(2 + 2.0 * i / (how->nr - 1), -1.8 + 3.0 * j / (how->nz - 1)));
  end_array(w);
  for (int i = 0; i < how->nr; i++) put_number(w, how->no_q ? 0 : or_one(how->q_factor) * 3.6);
  end_array(w);
}

/* Released with free(). */
static inline char *diverted_text(dialect how, size_t *length)
{
  char *text = NULL;
  if (!how.title) how.title = "  EFITD    04/29/2021    #150219  3200ms           3%4d%4d";
  if (!how.format) how.format = "%16.9E";
  if (!how.line_end) how.line_end = "\n";
  if (!how.nr) how.nr = 12, how.nz = 14;
  if (!how.per_line) how.per_line = 5;
  if (!how.boundary_points) how.boundary_points = 7;
  diverted_writer w = {open_memstream(&text, length), how, 0};
  CHECK(w.stream);
  fprintf(w.stream, how.title, how.nr, how.nz);
  fputs(how.line_end, w.stream);
  put_arrays(&w);
  if (how.boundary_points > 0) {
    fprintf(w.stream, "%5d%5d%s", how.boundary_points, 1, how.line_end);
    for (int i = 0; i <= how.boundary_points; i++) {
      put_number(&w, DIVERTED_R0 + 0.5 * cos(i));
      put_number(&w, DIVERTED_Z0 + 0.5 * sin(i));
      if (i >= how.boundary_points - 1) end_array(&w);
    }
  }
  if (how.tail) fputs(how.tail, w.stream);
  CHECK(fclose(w.stream) == 0);
  return text;
}

static inline void save_diverted(const char *path, dialect how)
{
  size_t length = 0;
  char *text = diverted_text(how, &length);
  save_bytes(path, text, length);
  free(text);
}

#endif
