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


def traffic(cells: Triple, ranks: Triple) -> tuple[int, int]:
    """The messages and bytes that one rank sends in a product. Each rank has at least 2 DEGREE cells a direction."""
    own = [n // r for n, r in zip(cells, ranks)]
    patch = prod(n + 2 * DEGREE for n in own)
    local = prod(n + 2 * DEGREE * (r == 1) for n, r in zip(own, ranks))  # an unsplit direction wraps within the rank
    return prod(min(r, 3) for r in ranks) - 1, 8 * (patch - local)


def check_traffic(rham: Rham, case: Case) -> None:
    cells = (24, 24, 24)
    for ranks in ((2, 1, 1), (1, 4, 1), (1, 1, 3), (3, 2, 1), (2, 2, 2)):
        options = ("--ranks", commas(ranks), "--repeats", "1")
        result = rham.bench(replace(case, cells=cells), *options, ranks=prod(ranks))
        counted = result["messages"], result["message_bytes"]
        expected = tuple(prod(ranks) * amount for amount in traffic(cells, ranks))
        if counted != expected:
            raise BenchmarkError(f"{case.form} on {ranks} ranks sends {counted} messages and bytes, not {expected}")


def communication_seconds(cells: Triple, ranks: Triple) -> float:
    messages, size = traffic(cells, ranks)
    return LATENCY * (messages + ceil(log2(prod(ranks)))) + size / BANDWIDTH
