"""A recording's spectrogram, with a box around each labelled segment."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import scipy.fft
from numpy.typing import NDArray

from ...core.atomic import write_atomically
from ...core.errors import require
from ...core.streams import Record
from ..recordings.recording import Recording

MAX_BOXES = 20_000
_BINS, _COLUMNS, _FRAMES_PER_READ = 256, 1600, 4096
_FORMATS = (".png", ".svg", ".pdf", ".jpg")


def _mean_spectra(recording: Recording) -> NDArray[np.float64]:
    """Every sample counts, however long the recording, in a fixed amount of memory."""
    frames = -(-recording.sample_count // _BINS)
    per_column = -(-frames // _COLUMNS)
    totals = np.zeros((-(-frames // per_column), _BINS))
    window = np.hanning(_BINS).astype(np.float32) / _BINS
    for first in range(0, frames, _FRAMES_PER_READ):
        samples = recording.read(first * _BINS, _FRAMES_PER_READ * _BINS)
        rows = np.pad(samples, (0, -len(samples) % _BINS)).reshape(-1, _BINS)
        columns, starts = np.unique((first + np.arange(len(rows))) // per_column, return_index=True)
        totals[columns] += np.add.reduceat(np.abs(scipy.fft.fft(rows * window)) ** 2, starts)
    return np.fft.fftshift(totals, axes=1).T / per_column


class SpectrogramPlot:
    def __init__(self, path: Path, recording: Recording, labels: list[str], replace: bool) -> None:
        require(
            path.suffix.lower() in _FORMATS,
            f"{path}: a plot's name must end in {', '.join(_FORMATS)}",
        )
        require(path.parent.is_dir(), f"{path.parent}: no such folder")
        require(
            replace or not path.exists(), f"{path} already exists; give --replace to replace it"
        )
        self.path, self._recording, self._replace = path, recording, replace
        self._boxes: dict[str, list[tuple[float, ...]]] = {label: [] for label in labels}
        self.left_out = self._count = 0

    def add(self, record: Record) -> None:
        if self._count == MAX_BOXES:
            self.left_out += 1
        elif record["label"] != "noise":
            self._count += 1
            box = (record[key] for key in ("time", "duration", "offset_hz", "bandwidth_hz"))
            self._boxes[record["label"]].append(tuple(box))

    def save(self) -> None:
        from matplotlib.collections import PatchCollection
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch, Rectangle

        recording = self._recording
        levels = 10 * np.log10(_mean_spectra(recording) + 1e-30)
        tuned = len({capture.frequency for capture in recording.captures}) == 1
        centre = (recording.frequency or 0) / 1e6 if tuned else 0
        half, end = recording.rate / 2e6, 1e3 * recording.sample_count / recording.rate
        figure = Figure((14, 6), layout="constrained")
        axes = figure.subplots()
        image = axes.imshow(
            levels,
            cmap="gray_r",
            origin="lower",
            aspect="auto",
            extent=(0, end, centre - half, centre + half),
            vmin=max(np.quantile(levels, 0.2), levels.max() - 80),
        )
        key, names = [], []
        for index, (label, boxes) in enumerate(self._boxes.items()):
            if boxes:
                style: dict[str, Any] = {
                    "edgecolor": f"C{index}",
                    "facecolor": "none",
                    "linewidth": 1.4,
                }
                outlines = [
                    Rectangle(
                        (1e3 * time, centre + (offset - width / 2) / 1e6), 1e3 * span, width / 1e6
                    )
                    for time, span, offset, width in boxes
                ]
                axes.add_collection(PatchCollection(outlines, **style))
                key.append(Patch(**style))
                names.append(f" {label} ({len(boxes):,})")  # A leading _ would hide the entry.
        if key:
            legend = axes.legend(
                key, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=7, frameon=False
            )
            for text in legend.get_texts():
                text.set_parse_math(False)
        axes.set_xlabel("Time (ms)")
        axes.set_ylabel("Frequency (MHz)" if centre else "Offset from the centre (MHz)")
        axes.ticklabel_format(useOffset=False)
        figure.colorbar(image, label="dB of full scale")
        content = io.BytesIO()
        figure.savefig(content, format=self.path.suffix[1:].lower(), dpi=130)
        write_atomically(self.path, content.getvalue(), self._replace)
