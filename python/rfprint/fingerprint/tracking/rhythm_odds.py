"""How well one transmitter, or two, explain the gaps between adverts. Times are in milliseconds.

An advertising event follows the last by the set's interval plus a random 0 to 10 ms, and no
interval is under 20 ms (Bluetooth Core specification, Vol 6 Part B, 4.4.2.2.1).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]
DELAY, LEAST_INTERVAL = 10.0, 20.0
SLOP = 1.5  # A scan response on an earlier channel, and the step between the intervals tried.
_GRID = 2.5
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
    quick = np.arange(LEAST_INTERVAL, 3 * LEAST_INTERVAL, _GRID)  # Their own gaps may all be lost.
    intervals = np.r_[known, np.unique(np.maximum(np.r_[near.ravel() * _GRID, quick, also], least))]
    each = gaps[:, None]
    paced = _on_the_beat(each[:, None], intervals, _LOSSES[:, None]).reshape(len(gaps), -1)
    unpaced = _at_random(each, gaps.mean() * np.array([0.5, 1, 2]), max(0, least - SLOP))
    steps = _log_with_strays(np.c_[paced, unpaced], each, gaps.mean())
    is_known = np.tile(np.arange(len(intervals)) < len(known), len(_LOSSES))
    best = -_CHANGE_OF_PACE * np.r_[~is_known, np.zeros(unpaced.shape[1])]
    for step in steps:
        best = np.maximum(best, best.max() - _CHANGE_OF_PACE) + step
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
    times = np.r_[np.full(_MOST_BETWEEN, -np.inf), 0, gaps.cumsum()]
    # spans[j, d] runs to packet j + 1 from the packet d + 1 before it.
    windows = np.lib.stride_tricks.sliding_window_view(times, _MOST_BETWEEN + 2)
    spans = windows[:, -1:] - windows[:, -2::-1]
    recurring = _recurring_intervals(spans[:, :3])
    alone, interval = one_transmitter(gaps, known, least, recurring)
    return _two_transmitters(spans, np.array([*known, *recurring]), gaps.mean()) - alone, interval


def _two_transmitters(spans: Values, intervals: Values, mean: float) -> float:
    """The log likelihood of a steady rhythm with a second one, or stray packets, woven into it."""
    finite = np.minimum(spans, 1e9)[:, None]
    paced = _on_the_beat(finite, intervals[:, None], _USUAL_LOSS)
    random = _at_random(finite, mean * np.array([[1.1], [2]]))
    rare = np.full_like(random[:, :1], 1 / (_RARE_GAPS * mean))
    densities = np.maximum(np.concatenate([paced, random, rare], axis=1), 1e-12)
    # Starting must cost well over a change of pace, or two that took turns would stand for one.
    starting = np.full(densities.shape[1], np.exp(-2 * _CHANGE_OF_PACE) / DELAY)
    starting[-1] = rare.flat[0]
    first, second = np.triu_indices(len(intervals), m=densities.shape[1])

    # For each pair: which of the two sent the latest packet, and how many packets back the
    # other last sent. The last place is for longer ago, or never.
    pairs = np.stack([densities[:, first], densities[:, second]], axis=2)
    own, others = pairs[..., :1], pairs[:, :, ::-1, 1:]
    others = np.concatenate([others, np.zeros_like(own)], axis=-1)
    others[..., -1] = np.c_[starting[second], starting[first]]
    belief = np.zeros(others.shape[1:])
    belief[..., -1] = 0.5
    # It may have begun before the first gap.
    others[:_MOST_BETWEEN, ..., -1] = np.exp(-_CHANGE_OF_PACE / 2) / mean
    logs = np.where(second == len(starting) - 1, -len(spans) / _RARE_GAPS, 0.0)
    for carries_on, takes_over in zip(own, others, strict=True):
        switched = (belief * takes_over).sum(axis=-1)[:, ::-1]
        belief = belief * carries_on
        belief[..., -1] += belief[..., -2]
        belief[..., 1:-1] = belief[..., :-2].copy()
        belief[..., 0] = switched
        total = belief.sum(axis=(1, 2))
        belief /= total[:, None, None]
        logs += np.log(total)
    return float(logs.max() - np.log(len(first)))
