"""Bursts that are already marked out: SigMF annotations, or one file each."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...core.errors import require
from ...core.streams import Samples, Stretch
from .formats import RAW_FORMATS
from .recording import Annotation, Recording

MAX_BURST_SAMPLES = 1 << 24
_SUFFIXES = {*RAW_FORMATS, ".sigmf-meta", ".sigmf", ".wav", ".npy", ".raw", ".bin", ".iq"}


class MarkedBurst(NamedTuple):
    samples: Samples
    stretch: Stretch
    start: int
    label: str | None


def recordings_in(path: Path) -> list[Path]:
    """A file itself, or the recordings anywhere under a folder."""
    if not path.is_dir():
        return [path]
    found = [f for f in path.rglob("[!.]*") if f.suffix.lower() in _SUFFIXES and f.is_file()]
    require(found, f"{path} holds no recordings")
    return sorted(found)


def read_burst(recording: Recording, annotation: Annotation) -> MarkedBurst:
    start, length = annotation.start, annotation.length
    require(
        length <= MAX_BURST_SAMPLES,
        f"{recording.path}: the burst at sample {start:,} exceeds {MAX_BURST_SAMPLES:,} samples",
    )
    return MarkedBurst(
        recording.read(start, length), recording.stretch_at(start), start, annotation.label
    )


def annotated_bursts(recording: Recording) -> Iterator[MarkedBurst]:
    require(recording.annotations, f"{recording.path} has no annotations; leave out --bursts")
    for annotation in recording.annotations:
        yield read_burst(recording, annotation)


def whole_file_burst(recording: Recording) -> MarkedBurst:
    """It is labelled with the name of its folder."""
    label = recording.path.resolve().parent.name
    return read_burst(recording, Annotation(0, recording.sample_count, label))
