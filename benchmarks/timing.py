"""How the benchmarks time things, and the row that each reports."""

import subprocess
import sys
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


_MEASURED_COMMAND = """
import sys
from gnuradio.rfprint.cli.main import main
status = main(sys.argv[1:])
print(*[line for line in open("/proc/self/status") if "VmHWM" in line], file=sys.stderr)
sys.exit(status)
"""


def command_cost(*words, repeats=1):
    """The least wall time of `rfprint WORDS`, start-up included, and its peak memory in MB."""
    command = [sys.executable, "-c", _MEASURED_COMMAND, *map(str, words)]
    runs = []

    def run():
        runs.append(subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE))
        if runs[-1].returncode:
            sys.exit(runs[-1].stderr.decode())

    return wall_seconds(run, repeats), int(runs[-1].stderr.split()[-2]) / 1024


def real_time(work, interface, seconds, took, target=None, more=""):
    return Row(
        work,
        interface,
        f"{took:.2f} s{more}",
        f"real time, {seconds:.0f} s",
        seconds / took,
        target,
    )


def within(work, took, limit):
    return Row(work, "command", f"{took:.2f} s", f"the limit, {limit} s", limit / took, 1)
