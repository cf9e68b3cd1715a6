"""How the benchmarks time things, and the row that each reports."""

import time
from typing import NamedTuple


class Row(NamedTuple):
    work: str
    interface: str  # array, block or command
    figure: str  # Ours, with its unit.
    baseline: str
    ratio: float | None = None  # Above 1, we are faster than the baseline.
    target: float | None = None  # The least ratio that will do.


def _best(clock, work, repeats):
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def cpu_seconds(work, repeats=5):
    """Summed over all threads, so this is the cost on one core."""
    return _best(time.process_time, work, repeats)


def wall_seconds(work, repeats=3):
    return _best(time.perf_counter, work, repeats)
