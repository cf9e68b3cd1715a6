"""The report's figures."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from scipy.special import ndtri

from ..core.text import printable
from .metrics import SHARES, Curves

_DET_TICKS = np.array([0.001, 0.01, 0.05, 0.2, 0.5, 0.8])
_MOST_IN_LEGEND, _LONGEST_NAME = 10, 32

matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "svg.hashsalt": "rfprint",
        "svg.fonttype": "none",
        "axes.grid": True,
        "grid.alpha": 0.3,
    }
)


def error_curves(curves: Mapping[str, Sequence[Curves]], positive: str = "genuine") -> Figure:
    """Each line is the mean of its curves, in a band of one standard deviation."""
    figure = Figure((11, 8))
    (roc, precision), (det, rates) = figure.subplots(2, 2)
    lines = []
    for index, own in enumerate(curves.values()):
        mean, spread = (Curves(*measure(own, axis=0)) for measure in (np.mean, np.std))
        # The first is wider, so that it shows under another that is also perfect.
        colour, width = f"C{index}", 1.5 if index else 3.5
        lines += roc.plot(np.r_[0, SHARES], np.r_[0, mean.recall_by_far], colour, lw=width)
        precision.plot(SHARES, mean.precision_by_recall, colour, lw=width)
        for axes, centre, reach in zip((roc, precision), mean, spread, strict=False):
            band = np.clip([centre - reach, centre + reach], 0, 1)
            axes.fill_between(SHARES, *band, color=colour, alpha=0.12, linewidth=0)
        det.plot(*ndtri(np.clip([SHARES, 1 - mean.recall_by_far], 7e-4, 0.999)), colour, lw=width)
        rates.plot(SHARES, mean.far_by_threshold, colour)
        rates.plot(SHARES, mean.frr_by_threshold, colour, linestyle="--")
    roc.plot([0, 1], [0, 1], "k:", linewidth=0.8)
    roc.set(title="ROC", xlabel="FAR", ylabel=f"share of {positive} accepted")
    precision.set(title="Precision and recall", xlabel="recall", ylabel="precision")
    precision.set_ylim(-0.02, 1.02)
    limits, ticks = ndtri([5e-4, 0.9]), [f"{100 * tick:g}%" for tick in _DET_TICKS]
    det.plot(limits, limits, "k:", linewidth=0.8)
    det.set(title="DET (a rate of zero lies along the edge)", xlabel="FAR", ylabel="FRR")
    det.set(xlim=limits, ylim=limits)
    det.set_xticks(ndtri(_DET_TICKS), ticks)
    det.set_yticks(ndtri(_DET_TICKS), ticks)
    rates.set(title="FAR (solid) and FRR (dashed)", xlabel="threshold, as a quantile of the scores")
    # A legend leaves out any name that starts with an underscore.
    names = [f" {printable(name)[:_LONGEST_NAME]}" for name in curves][:_MOST_IN_LEGEND]
    figure.legend(lines[: len(names)], names, loc="upper center", ncols=4, frameon=False)
    figure.set_layout_engine(
        "constrained", h_pad=0.1, rect=(0, 0, 1, 0.98 - 0.03 * -(-len(names) // 4))
    )
    return figure


def importance_bars(importance: Mapping[str, Mapping[str, float]]) -> Figure:
    """For each method, its features from the most important down."""
    tallest = max(map(len, importance.values()))
    figure = Figure((5.5 * len(importance), 1 + 0.24 * tallest), layout="constrained")
    row = figure.subplots(1, len(importance), squeeze=False)[0]
    for axes, (method, shares) in zip(row, importance.items(), strict=True):
        axes.barh(list(shares)[::-1], 100 * np.array(list(shares.values()))[::-1])
        axes.set(title=method, xlabel="points of belief lost")
    return figure
