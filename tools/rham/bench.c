/* rham bench */
#include "domain.h"
#include "process.h"

#include <rham/form.h>
#include <rham/project.h>

#include <math.h>
#include <string.h>

typedef enum { MASS_PRODUCT, MASS_ASSEMBLY, DERIVATIVE, EXTRACTION, PROJECTION } operation;

typedef struct {
  const char *name;
  operation operation;
  rham_space_id space;
  const char *help;
} workload;

static const workload workloads[] = {
    {"stencil", MASS_PRODUCT, RHAM_V0, "the product with M0, stored as a stencil matrix"},
    {"mass0", MASS_PRODUCT, RHAM_V0, "the product with M0, in the form that --form names"},
    {"mass1", MASS_PRODUCT, RHAM_V1, "the product with M1, in the form that --form names"},
    {"assemble0", MASS_ASSEMBLY, RHAM_V0, "making M0, its memory and the metric included"},
    {"assemble1", MASS_ASSEMBLY, RHAM_V1, "making M1, its memory and the metric included"},
    {"grad", DERIVATIVE, RHAM_V0, "the gradient"},
    {"curl", DERIVATIVE, RHAM_V1, "the curl"},
    {"extract1", EXTRACTION, RHAM_V1, "the polar extraction E of V1"},
    {"project0", PROJECTION, RHAM_V0, "the commuting projection of a callback onto V0"},
    {"project1", PROJECTION, RHAM_V1, "the commuting projection of a callback onto V1"},
};
enum { WORKLOAD_COUNT = sizeof workloads / sizeof *workloads };

void print_workloads(FILE *to)
{
  for (int i = 0; i < WORKLOAD_COUNT; i++) fprintf(to, "  %-12s%s\n", workloads[i].name, workloads[i].help);
}

typedef struct {
  const workload *workload;
  struct domain domain;
  rham_op *op;
  rham_projector *projector;
  rham_vec *x, *y;
} bench;

static int function_to_project(const rham_batch *at, double *values, void *user)
{
  const int components = ((const bench *)user)->workload->space == RHAM_V0 ? 1 : 3;
  for (int64_t i = 0; i < at->count; i++) {
    const double *eta = at->eta[i];
    const double value = eta[0] * eta[0] * (1 - eta[0]) * sin(4 * M_PI * eta[1]) * cos(2 * M_PI * eta[2]);
    for (int c = 0; c < components; c++) values[components * i + c] = value;
  }
  return 0;
}

static rham_status create_operator(bench *b)
{
  rham_derham *derham = b->domain.derham;
  const rham_space_id space = b->workload->space;
  switch (b->workload->operation) {
  case DERIVATIVE: return (space == RHAM_V0 ? rham_derham_grad : rham_derham_curl)(derham, &b->op);
  case EXTRACTION: return rham_derham_extraction(derham, RHAM_EXTRACT_BASIS, space, &b->op);
  default: return rham_derham_mass(derham, space, NULL, &b->op);
  }
}

static bool set_up(struct job *job, bench *b)
{
  if (!create_domain(job, &b->domain)) return false;
  show_progress(&job->report, "setting up");
  const rham_space_id space = b->workload->space;
  switch (b->workload->operation) {
  case MASS_ASSEMBLY: return true;
  case PROJECTION:
    return succeeded(job, rham_projector_create(b->domain.derham, space, NULL, &b->projector)) &&
           succeeded(job, rham_vec_create(rham_derham_space(b->domain.derham, space), &b->y));
  default:
    return succeeded(job, create_operator(b)) && succeeded(job, rham_vec_create(rham_op_domain(b->op), &b->x)) &&
           succeeded(job, rham_vec_create(rham_op_codomain(b->op), &b->y)) &&
           completed(job, rham_vec_fill_random(b->x, 1));
  }
}

static rham_status run_once(bench *b)
{
  switch (b->workload->operation) {
  case MASS_ASSEMBLY: rham_op_release(&b->op); return create_operator(b);
  case PROJECTION:
    return rham_project(b->projector, RHAM_LOGICAL, &(rham_function){.evaluate = function_to_project, .user = b}, b->y);
  default: return rham_op_apply(b->op, b->x, b->y);
  }
}

/* The seconds of one of `count` runs in a row, until the last rank and the device have finished. */
static bool time_runs(struct job *job, bench *b, int count, double *seconds)
{
  if (b->workload->operation == MASS_ASSEMBLY) rham_op_release(&b->op);
  if (!completed(job, RHAM_OK)) return false;
  const double start = wall_seconds();
  rham_status status = RHAM_OK;
  for (int i = 0; i < count; i++) { /* to the end, since the other ranks wait for this one's messages */
    const rham_status latest = run_once(b);
    if (status == RHAM_OK) status = latest;
  }
  if (!completed(job, status)) return false;
  *seconds = max_over_ranks(wall_seconds() - start) / count;
  return true;
}

static bool time_best(struct job *job, bench *b, double *best)
{
  show_progress(&job->report, "timing");
  for (int i = 0; i < 2; i++) /* the first run may allocate */
    if (!time_runs(job, b, 1, best)) return false;
  const int count = (int)fmin(1 + 2e-3 / *best, 1000); /* enough for the clock and the synchronisation not to count */
  *best = INFINITY;
  for (int i = 0; i < job->options.repeats; i++) {
    double seconds = 0;
    if (!time_runs(job, b, count, &seconds)) return false;
    *best = fmin(*best, seconds);
  }
  return true;
}

static int64_t bytes_of(const rham_vec *vec) { return vec ? 8 * rham_space_size(rham_vec_space(vec)) : 0; }

static void report_bench(struct job *job, const bench *b, double seconds)
{
  struct report *report = &job->report;
  const int64_t bytes = sum_over_ranks(b->op ? rham_stencil_bytes(b->op) : 0) + bytes_of(b->x) + bytes_of(b->y);
  report_text(report, "workload", b->workload->name);
  report_domain(job, &b->domain);
  report_text(report, "vector_path", rham_ctx_vector_path(job->ctx));
  report_number(report, "seconds", seconds);
  report_integer(report, "items", rham_space_size(b->op ? rham_op_codomain(b->op) : rham_vec_space(b->y)));
  report_integer(report, "bytes", bytes);
  report_number(report, "gigabytes_per_second", 1e-9 * (double)bytes / seconds);
}

bool run_bench(struct job *job)
{
  bench b = {0};
  for (int i = 0; i < WORKLOAD_COUNT; i++)
    if (strcmp(job->options.subject, workloads[i].name) == 0) b.workload = &workloads[i];
  if (!b.workload) return REFUSE(job, "unknown workload '%s'; see rham bench --help", job->options.subject);

  double seconds = 0;
  const bool done = set_up(job, &b) && time_best(job, &b, &seconds);
  if (done) report_bench(job, &b, seconds);
  rham_vec_release(&b.y);
  rham_vec_release(&b.x);
  rham_projector_release(&b.projector);
  rham_op_release(&b.op);
  rham_derham_release(&b.domain.derham);
  return done;
}
