"""Segments and packets as a recording's SigMF annotations."""

from pathlib import Path

from ...ble.packets import ALL_CHANNELS_HZ
from ...core.errors import require
from ...core.streams import Record
from ..recordings.formats import open_recording
from ..recordings.sigmf_annotator import MAX_ADDED, SigmfAnnotator
from .output import Output

_BLE_WIDTH = 2e6
_KEPT_KEYS = (
    *("start_sample", "sample_count", "offset_hz", "frequency_hz", "bandwidth_hz"),
    *("label", "confidence", "comment"),
)


class AnnotationOutput(Output):
    """They are added when the flowgraph stops, since it may still be writing the recording.

    `stated` holds what the recording does not state: its rate, frequency and format.
    """

    loss = "annotations lost"

    def __init__(self, path: Path, *stated: float | str | None) -> None:
        super().__init__(str(path), {"segment", "verdict", "packet"})
        self._path, self._stated = path, stated
        self._records: list[Record] = []
        require(path.parent.is_dir(), f"{path.parent}: no such folder")
        if path.is_file() and path.stat().st_size:
            self._annotator()  # So that a mistake is found now.

    def write(self, event: Record) -> None:
        require(len(self._records) < MAX_ADDED, f"the limit is {MAX_ADDED:,} annotations a run")
        record = event if event["event"] == "segment" else _as_segment(event)
        self._records.append({key: record[key] for key in _KEPT_KEYS if key in record})

    def flush(self) -> None:
        if self._records:
            annotator = self._annotator()
            for record in self._records:
                annotator.add(record)
            self.counts["annotations added"] += annotator.save()
            self._records, self._path = [], annotator.path

    def _annotator(self) -> SigmfAnnotator:
        return SigmfAnnotator(open_recording(self._path, *self._stated))  # type: ignore[arg-type]


def _as_segment(packet: Record) -> Record:
    sender = packet.get("device") or packet["address"] or packet["pdu_type"]
    judged = "verdict" in packet
    return packet | {
        "offset_hz": 0.0,
        "frequency_hz": ALL_CHANNELS_HZ[packet["channel"]],
        "bandwidth_hz": _BLE_WIDTH,
        "label": f"{packet['verdict']}: {sender}" if judged else sender,
        "comment": packet.get("reason") or packet["pdu_type"],
    }
