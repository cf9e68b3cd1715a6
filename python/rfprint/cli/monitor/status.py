"""What monitor's source and blocks have seen so far."""

from ...blocks.ble_authenticator import ble_authenticator
from ...blocks.radio_source import samples_lost
from ...blocks.runtime.engine_block import EngineBlock
from ...blocks.signal_classifier import signal_classifier
from ...classifier.airtime import Airtime
from ...core.streams import Record
from ..common.sources import Source

_SPAN_SECONDS = 10.0
_FOUND_BY = {"verify": "CRC-valid packets", "classify": "segments"}


class Status:
    def __init__(
        self,
        source: Source,
        verifier: ble_authenticator | None,
        classifier: signal_classifier | None,
    ) -> None:
        self.source, self.verifier, self.classifier = source, verifier, classifier
        branches = {"verify": verifier, "classify": classifier}
        self.branches: dict[str, EngineBlock] = {name: b for name, b in branches.items() if b}
        self._airtime, self._span_began = Airtime(), 0.0
        self._last_span: list[Record] | None = None

    def take_segment(self, segment: Record) -> None:
        self._airtime.add(segment)

    def band(self) -> list[Record]:
        """Each class's airtime over the last ten seconds or so."""
        heard = self.classifier.counts["samples"] / self.source.rate if self.classifier else 0
        seconds = heard - self._span_began
        rows = self._airtime.summary(seconds) if seconds else []
        if seconds >= _SPAN_SECONDS:
            self._airtime, self._span_began, self._last_span = Airtime(), heard, rows
        return rows if self._last_span is None else self._last_span

    def loads(self) -> dict[str, tuple[int, int]]:
        """For each branch, the samples that it has judged, and those lost on their way to it."""
        at_source = samples_lost(self.source.block.counts)
        counts = {name: block.counts for name, block in self.branches.items()}
        return {
            name: (c["samples"], c["samples dropped"] + at_source) for name, c in counts.items()
        }

    def counts(self) -> dict[str, dict[str, int]]:
        """For the source and for each branch, since each has its own queue."""
        counts = {"source": dict(self.source.block.counts)}
        for name, (judged, lost) in self.loads().items():
            seen = self.branches[name].counts
            missed = round(seen[_FOUND_BY[name]] * lost / max(1, judged))
            counts[name] = {"samples dropped": 0, **seen, "bursts dropped (estimate)": missed}
        return counts
