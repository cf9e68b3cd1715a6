"""Airtime and power for each class, in constant memory."""

from collections import defaultdict
from dataclasses import dataclass, field

from ..core.streams import Record
from .finder import decibels


@dataclass
class Spans:
    """Time in use. Spans come in the order of their starts, and time that two share counts once."""

    seconds: float = 0.0
    until: float = 0.0

    def add(self, start: float, end: float) -> None:
        if end > self.until:
            self.seconds += end - max(self.until, start)
            self.until = end


@dataclass
class _Totals:
    segments: int = 0
    airtime: Spans = field(default_factory=Spans)
    seconds: float = 0.0
    energy: float = 0.0
    peak_db: float | None = None


class Airtime:
    """Segments must come in the order of their starts, as the classifier gives them."""

    def __init__(self) -> None:
        self._totals: dict[str, _Totals] = defaultdict(_Totals)

    def add(self, record: Record) -> None:
        totals = self._totals[record["label"]]
        totals.segments += 1
        totals.airtime.add(record["time"], record["time"] + record["duration"])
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
                "airtime": totals.airtime.seconds,
                "share": totals.airtime.seconds / seconds,
                "mean_power_db": decibels(totals.energy / totals.seconds)
                if totals.seconds
                else None,
                "peak_power_db": totals.peak_db,
            }
            for label, totals in sorted(
                self._totals.items(), key=lambda item: -item[1].airtime.seconds
            )
        ]
