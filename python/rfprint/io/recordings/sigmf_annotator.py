"""Adds our segments to a recording's SigMF annotations, and keeps all that is there."""

import json
from pathlib import Path
from typing import Any

from ...core.atomic import write_atomically
from ...core.errors import require
from ...core.streams import Record
from .recording import Annotation, Recording

MAX_ADDED = 1_000_000


def _generator(label: str | None) -> str:
    return f"gr-rfprint classify ({label})"


def is_our_guess(note: Annotation) -> bool:
    """Written by `classify`, and not relabelled by anyone since."""
    return note.generator == _generator(note.label)


class SigmfAnnotator:
    """A recording in another format gains a .sigmf-meta file that names it."""

    def __init__(self, recording: Recording) -> None:
        source = recording.path
        require(source.suffix != ".sigmf", f"{source} is an archive; unpack it to annotate it")
        self._recording = recording
        self._is_sigmf = source.suffix == ".sigmf-meta" or (
            source.suffix == ".sigmf-data" and source.with_suffix(".sigmf-meta").exists()
        )
        self.path: Path = source.with_suffix(".sigmf-meta")
        require(
            self._is_sigmf or not self.path.exists(),
            f"{self.path} already exists; name it as the source to add to it",
        )
        self._added: list[dict[str, Any]] = []

    def add(self, record: Record) -> None:
        require(len(self._added) < MAX_ADDED, "--annotate is limited to 1,000,000 segments")
        centre, half = record.get("frequency_hz", record["offset_hz"]), record["bandwidth_hz"] / 2
        self._added.append(
            {
                "core:sample_start": record["start_sample"],
                "core:sample_count": record["sample_count"],
                "core:freq_lower_edge": centre - half,
                "core:freq_upper_edge": centre + half,
                "core:label": record["label"],
                "core:comment": f"confidence {record['confidence']:.2f}",
                "core:generator": _generator(record["label"]),
            }
        )

    def save(self) -> int:
        """Returns how many were new. A second run adds nothing."""
        meta = json.loads(self.path.read_text("utf-8-sig")) if self._is_sigmf else self._describe()
        notes = meta.setdefault("annotations", [])
        for note in self._added:
            note["core:sample_start"] += int(meta["global"].get("core:offset", 0))
        keys = ("core:sample_start", "core:sample_count", "core:freq_lower_edge", "core:generator")
        present = {repr([note.get(key) for key in keys]) for note in notes}
        new = [note for note in self._added if repr([note[key] for key in keys]) not in present]
        if new or not self._is_sigmf:
            notes += new
            notes.sort(key=lambda note: float(note["core:sample_start"]))
            write_atomically(self.path, json.dumps(meta, indent=2).encode() + b"\n", self._is_sigmf)
        return len(new)

    def _describe(self) -> dict[str, Any]:
        recording = self._recording
        overall = {
            "core:datatype": recording.format.name,
            "core:sample_rate": recording.rate,
            "core:version": "1.2.0",
        }
        if recording.data_path.suffix != ".sigmf-data":
            overall["core:dataset"] = recording.data_path.name
        capture: dict[str, Any] = {"core:sample_start": 0}
        header = recording.captures[0].byte_offset
        if recording.frequency is not None:
            capture["core:frequency"] = recording.frequency
        if header:
            capture["core:header_bytes"] = header
        payload = recording.sample_count * recording.format.sample_bytes
        if trailing := recording.data_path.stat().st_size - header - payload:
            overall["core:trailing_bytes"] = trailing
        return {"global": overall, "captures": [capture]}
