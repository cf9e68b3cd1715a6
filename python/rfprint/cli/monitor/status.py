"""What monitor knows at this moment, for its heartbeat and its table."""

import threading
import time
from collections import Counter, deque

from ...blocks.ble_authenticator import ble_authenticator
from ...blocks.radio_source import samples_lost
from ...blocks.signal_classifier import signal_classifier
from ...classifier.airtime import Airtime
from ...core.streams import Record
from ..common.sources import Source

_RECENT_ALERTS = 6
_SPAN_SECONDS = 10.0


class Status:
    """It keeps nothing for a sender that is not enrolled, so a flood of them costs no memory."""

    def __init__(
        self,
        source: Source,
        verifier: ble_authenticator | None,
        classifier: signal_classifier | None,
    ) -> None:
        self.source, self.verifier, self.classifier = source, verifier, classifier
        self.alerts: deque[Record] = deque(maxlen=_RECENT_ALERTS)
        self._alert_counts: Counter[str] = Counter()
        self._began = time.monotonic()
        self._lock = threading.Lock()
        self._airtime, self._span_began = Airtime(), 0.0
        self._last_span: list[Record] | None = None

    def take(self, kind: str, record: Record) -> None:
        with self._lock:
            if kind == "segment":
                self._airtime.add(record)
            elif kind == "alert":
                self.alerts.append(record)
                self._alert_counts[record["alert"]] += 1

    def band(self) -> list[Record]:
        """Each class's airtime over the last ten seconds or so."""
        heard = self.classifier.counts["samples"] / self.source.rate if self.classifier else 0
        with self._lock:
            seconds = heard - self._span_began
            rows = self._airtime.summary(seconds) if seconds else []
            if seconds >= _SPAN_SECONDS:
                self._airtime, self._span_began, self._last_span = Airtime(), heard, rows
            return rows if self._last_span is None else self._last_span

    def devices(self) -> list[Record]:
        """Every enrolled device, the most worrying first."""
        if not self.verifier:
            return []
        engine, rows = self.verifier.engine, []
        for device in engine.devices:
            row = {"device": device.name, "address": device.address}
            row |= {"state": "unheard", "reason": "no packet yet"}
            if tracker := engine.trackers.by_name.get(device.name):
                row = tracker.record()
            if engine.silence and device.name in engine.silence.silent:
                row |= {"state": "silent", "reason": f"last state: {row['state']}"}
            rows.append(row)
        order = ["spoofed", "suspect", "silent", "unverified", "unheard", "trusted"]
        return sorted(rows, key=lambda row: order.index(str(row["state"])))

    def counts(self) -> dict[str, dict[str, int]]:
        """For the source and for each branch, since each has its own queue."""
        at_source = dict(self.source.block.counts)
        counts = {"source": at_source}
        for name, block, found in (
            ("verify", self.verifier, "CRC-valid packets"),
            ("classify", self.classifier, "segments"),
        ):
            if block:
                seen = block.counts
                lost = seen["samples dropped"] + samples_lost(at_source)
                missed = round(seen[found] * lost / max(1, seen["samples"]))
                counts[name] = {"samples dropped": 0, **seen, "bursts dropped (estimate)": missed}
        return counts

    def heartbeat(self) -> Record:
        outage = getattr(self.source.block, "outage", None)
        return {
            "unix_time": time.time(),
            "uptime": round(time.monotonic() - self._began, 3),
            "receiving": not outage,
            "frequency_hz": getattr(self.source.block, "frequency", self.source.frequency),
            "devices": Counter(row["state"] for row in self.devices()),
            "jammed": self.classifier.engine.jamming.jammed if self.classifier else [],
            "airtime": {row["label"]: round(row["share"], 4) for row in self.band()},
            "alerts": dict(self._alert_counts),
            "counts": self.counts(),
        }
