/* Runs each hot kernel once on a small fixed problem, for scripts/instruction-counts. Callgrind counts what happens
 * inside counted_run(), and this program prints the name of each such run. */
#include <rham/rham.h>

#include <stdio.h>
#include <stdlib.h>

static rham_ctx *ctx;

static void check(rham_status status)
{
  if (status == RHAM_OK) return;
  fprintf(stderr, "hot_kernels: %s\n", rham_last_error(ctx));
  exit(1);
}

typedef struct {
  rham_derham *derham;
  rham_space_id space;
  rham_op *op;
  rham_projector *projector;
  rham_vec *x, *y;
} workload;

typedef void action(workload *w);

static void assemble(workload *w) { check(rham_form_update(w->op)); }

static void counted_run(action *act, workload *w) { act(w); }

static void count(const char *name, const char *variant, action *act, workload *w)
{
  void (*const volatile not_inlined)(action *, workload *) = counted_run;
  if (act != assemble)
    act(w); /* the first run allocates and binds symbols; for assembly that was the form's creation */
  not_inlined(act, w);
  printf("%s%d%s%s\n", name, (int)w->space, *variant ? "-" : "", variant);
}

static void apply(workload *w) { check(rham_op_apply(w->op, w->x, w->y)); }
static void apply_transposed(workload *w) { check(rham_op_apply_transposed(w->op, w->x, w->y)); }

static void project(workload *w)
{
  check(rham_project(w->projector, RHAM_LOGICAL, &(rham_function){.constant = (const double[]){1, 2, 3}}, w->y));
}

static void count_product(const char *name, const char *variant, workload *w, bool transposed)
{
  check(rham_vec_create(transposed ? rham_op_codomain(w->op) : rham_op_domain(w->op), &w->x));
  check(rham_vec_create(transposed ? rham_op_domain(w->op) : rham_op_codomain(w->op), &w->y));
  check(rham_vec_fill_random(w->x, 1));
  count(name, variant, transposed ? apply_transposed : apply, w);
  rham_vec_release(&w->x);
  rham_vec_release(&w->y);
  rham_op_release(&w->op);
}

static rham_derham *create_torus(rham_storage storage)
{
  const rham_mapping_desc torus = {.name = "IGAPolarTorus", .cells = {8, 12}, .degree = {3, 3}};
  const rham_derham_desc desc = {.grid = {.cells = {8, 12, 16}, .degree = {3, 3, 3}, .periodic = {false, true, true}},
                                 .dirichlet = {{false, true}},
                                 .storage = storage};
  rham_mapping *mapping = NULL;
  rham_derham *derham = NULL;
  check(rham_mapping_create(ctx, &torus, &mapping));
  check(rham_derham_create(mapping, &desc, &derham));
  rham_mapping_release(&mapping);
  return derham;
}

static void count_forms(const char *variant, rham_storage storage)
{
  workload w = {.derham = create_torus(storage)};
  for (w.space = RHAM_V0; w.space <= RHAM_V1; w.space++) {
    check(rham_derham_mass(w.derham, w.space, NULL, &w.op));
    if (storage == RHAM_STORAGE_STENCIL || w.space == RHAM_V0) count("assemble", variant, assemble, &w);
    count_product("mass", variant, &w, false);
  }
  w.space = RHAM_V0;
  if (storage == RHAM_STORAGE_FREE || storage == RHAM_STORAGE_KRONECKER) { /* stored, it is the kernel of mass0 */
    check(rham_derham_stiffness(w.derham, w.space, NULL, &w.op));
    count_product("stiffness", variant, &w, false);
  }
  rham_derham_release(&w.derham);
}

static void count_others(workload *w)
{
  check((w->space == RHAM_V0 ? rham_derham_grad : rham_derham_curl)(w->derham, &w->op));
  count_product("derivative", "", w, false);
  for (int transposed = 0; transposed < 2; transposed++) {
    check(rham_derham_extraction(w->derham, RHAM_EXTRACT_BASIS, w->space, &w->op));
    count_product(transposed ? "expand" : "extract", "", w, transposed);
  }

  rham_op *form = NULL;
  check((w->space == RHAM_V0 ? rham_derham_stiffness : rham_derham_mass)(w->derham, w->space, NULL, &form));
  check(rham_preconditioner_create(form, NULL, &w->op));
  count_product("precondition", "", w, false);
  rham_op_release(&form);

  check(rham_projector_create(w->derham, w->space, NULL, &w->projector));
  check(rham_vec_create(rham_derham_space(w->derham, w->space), &w->y));
  count("project", "", project, w);
  rham_vec_release(&w->y);
  rham_projector_release(&w->projector);
}

int main(void)
{
  check(rham_ctx_create(&(rham_ctx_desc){.threads = 1, .vector_path = "x86-64-v3"}, &ctx));
  printf("compiler %s\n", COMPILER);
  count_forms("stencil", RHAM_STORAGE_STENCIL);
  count_forms("symmetric", RHAM_STORAGE_SYMMETRIC);
  count_forms("free", RHAM_STORAGE_FREE);
  count_forms("kronecker", RHAM_STORAGE_KRONECKER);
  workload w = {.derham = create_torus(RHAM_STORAGE_AUTO)};
  for (w.space = RHAM_V0; w.space <= RHAM_V1; w.space++) count_others(&w);
  rham_derham_release(&w.derham);
  rham_ctx_release(&ctx);
  return 0;
}
