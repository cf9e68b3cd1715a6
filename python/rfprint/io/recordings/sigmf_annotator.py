"""Adds our segments to a recording's SigMF annotations, and keeps all that is there."""

import json
from pathlib import Path
from typing import Any

from ...core.atomic import write_atomically
from ...core.errors import InputError, require
from ...core.streams import Record
from . import sigmf_metadata as metadata
from .recording import Annotation, Recording
from .storage import Interleaved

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
        self._recording, suffix = recording, source.suffix.lower()
        require(suffix != ".sigmf", f"{source} is an archive; unpack it to annotate it")
        self._is_sigmf = suffix == ".sigmf-meta"
        self.path: Path = source if self._is_sigmf else source.with_suffix(".sigmf-meta")
        self._description = {} if self._is_sigmf else self._describe()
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
                "core:comment": record.get("comment") or f"confidence {record['confidence']:.2f}",
                "core:generator": _generator(record["label"]),
            }
        )

    def save(self) -> int:
        """Returns how many were new. A second run adds nothing."""
        meta = self._description
        if self._is_sigmf:
            meta = metadata.load(self.path.read_bytes())
        notes = meta["annotations"] = meta.get("annotations") or []
        for note in self._added:
            note["core:sample_start"] += self._recording.first_index
        keys = ("core:sample_start", "core:sample_count", "core:freq_lower_edge", "core:generator")
        present = {repr([note.get(key) for key in keys]) for note in notes}
        new = [note for note in self._added if repr([note[key] for key in keys]) not in present]
        if new or not self._is_sigmf:
            notes += new
            notes.sort(key=lambda note: float(note["core:sample_start"]))
            write_atomically(self.path, json.dumps(meta, indent=2).encode() + b"\n", self._is_sigmf)
        return len(new)

    def _describe(self) -> dict[str, Any]:
        recording, storage = self._recording, self._recording.storage
        simple = recording.format.in_sigmf and len(recording.captures) == 1
        if not (simple and isinstance(storage, Interleaved) and len(storage.runs) == 1):
            raise InputError(
                f"SigMF cannot describe {recording.path} as it is; convert it with rfprint record, "
                "and annotate that"
            )
        overall = {
            "core:datatype": recording.format.name,
            "core:sample_rate": recording.rate,
            "core:version": "1.2.0",
        }
        if storage.path.suffix != ".sigmf-data":
            overall["core:dataset"] = storage.path.name
        capture: dict[str, Any] = {"core:sample_start": 0}
        header = storage.runs[0]
        if recording.frequency is not None:
            capture["core:frequency"] = recording.frequency
        if header:
            capture["core:header_bytes"] = header
        payload = recording.sample_count * recording.format.sample_bytes
        if trailing := storage.path.stat().st_size - header - payload:
            overall["core:trailing_bytes"] = trailing
        return {"global": overall, "captures": [capture]}
