"""Turns labelled files into examples: SigMF labels, or a folder for each class."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.errors import InputError, require
from ...core.progress import progress
from ...core.streams import require_supported_rate
from ...io.recordings.bursts import recordings_in
from ...io.recordings.formats import open_recording
from ...io.recordings.recording import Recording
from ...io.recordings.sigmf_annotator import is_our_guess
from ..examples import Example, annotated_examples, burst_example, unannotated_examples
from ..statistics import FeatureSet

MAX_WINDOWS = 2_000_000


def load_examples(
    paths: Sequence[str | Path],
    features: FeatureSet,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
) -> list[Example]:
    """Each example has its feature rows, its label and the name of its recording.

    A recording's own labels come first. Without any, it takes the name of its folder: the one just
    under the named folder, or else that folder itself. `rate`, `frequency` and `format` supply
    what a file does not state.
    """
    files = {
        file.resolve(): (file, label)
        for path in paths
        for file, label in labelled_files(Path(path))
    }
    examples: list[Example] = []
    windows = 0
    for file, label in progress(files.values(), "reading", unit="file"):
        for example in examples_of(file, label, features, rate, frequency, format):
            windows += len(example.rows)
            require(
                windows <= MAX_WINDOWS, "the data holds over 2,000,000 windows; name fewer files"
            )
            examples.append(example)
    require(examples, "the data holds no labelled bursts")
    return examples


def examples_of(
    file: Path,
    label: str | None,
    features: FeatureSet,
    rate: float | None = None,
    frequency: float | None = None,
    format: str | None = None,
) -> Iterator[Example]:
    if file.suffix.lower() == ".npy":
        return _from_array(file, _need(label, file), rate, features)
    return _from_recording(open_recording(file, rate, frequency, format), label, features)


def labelled_files(path: Path) -> list[tuple[Path, str | None]]:
    path = path.expanduser()
    if not path.is_dir():
        return [(path, None)]
    found: list[tuple[Path, str | None]] = []
    for file in recordings_in(path):
        parts = file.relative_to(path).parts
        described = file.suffix != ".sigmf-meta" and file.with_suffix(".sigmf-meta").exists()
        if not described and not any(part.startswith(".") for part in parts):
            found.append((file, parts[0] if len(parts) > 1 else path.resolve().name))
    return found


def _need(label: str | None, file: Path) -> str:
    if label is None:
        raise InputError(
            f"{file} has no labels; put it in a folder named for its class, and name the folder"
        )
    return label


def _from_recording(
    recording: Recording, label: str | None, features: FeatureSet
) -> Iterator[Example]:
    _require_rate(recording.rate, recording.path)
    notes = [note for note in recording.annotations if not is_our_guess(note)]
    if any(note.label for note in notes):
        notes = [note for note in notes if note.label]
    else:
        label = _need(label, recording.path)
        notes = [note._replace(label=label) for note in notes]
    if notes:
        yield from annotated_examples(replace(recording, annotations=notes), features)
        return
    for stretch, pieces in recording.stretches():
        yield from unannotated_examples(
            pieces, stretch.rate, str(label), str(recording.path), features
        )


def _require_rate(rate: float, file: Path) -> None:
    try:
        require_supported_rate(rate)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _from_array(
    file: Path, label: str, rate: float | None, features: FeatureSet
) -> Iterator[Example]:
    """One complex burst, or one in each row."""
    if rate is None:
        raise InputError(f"{file} does not state its sample rate; give --rate")
    _require_rate(rate, file)
    try:
        bursts = np.lib.format.open_memmap(file, "r")
    except (ValueError, SyntaxError, OverflowError) as error:
        raise InputError(f"{file} is not a plain NumPy array ({error})") from None
    require(
        bursts.dtype.kind == "c" and bursts.ndim in (1, 2) and bursts.shape[-1] >= 32,
        f"{file} must hold one complex burst of at least 32 samples, or one in each row",
    )
    for row in np.atleast_2d(bursts):
        require((np.abs(row) < 1e15).all(), f"{file} holds NaN or infinite samples")
        yield burst_example(np.asarray(row, np.complex64), rate, label, str(file), features)
