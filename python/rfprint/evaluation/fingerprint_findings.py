"""What a fingerprint evaluation shows, in words, and what could mislead its reader."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from . import papers
from .captures import ONE_CAPTURE, WITHIN
from .confounds import CONFOUNDS
from .fingerprint_exports import default_wins
from .fingerprint_results import Results
from .fingerprint_run import DEFAULT
from .grid import Configuration
from .metrics import interval
from .page import percent
from .splits import CALIBRATION

_TELLING_EER = (
    0.4  # A confound counts once its whole interval lies below chance, and it below this.
)
_FEW_PACKETS = 100
_REMEDIES = {
    "data alone": "Record impostors that send the device's own bytes",
    "level alone": "Record impostors at the device's level, or vary the distance",
}


def verdict(results: Results) -> str:
    best = results.ranked[0]
    ours, grid = (results.summary(method, "signal") for method in (DEFAULT, best))
    advice = (
        "Keep the default method, which needs no settings"
        if default_wins(results)
        else "To use it, give enroll --settings best.yaml"
    )
    return (
        f"By signal, {results.title(results.tests[0])}, the default method has an EER of "
        f"{percent(ours.mean('eer'))}; it refused {ours.total('false_rejects'):,} of "
        f"{ours.total('genuine'):,} genuine packets and accepted {ours.total('false_accepts'):,} "
        f"of {ours.total('impostor'):,} from impostors. The best of the grid is {best.name}, with "
        f"an EER of {percent(grid.mean('eer'))}, a FAR of {percent(grid.mean('far'))} and an FRR "
        f"of {percent(grid.mean('frr'))}. {advice}."
    )


def warnings(results: Results) -> Iterator[str]:
    run, test = results.run, results.tests[0]
    if run.options.shuffle_labels:
        yield "The labels were shuffled, so every result should be chance: an EER of 50%."
    for name in CONFOUNDS:
        summary = results.summary(name, "signal")
        if summary.interval("eer")[1] < 0.5 and (eer := summary.mean("eer")) < _TELLING_EER:
            rivals = [results.summary(one, "signal") for one in results.ranked]
            matched = sum(rival.interval("eer")[1] >= eer for rival in rivals)
            yield (
                f"{name.capitalize()} could explain these results: with no fingerprint at all it "
                f"reaches an EER of {percent(eer)}, and {matched} of the {len(rivals)} "
                f"configurations are not clearly better. {_REMEDIES[name]}."
            )
    if run.catalogue.channel is None:
        yield (
            "These bursts were not read as BLE, so their data is unknown and could explain any "
            "result: data alone is judged by length only. The default method is the spectral one. "
            "If they are BLE, give --freq."
        )
    if test == WITHIN:
        yield ONE_CAPTURE
    tested = results.summary(DEFAULT, "signal")
    if missing := len(results.plans) - len(tested.devices):
        yield f"{missing} device(s) have no capture to hold out, and are tested only within theirs."
    if min(tested.independent) < _FEW_PACKETS:
        yield (
            f"The test holds only {tested.independent[0]} genuine packets and "
            f"{tested.independent[1]} distinct ones from impostors, too few to rank close results."
        )
    held = run.design.held_out
    names = set(held.names)
    if names and any(
        getattr(entry.place, held.split) in names
        for plan in results.plans
        for entry in plan.parts[CALIBRATION].impostor
    ):
        yield (
            f"Impostors were heard only in the held-out {held.split}s. Those for calibration and "
            "for the test within captures come from there, which can flatter that test."
        )
    refusals = list(results.refusals().items())
    if refusals:
        yield (
            f"The default method refused to enrol {len(refusals)} device(s), which count as "
            f"accepting nothing. The first is {refusals[0][0]}: {refusals[0][1]}."
        )


class Ranking(NamedTuple):
    """F1 by frame for each choice of one factor, averaged over the rest of the grid."""

    factor: str
    f1: dict[str, dict[str, float]]  # By choice, best first, and then by device.

    def mean(self, choice: str) -> float:
        return float(np.mean(list(self.f1[choice].values())))

    def compare(self, higher: str, lower: str) -> str:
        """Paired by device."""
        gaps = [f1 - self.f1[lower][device] for device, f1 in self.f1[higher].items()]
        low, high = interval(gaps)
        if len(gaps) < 5 or low <= 0 <= high:
            return "unsettled"
        return "holds" if low > 0 else "is reversed"


def rankings(results: Results) -> Iterator[Ranking]:
    for factor in papers.MEAN_F1:
        groups: dict[str, list[Configuration]] = {}
        for one in results.run.options.grid:
            if choice := getattr(one if factor == "detector" else one.features, factor):
                groups.setdefault(choice, []).append(one)
        f1 = {}
        for choice, group in groups.items():
            outcomes = [results.summary(one, "frame").devices for one in group]
            f1[choice] = {d: float(np.mean([own[d].f1 for own in outcomes])) for d in outcomes[0]}
        if len(f1) > 1:
            best_first = sorted(f1, key=Ranking(factor, f1).mean, reverse=True)
            yield Ranking(factor, {choice: f1[choice] for choice in best_first})


def agreement(results: Results) -> str:
    f1 = {one.name: results.summary(one, "frame").mean("f1") for one in results.ranked}
    words = ""
    if papers.MAIN in f1:
        place = 1 + sum(other > f1[papers.MAIN] for other in f1.values())
        words = f"By F1 by frame, the paper's best, {papers.MAIN}, is number {place} of {len(f1)}. "
    if len(set(f1.values())) > 2:
        correlation = spearmanr(list(f1.values()), [papers.FRAME_F1[name] for name in f1])[0]
        words += f"The rank correlation between our order and the paper's is {correlation:.2f}."
    return words
