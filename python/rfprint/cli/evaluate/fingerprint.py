"""rfprint evaluate fingerprint"""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from ...ble.packets import CHANNEL_HZ
from ...core.errors import require
from ...evaluation.conclusion import Conclusion, Evaluation, carry_out
from ...evaluation.fingerprint.grid import PAPER_ALPHAS, paper_grid
from ...evaluation.fingerprint.run import FingerprintOptions, FingerprintRun
from ...evaluation.fingerprint.splits import LEAST_PACKETS
from ...evaluation.plugins import Plugin
from ...fingerprint.settings import (
    DetectorName,
    Emphasis,
    EnrollSettings,
    Level,
    SpectralSettings,
    read_settings,
)
from ...fingerprint.spectral.banks import Coverage, Scale
from ...fingerprint.spectral.energies import MAX_FFT_SIZE
from ...io.datasets.packets import IMPOSTORS
from ..common.options import between, data_set_of
from ..common.output import Column, Printer
from .options import Note, add_common_arguments, plugins_among, runner_of, some_of, wants_subsample

COLUMNS = [
    Column("configuration", "by signal", 44),
    Column("signal_eer", "EER", 7, ".2%"),
    Column("signal_far", "FAR", 7, ".2%"),
    Column("signal_frr", "FRR", 7, ".2%"),
    Column("signal_f1", "F1", 6, ".4f"),
]
_SHOWN, _FEW_RADIOS, _FEW_PACKETS, _MOST_ALPHAS = 6, 5, 100, 101


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_common_arguments(parser, "device")
    grid = parser.add_argument_group("the grid")
    grid.add_argument(
        "--grid",
        choices=["paper", "main"],
        default="paper",
        help="the paper's 65 configurations (the default), or only the one that it proposes",
    )
    for flags, choices, or_own in (
        (["--emphasis", "--features"], get_args(Emphasis), True),
        (["--scale"], get_args(Scale), False),
        (["--detector"], get_args(DetectorName), True),
    ):
        grid.add_argument(
            *flags,
            type=some_of(choices, or_own),
            action="extend",
            metavar="A,B",
            help=f"only these, of: {', '.join(choices)}{', or your own module:name' * or_own}",
        )
    grid.add_argument(
        "--alphas",
        type=alphas,
        metavar="A,B",
        help="pre-emphasis to try on the first configuration; or paper, the default for the whole "
        "grid; or none",
    )
    grid.add_argument("--settings", type=Path, metavar="FILE", help="YAML, for what is not varied")
    grid.add_argument("--frame-us", type=between(1, 100_000, float), help="(default 102.4)")
    grid.add_argument("--fft-size", type=between(0, MAX_FFT_SIZE), help="pad each frame to this")
    grid.add_argument(
        "--coverage",
        choices=get_args(Coverage),
        help="regions puts filters only inside the emphasized ones (default whole-band)",
    )
    grid.add_argument(
        "--level", choices=get_args(Level), help="the paper's is scored (default ignored)"
    )
    senders = parser.add_argument_group("the senders")
    senders.add_argument(
        "--impostors",
        action="append",
        metavar="PATTERN",
        help="labels that are never enrolled (default: impostor*)",
    )
    senders.add_argument("--radios", type=between(1, 10_000), metavar="N", help="enrol only N")
    senders.add_argument(
        "--packets",
        type=between(LEAST_PACKETS, 100_000),
        default=1000,
        metavar="N",
        help="at most N for each device, and N more from held-out captures (default 1000)",
    )
    senders.add_argument("--channel", type=int, choices=CHANNEL_HZ, help="default: the busiest")


def alphas(text: str) -> tuple[float, ...]:
    if text in ("paper", "none"):
        return PAPER_ALPHAS if text == "paper" else ()
    values = tuple(dict.fromkeys(map(between(0, 1, float), text.split(","))))
    if len(values) > _MOST_ALPHAS:
        raise argparse.ArgumentTypeError(f"give at most {_MOST_ALPHAS}")
    return values


def _options(arguments: argparse.Namespace, plugins: Mapping[str, Plugin]) -> FingerprintOptions:
    settings = EnrollSettings(spectral=SpectralSettings(threshold_rule="f1"))
    if arguments.settings:
        settings = read_settings(arguments.settings)

    def given(*keys: str) -> dict[str, object]:
        return {key: value for key in keys if (value := getattr(arguments, key)) is not None}

    training = replace(settings.spectral.training, **given("seed", "gpu"))
    fixed = given("frame_us", "fft_size", "coverage", "level")
    spectral = replace(settings.spectral, training=training, **fixed)
    only = (arguments.emphasis, arguments.scale, arguments.detector)
    grid = paper_grid(spectral.alpha, *only)[: 1 if arguments.grid == "main" else None]
    usual = PAPER_ALPHAS if grid == paper_grid(spectral.alpha) else ()
    return FingerprintOptions(
        grid,
        usual if arguments.alphas is None else arguments.alphas,
        replace(settings, spectral=spectral),
        arguments.split,
        arguments.hold_out,
        arguments.impostors or [IMPOSTORS],
        arguments.packets,
        arguments.radios,
        arguments.channel,
        arguments.shuffle_labels,
        plugins_among(
            (name for one in grid for name in (one.features.emphasis, one.detector)), plugins
        ),
    )


def evaluate(
    arguments: argparse.Namespace, note: Note, plugins: Mapping[str, Plugin]
) -> Evaluation | None:
    data, options = data_set_of(arguments.data, arguments), _options(arguments, plugins)
    runner = runner_of(arguments, note)
    files = data.files(note)
    evaluation = FingerprintRun(data, files, options, arguments.out, arguments.replace)
    plans = evaluation.design.plans
    require(not arguments.impostors or evaluation.design.outsiders, "no label matches --impostors")
    note(
        f"{len(plans):,} device(s), {len(evaluation.design.outsiders):,} separate impostor(s), "
        f"{len(evaluation.catalogue.entries):,} packets, {len(options.grid)} configuration(s)"
    )
    for line in evaluation.omissions():
        note(f"left out: {line}")
    smaller = len(plans) > _FEW_RADIOS or max(len(plan.training) for plan in plans) > _FEW_PACKETS
    subsample = f"--radios {_FEW_RADIOS} --packets {_FEW_PACKETS}" if smaller else None
    if wants_subsample(evaluation.estimate(), runner, arguments, subsample):
        options = options._replace(radios=_FEW_RADIOS, packets=_FEW_PACKETS)
        evaluation = FingerprintRun(data, files, options, arguments.out, arguments.replace)
    return None if arguments.estimate else carry_out(evaluation, runner, _conclude)


def _conclude(evaluation: FingerprintRun) -> Conclusion:
    from ...evaluation.fingerprint.exports import export  # These load slowly.
    from ...evaluation.fingerprint.findings import verdict, warnings
    from ...evaluation.fingerprint.report import report
    from ...evaluation.fingerprint.results import FingerprintResults

    results = FingerprintResults(evaluation)
    return Conclusion(export(results), report(results), verdict(results), warnings(results))


def print_table(evaluation: Evaluation) -> None:
    printer = Printer(COLUMNS, as_json=False)
    for row in (evaluation.baselines[0], *evaluation.results)[:_SHOWN]:
        printer(row)
