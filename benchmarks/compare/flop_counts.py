"""The flops that a mass matrix needs in each form. Padding, halos, the pole and the metric earn nothing."""

from math import prod

from programs import Case

SCALAR = -1  # the component of V0, which has no direction of its own
# The blocks [row][column] that do not vanish on the torus and on Colella.
BLOCKS = {"0": [(SCALAR, SCALAR)], "1": [(0, 0), (0, 1), (1, 0), (1, 1), (2, 2)]}


class Axis:
    """One direction of a block. A direction of one periodic cell is idle: it has one function and one point."""

    def __init__(self, case: Case, direction: int, row: int, column: int) -> None:
        cells, degree = case.cells[direction], case.degree[direction]
        periodic = direction > 0 or case.mapping == "Colella"
        self.idle = periodic and cells == 1
        # The functions alive in a cell: along its own direction a component of V1 has one fewer.
        self.tests, self.trials = (1 if self.idle else degree + (c != direction) for c in (row, column))
        self.rows = cells if periodic else cells + self.tests - 1
        self.width = min(self.tests + self.trials - 1, self.rows)
        self.points = 1 if self.idle else cells * (degree + 1)


def blocks_of(case: Case) -> list[list[Axis]]:
    return [[Axis(case, d, row, column) for d in range(3)] for row, column in BLOCKS[case.workload[-1]]]


def stored_product(case: Case) -> int:
    return sum(2 * prod(a.rows * a.width for a in axes) for axes in blocks_of(case))


def kronecker_product(case: Case) -> int:
    """A 2D stencil in directions 1 and 2, and a band in direction 3."""
    return sum(2 * a.rows * b.rows * c.rows * (a.width * b.width + c.width) for a, b, c in blocks_of(case))


def free_product(case: Case) -> int:
    """Each component goes to the points through directions 3, 2 and 1 and back, with a multiply-add for each block."""
    flops = 0
    for (row, column), (a, b, c) in zip(BLOCKS[case.workload[-1]], blocks_of(case)):
        flops += 2 * a.points * b.points * c.points
        if row == column:
            third = 0 if c.idle else c.tests * a.rows * b.rows * c.points
            flops += 4 * (third + (b.tests * a.rows + a.tests * a.points) * b.points * c.points)
    return flops


def assembly(case: Case) -> int:
    """The weights are contracted with the pairs of functions in directions 3, 2 and 1."""
    flops = 0
    for a, b, c in blocks_of(case):
        pairs = [0 if x.idle else x.points * x.tests * x.trials for x in (a, b, c)]
        flops += 2 * a.points * b.points * pairs[2]
        flops += 2 * (a.points * pairs[1] + pairs[0] * b.rows * b.width) * c.rows * c.width
    return flops


def flops(case: Case) -> int:
    if case.workload.startswith("assemble"):
        return assembly(case)
    count = {"stencil": stored_product, "symmetric": stored_product, "free": free_product}
    return count.get(case.form, kronecker_product)(case)
