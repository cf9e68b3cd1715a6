"""What both evaluations share: their arguments, and the word on what a run will cost."""

import argparse
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import get_args

import joblib

from ...core.errors import require
from ...evaluation.captures import Split
from ...evaluation.estimates import Estimate
from ...evaluation.plugins import Plugin, names_a_plugin
from ...evaluation.runner import Runner
from ..common.options import add_data_set_options, add_file_options, between, seed

Note = Callable[[str], None]
LONG_RUN_SECONDS = 600
_USUAL_PROCESSES = 8  # Each holds torch, and a device's samples.


def add_common_arguments(parser: argparse.ArgumentParser, label: str) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        nargs="+",
        help=f"labelled SigMF, or a folder for each {label} of recordings or arrays of bursts",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--replace", action="store_true", help="replace the results in DIR")
    parser.add_argument("--seed", type=seed)
    split = parser.add_argument_group("the split")
    split.add_argument(
        "--split",
        choices=get_args(Split),
        default="auto",
        help="what to hold out (default: days, or else captures, if there are several)",
    )
    split.add_argument(
        "--hold-out",
        action="append",
        default=[],
        metavar="PATTERN",
        help="the captures, days or receivers to test on (default: the latest 30%%)",
    )
    split.add_argument(
        "--shuffle-labels", action="store_true", help="a control: every result should be chance"
    )
    work = parser.add_argument_group("the work")
    where = work.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=between(1, 1024), metavar="N", help="processes (default: a core each, to 8)"
    )
    where.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster that you trust")
    work.add_argument("--gpu", action="store_true", help="train networks on a GPU, if there is one")
    work.add_argument("--estimate", action="store_true", help="print the time and disk, and stop")
    work.add_argument("--yes", action="store_true", help="start a long run without asking")
    add_file_options(parser)
    add_data_set_options(parser)


def some_of(choices: Sequence[str], or_own: bool = False) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        for name in text.split(","):
            if name not in choices and not (or_own and names_a_plugin(name)):
                known = ", ".join(choices) + ", or your own module:name" * or_own
                raise argparse.ArgumentTypeError(f"{name!r} is not one of {known}")
        return text.split(",")

    return names


def plugins_among(names: Iterable[str], given: Mapping[str, Plugin]) -> dict[str, Plugin]:
    return {name: given.get(name) or Plugin.named(name) for name in names if names_a_plugin(name)}


def runner_of(arguments: argparse.Namespace, note: Note) -> Runner:
    require(
        arguments.scheduler is None or find_spec("distributed"),
        f"--scheduler needs Dask; in gr-rfprint's source, run: {sys.executable} -m pip install "
        "'.[cluster]'",
    )
    require(arguments.scheduler != "", "--scheduler needs an address, such as tcp://HOST:8786")
    if arguments.gpu and not arguments.scheduler:
        from ...fingerprint.spectral.detectors.autoencoder_training import training_device

        if training_device(True) == "cpu":
            note("torch finds no GPU, so training stays on the CPU")
    processes = arguments.jobs or min(joblib.cpu_count(), _USUAL_PROCESSES)
    return Runner(processes, arguments.scheduler, note)


def wants_subsample(
    estimate: Estimate, runner: Runner, arguments: argparse.Namespace, subsample: str | None
) -> bool:
    """States the cost. `subsample` is the options that would cut it, if any would."""
    note = runner.note
    cores = 1 if runner.scheduler else max(1, min(runner.processes, estimate.waiting))
    seconds = estimate.seconds / cores
    if done := estimate.jobs - estimate.waiting:
        note(f"resuming: {done:,} of {estimate.jobs:,} jobs are done")
    note(
        f"{estimate.waiting:,} job(s) to run: roughly {_duration(seconds)} on {cores} core(s), "
        f"and {max(1, estimate.bytes / 1e6):,.0f} MB of disk"
    )
    if seconds < LONG_RUN_SECONDS or done or not subsample:
        return False
    note(f"for a quicker look at a subsample, add {subsample}")
    if arguments.yes or arguments.estimate or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print("Take that subsample instead? [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
