"""Airtime and power for each class, in constant memory."""

from collections import defaultdict
from dataclasses import dataclass

from ..core.streams import Record
from .finder import decibels


@dataclass
class _Totals:
    segments: int = 0
    airtime: float = 0.0  # Time that two segments share counts once.
    until: float = 0.0
    seconds: float = 0.0
    energy: float = 0.0
    peak_db: float | None = None


class Airtime:
    """Segments must come in the order of their starts, as the classifier gives them."""

    def __init__(self) -> None:
        self._totals: dict[str, _Totals] = defaultdict(_Totals)

    def add(self, record: Record) -> None:
        totals, end = self._totals[record["label"]], record["time"] + record["duration"]
        totals.segments += 1
        totals.airtime += max(0, end - max(totals.until, record["time"]))
        totals.until = max(totals.until, end)
        if (power_db := record.get("power_db")) is not None:
            totals.seconds += record["duration"]
            totals.energy += 10 ** (power_db / 10) * record["duration"]
            totals.peak_db = power_db if totals.peak_db is None else max(totals.peak_db, power_db)

    def summary(self, seconds: float) -> list[Record]:
        """The busiest class first. `seconds` is how long the band was watched."""
        return [
            {
                "label": label,
                "segments": totals.segments,
                "airtime": totals.airtime,
                "share": totals.airtime / seconds,
                "mean_power_db": decibels(totals.energy / totals.seconds)
                if totals.seconds
                else None,
                "peak_power_db": totals.peak_db,
            }
            for label, totals in sorted(self._totals.items(), key=lambda item: -item[1].airtime)
        ]
