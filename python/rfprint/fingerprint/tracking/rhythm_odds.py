"""How well one transmitter, or two, explain the gaps between adverts. Times are in milliseconds.

An advertising event follows the last by the set's interval plus a random 0 to 10 ms, and no
interval is under 20 ms (Bluetooth Core specification, Vol 6 Part B, 4.4.2.2.1).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _kernels

Values = NDArray[Any]
DELAY, LEAST_INTERVAL = 10.0, 20.0
SLOP = 1.5  # A scan response on an earlier channel, and the step between the intervals tried.
_GRID = 2.5
_QUICK = np.arange(LEAST_INTERVAL, 3 * LEAST_INTERVAL, _GRID)  # Their own gaps may all be lost.
_LOSSES, _USUAL_LOSS = np.array([0.05, 0.25, 0.5, 0.75, 0.9]), 0.25
_STRAY = 0.02  # The share of gaps that follow no rule, as when advertising restarts.
_CHANGE_OF_PACE = 6.0  # In nats.
_MOST_BETWEEN = 12  # Packets of one transmitter between two of the other's.
_RARE_GAPS = 16  # The rarest second transmitter that is tried sends once in this many.
_FURTHER_INTERVALS = 2
_ABSENT_GAPS, _ABSENT_INTERVALS = 8, 4  # A gap longer than both of these is an absence.


def without_absences(gaps: Values, interval: float = 0.0) -> Values:
    """A retune or an absence says nothing, and must not sway the typical gap."""
    longest = max(_ABSENT_GAPS * float(np.median(gaps)), _ABSENT_INTERVALS * interval)
    return np.clip(gaps, 1e-3, longest)


def _on_the_beat(gaps: Values, interval: Values, loss: Values | float) -> Values:
    events = np.maximum(np.rint(gaps / (interval + DELAY / 2)), 1)
    off = np.abs(gaps - events * (interval + DELAY / 2))
    variance = events * (DELAY**2 / 12 + SLOP**2 / 3)
    summed = np.exp(-off * off / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    single = np.clip((DELAY / 2 + SLOP - off) / SLOP, 0, 1) / (DELAY + SLOP)
    return np.where(events == 1, single, summed) * (1 - loss) * loss ** (events - 1)


def _at_random(gaps: Values, mean: float | Values, least: float = 0.0) -> Values:
    scale = np.maximum(mean - least, DELAY / 2 if least else 1e-3)
    return np.exp(-np.maximum(gaps - least, 0) / scale) / scale * (gaps >= least)


def _log_with_strays(density: Values, gaps: Values, mean: float) -> Values:
    return np.log((1 - _STRAY) * density + _STRAY * _at_random(gaps, mean) + 1e-12)


def irregular(gaps: Values) -> float:
    """The log likelihood of adverts that keep no rhythm at all."""
    return float(np.log(_at_random(gaps, gaps.mean()) + 1e-12).sum())


def one_transmitter(
    gaps: Values,
    known: Sequence[float] = (),
    least: float = LEAST_INTERVAL,
    also: Sequence[float] = (),
) -> tuple[float, float | None]:
    """The log likelihood of the best account, and the interval that it ends on, if any.

    It may lose any share of its packets, change pace, or for a while keep no pace. The intervals
    that it tries include `known` and `also`, and those that are known cost nothing to start on.
    """
    near = np.rint(gaps / _GRID)[:, None] - np.arange(DELAY / _GRID + 1)
    tried = np.concatenate([near.ravel() * _GRID, _QUICK, also])
    intervals = np.concatenate([known, np.unique(np.maximum(tried, least))])
    each = gaps[:, None]
    paced = _on_the_beat(each[:, None], intervals, _LOSSES[:, None]).reshape(len(gaps), -1)
    unpaced = _at_random(each, gaps.mean() * np.array([0.5, 1, 2]), max(0, least - SLOP))
    steps = _log_with_strays(np.hstack([paced, unpaced]), each, gaps.mean())
    start = np.zeros(steps.shape[1])
    start[: paced.shape[1]].reshape(len(_LOSSES), -1)[:, len(known) :] = -_CHANGE_OF_PACE
    best = _kernels.best_paths(steps, start, _CHANGE_OF_PACE)
    last = int(best.argmax())
    interval = float(intervals[last % len(intervals)]) if last < paced.shape[1] else None
    return float(best[last]), interval


def _recurring_intervals(spans: Values) -> list[float]:
    """Those that the times between packets, neighbours or not, most often fit."""
    lengths = np.sort(spans[(spans >= LEAST_INTERVAL) & np.isfinite(spans)])
    found: list[float] = []
    while len(lengths) and len(found) < _FURTHER_INTERVALS:
        first = (lengths.searchsorted(lengths + DELAY) - np.arange(len(lengths))).argmax()
        found.append(float(lengths[first]))
        lengths = lengths[np.abs(lengths - found[-1] - DELAY / 2) > DELAY]
    return found


def odds_of_two(gaps: Values, known: Sequence[float], least: float) -> tuple[float, float | None]:
    """The log odds of two transmitters against one, and the interval that one would end on."""
    times = np.concatenate([np.full(_MOST_BETWEEN, -np.inf), [0], gaps.cumsum()])
    # spans[j, d] runs to packet j + 1 from the packet d + 1 before it.
    windows = np.lib.stride_tricks.sliding_window_view(times, _MOST_BETWEEN + 2)
    spans = windows[:, -1:] - windows[:, -2::-1]
    recurring = _recurring_intervals(spans[:, :3])
    alone, interval = one_transmitter(gaps, known, least, recurring)
    return _two_transmitters(spans, np.array([*known, *recurring]), gaps.mean()) - alone, interval


def _two_transmitters(spans: Values, intervals: Values, mean: float) -> float:
    """The log likelihood of a steady rhythm with a second one, or stray packets, woven into it."""
    finite = np.minimum(spans, 1e9)
    paced = _on_the_beat(finite, intervals[:, None, None], _USUAL_LOSS)
    random = _at_random(finite, mean * np.array([1.1, 2])[:, None, None])
    rare = np.full_like(random[:1], 1 / (_RARE_GAPS * mean))
    densities = np.maximum(np.concatenate([paced, random, rare]), 1e-12)  # By kind of transmitter.
    kinds = len(densities)

    # The last place is for one that starts. That must cost well over a change of pace, or two that
    # took turns would stand for one.
    takes_over = np.empty_like(densities)
    takes_over[..., :-1] = densities[..., 1:]
    takes_over[:-1, :, -1] = np.exp(-2 * _CHANGE_OF_PACE) / DELAY
    takes_over[-1, :, -1] = rare.flat[0]
    # It may have begun before the first gap.
    takes_over[:, :_MOST_BETWEEN, -1] = np.exp(-_CHANGE_OF_PACE / 2) / mean
    pairs = [(first, second) for first in range(len(intervals)) for second in range(first, kinds)]
    logs = np.array(_kernels.woven_likelihoods(densities[..., 0], takes_over, pairs))
    logs[[second == kinds - 1 for _, second in pairs]] -= len(spans) / _RARE_GAPS
    return float(logs.max() - np.log(len(pairs)))
