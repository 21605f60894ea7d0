"""A MODEL of one product with M0 and one reduction, on up to 1,000 ranks of a periodic box.

The messages and bytes come from a formula, which must match the library's counters on real runs of a few ranks. The
time of the arithmetic is measured on one core. The network is an assumption, and nothing overlaps.
"""

from __future__ import annotations

from dataclasses import replace
from math import ceil, log2, prod

from programs import BenchmarkError, Case, Rham, Triple, commas

LATENCY = 2e-6  # seconds for each message, and for each stage of a reduction
BANDWIDTH = 1e9  # bytes a second for each rank, with all ranks sending
DEGREE = 3

# For each form: on how many sides a rank reads DEGREE layers in each direction, and how often that halo travels.
HALOS = {"stencil": ((2, 2, 2), 1), "symmetric": ((1, 2, 2), 2), "free": ((1, 1, 1), 2)}


def traffic(form: str, cells: Triple, ranks: Triple) -> tuple[int, int]:
    """The messages and bytes that one rank sends in a product. Each rank has at least 2 DEGREE cells a direction."""
    sides, trips = HALOS[form]
    neighbours = prod(min(r, s + 1) for r, s in zip(ranks, sides)) - 1
    patch = prod(n // r + s * DEGREE for n, r, s in zip(cells, ranks, sides))
    # An unsplit direction wraps round within the rank.
    local = prod(n // r + s * DEGREE * (r == 1) for n, r, s in zip(cells, ranks, sides))
    return trips * neighbours, trips * 8 * (patch - local)


def check_traffic(rham: Rham, case: Case) -> None:
    cells = (24, 24, 24)
    for ranks in ((2, 1, 1), (1, 4, 1), (1, 1, 3), (3, 2, 1), (2, 2, 2)):
        options = ("--ranks", commas(ranks), "--repeats", "1")
        result = rham.bench(replace(case, cells=cells), *options, ranks=prod(ranks))
        counted = result["messages"], result["message_bytes"]
        expected = tuple(prod(ranks) * amount for amount in traffic(case.form, cells, ranks))
        if counted != expected:
            raise BenchmarkError(f"{case.form} on {ranks} ranks sends {counted} messages and bytes, not {expected}")


def communication_seconds(messages: int, size: int, ranks: int) -> float:
    return LATENCY * (messages + ceil(log2(ranks))) + size / BANDWIDTH
