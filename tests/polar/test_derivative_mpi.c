/* Derivatives read and write their vectors in place, box by box. Their exported entries know nothing of boxes, and must
 * give the same on grids whose rows are longer than a vector, have walls, or are idle. */
#include "support/complexes.h"

static void check_derivatives(const char *mapping, rham_derham_desc desc)
{
  for (int split = 0; split < (rham_ctx_size(test_ctx) > 1 ? 3 : 1); split++) {
    if (desc.grid.cells[split] < rham_ctx_size(test_ctx)) continue;
    for (int d = 0; d < 3; d++) desc.grid.ranks[d] = d == split ? rham_ctx_size(test_ctx) : 1;
    rham_derham *derham = complex_on(test_ctx, mapping, &desc);
    for (rham_space_id id = RHAM_V0; id < RHAM_V3; id++) {
      rham_op *derivative = derivative_op(derham, id);
      check_exported_entries(derivative);
      rham_op_release(&derivative);
    }
    rham_derham_release(&derham);
  }
}

static void long_rows_round_a_pole(void **unused)
{
  (void)unused;
  check_derivatives("IGAPolarTorus", (rham_derham_desc){.grid = {{3, 4, 19}, {2, 2, 1}, {false, true, true}},
                                                        .dirichlet = {{false, true}}});
}

static void long_rows_between_walls(void **unused)
{
  (void)unused;
  check_derivatives("Cuboid", (rham_derham_desc){.grid = {{2, 3, 18}, {1, 2, 2}, {true}},
                                                 .dirichlet = {{false}, {true, false}, {true, true}}});
}

static void idle_directions(void **unused)
{
  (void)unused;
  check_derivatives("IGAPolarCylinder", (rham_derham_desc){.grid = {{6, 19, 1}, {2, 2, 1}, {false, true, true}},
                                                           .dirichlet = {{false, true}}});
  check_derivatives("Cuboid", (rham_derham_desc){.grid = {{1, 6, 11}, {1, 2, 1}, {true, true, true}}});
  check_derivatives("Cuboid", (rham_derham_desc){.grid = {{6, 1, 11}, {2, 1, 1}, {false, true, true}}});
}

TEST_MAIN(TEST(long_rows_round_a_pole), TEST(long_rows_between_walls), TEST(idle_directions))
