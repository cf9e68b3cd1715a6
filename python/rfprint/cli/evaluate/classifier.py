"""rfprint evaluate classifier"""

import argparse
from contextlib import closing

from ...classifier.statistics import Preset
from ...evaluation.classifier.data import LEAST_BURSTS
from ...evaluation.classifier.methods import METHODS, Contender
from ...evaluation.classifier.run import ClassifierOptions, ClassifierRun
from ..common.options import between
from ..common.output import Column, Printer, note
from .options import (
    LONG_RUN_SECONDS,
    add_common_arguments,
    data_of,
    runner_of,
    some_of,
    wants_subsample,
)

COLUMNS = [
    Column("classifier", "classifier", 26),
    Column("window", "window error", 12, ".2%"),
    Column("burst", "burst error", 11, ".2%"),
    Column("training", "training (s)", 12, ".3f"),
    Column("prediction", "prediction (us)", 15, ".2f"),
]
_GRIDS: dict[str, list[Preset]] = {
    "paper": ["paper"],
    "extended": ["extended"],
    "both": ["paper", "extended"],
}
_FEW_BURSTS = 500


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, "class")
    grid = parser.add_argument_group("the grid")
    grid.add_argument(
        "--grid",
        choices=_GRIDS,
        default="paper",
        help="ten classifiers on the paper's 14 statistics (the default), on our features, or both",
    )
    grid.add_argument(
        "--method",
        type=some_of(METHODS),
        action="extend",
        metavar="A,B",
        help=f"only these, of: {', '.join(METHODS)}",
    )
    grid.add_argument(
        "--bursts",
        type=between(LEAST_BURSTS, 50_000),
        default=5000,
        metavar="N",
        help="at most N of each class (default 5000)",
    )
    grid.add_argument(
        "--share",
        type=between(0, 1, float),
        default=1.0,
        help="read only this share of each folder's files",
    )


def run(arguments: argparse.Namespace) -> None:
    methods = [method for method in METHODS if method in (arguments.method or METHODS)]
    options = ClassifierOptions(
        [Contender(method, preset) for preset in _GRIDS[arguments.grid] for method in methods],
        arguments.seed or 0,
        arguments.split,
        arguments.hold_out,
        arguments.bursts,
        arguments.share,
        arguments.shuffle_labels,
        arguments.gpu,
    )
    data, runner = data_of(arguments), runner_of(arguments)
    evaluation = ClassifierRun(data, options, arguments.out, arguments.replace)
    share = options.share * min(1, LONG_RUN_SECONDS / 4 / max(1, evaluation.reading_seconds()))
    smaller = options._replace(bursts=min(options.bursts, _FEW_BURSTS), share=float(f"{share:.1g}"))
    subsample = f"--bursts {smaller.bursts} --share {smaller.share:g}"
    if wants_subsample(evaluation.estimate(), runner, arguments, subsample):
        evaluation = ClassifierRun(data, smaller, arguments.out, arguments.replace)
    if not arguments.estimate:
        with closing(evaluation.workspace):
            evaluation.work(runner)
            _conclude(evaluation)


def _conclude(evaluation: ClassifierRun) -> None:
    from ...evaluation.classifier.report import report, verdict, warnings  # These load slowly.
    from ...evaluation.classifier.results import ClassifierResults

    results = ClassifierResults(evaluation)
    results.export()
    evaluation.workspace.write_text("index.html", report(results))
    printer = Printer(COLUMNS, as_json=False)
    for one in results.ranked:
        training, prediction = results.stored[one]["seconds"]
        errors = {level: results.answers(one, level).error for level in ("window", "burst")}
        times = {"training": training, "prediction": 1e6 * prediction}
        printer({"classifier": one.name, **errors, **times})
    for line in (verdict(results), *warnings(results)):
        note(line)
    note(f"wrote {evaluation.workspace.folder / 'index.html'}")
