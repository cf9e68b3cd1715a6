"""A recording's spectrogram, with a box around each labelled segment."""

import io
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.atomic import require_writable, write_atomically
from ...core.colours import colour_of
from ...core.errors import require
from ...core.spectra import power_spectra
from ...core.streams import Record
from ...core.text import printable
from ..recordings.recording import Recording

MAX_BOXES = 20_000
MOST_PANELS = 8
_BINS, _COLUMNS, _MOST_ROWS, _FRAMES_PER_READ = 256, 1600, 1024, 4096
_FORMATS = (".png", ".svg", ".pdf", ".jpg")
_RANGE_DB = 80

Band = tuple[float, float]


def bands_of(recording: Recording, span: range) -> list[Band]:
    """One for each panel, from the lowest. Tunings that overlap share one, as do very many."""
    half, bands = recording.rate / 2, list[Band]()
    for centre in sorted({centre for centre, _ in recording.tunings(span)}, key=lambda c: c or 0):
        low, high = (centre or 0) - half, (centre or 0) + half
        if bands and low < bands[-1][1]:
            low = bands.pop()[0]
        bands.append((low, high))
    return bands if len(bands) <= MOST_PANELS else [(bands[0][0], bands[-1][1])]


def levels_in(recording: Recording, span: range, band: Band) -> NDArray[np.float64]:
    """Decibels by frequency and time, and NaN where the receiver was elsewhere.

    Every sample counts, however long the recording, in a fixed amount of memory.
    """
    (low, high), rate = band, recording.rate
    rows = min(_MOST_ROWS, round(_BINS * (high - low) / rate))
    size = 2 * max(2, round(rows * rate / (high - low) / 2))
    columns = min(_COLUMNS, -(-len(span) // size))
    totals, counts = np.zeros((2, columns, rows))
    for centre, positions in recording.tunings(span):
        lowest = (centre or 0) - rate / 2
        if not low <= (centre or 0) < high:
            continue
        bins = np.rint((np.linspace(low, high, rows, False) - lowest) / rate * size).astype(int)
        heard = np.flatnonzero((bins >= 0) & (bins < size))
        for first, spectra in _spectra(recording, positions, size):
            middles = first - span.start + size * (np.arange(len(spectra)) + 0.5)
            places = np.minimum(columns - 1, middles * columns // len(span)).astype(int)
            own, starts, frames = np.unique(places, return_index=True, return_counts=True)
            totals[np.ix_(own, heard)] += np.add.reduceat(spectra[:, bins[heard]], starts)
            counts[np.ix_(own, heard)] += frames[:, None]
    with np.errstate(invalid="ignore"):
        return 10 * np.log10(totals / counts + 1e-30).T


def _spectra(recording: Recording, positions: range, size: int) -> Iterator[tuple[int, Any]]:
    for first in positions[:: _FRAMES_PER_READ * size]:
        samples = recording.read(first, min(_FRAMES_PER_READ * size, positions.stop - first))
        yield first, power_spectra(np.pad(samples, (0, -len(samples) % size)), size)


class SpectrogramPlot:
    """Draws the positions in `span`, each at the frequency that it was recorded on."""

    def __init__(self, path: Path, recording: Recording, span: range, replace: bool) -> None:
        require(
            path.suffix.lower() in _FORMATS,
            f"{path}: a plot's name must end in {', '.join(_FORMATS)}",
        )
        require_writable(path, replace)
        self.path, self._recording, self._span, self._replace = path, recording, span, replace
        self._boxes: list[tuple[str, float, float, float, float]] = []
        self.left_out = 0

    def add(self, record: Record) -> None:
        if len(self._boxes) == MAX_BOXES:
            self.left_out += 1
        elif record["label"] != "noise":
            time, length = 1e3 * record["time"], 1e3 * record["duration"]
            centre = record["frequency_hz" if "frequency_hz" in record else "offset_hz"] / 1e6
            self._boxes.append(
                (record["label"], time, length, centre, record["bandwidth_hz"] / 1e6)
            )

    def figure(self) -> Any:
        from matplotlib.figure import Figure

        recording, span = self._recording, self._span
        bands = bands_of(recording, span)[::-1]
        images = [levels_in(recording, span, band) for band in bands]
        heard = np.concatenate([levels[np.isfinite(levels)] for levels in images])
        least = max(np.quantile(heard, 0.2), heard.max() - _RANGE_DB)
        figure = Figure((14, max(6, 1.8 * len(bands))), layout="constrained")
        heights = [high - low for low, high in bands]
        panels = figure.subplots(len(bands), sharex=True, height_ratios=heights, squeeze=False)[
            :, 0
        ]
        times = (1e3 * span.start / recording.rate, 1e3 * span.stop / recording.rate)
        for axes, levels, (low, high) in zip(panels, images, bands, strict=True):
            image = axes.imshow(
                levels,
                cmap="gray_r",
                origin="lower",
                aspect="auto",
                extent=(*times, low / 1e6, high / 1e6),
                vmin=least,
                vmax=heard.max(),
            )
            axes.set_facecolor("#fdf6e3")  # Where the receiver was elsewhere.
            axes.set_ylabel("Frequency (MHz)" if low >= 0 else "Offset from the centre (MHz)")
            axes.ticklabel_format(useOffset=False)
            axes.autoscale(False)
            self._draw_boxes(axes, low / 1e6, high / 1e6)
        panels[-1].set_xlabel("Time (ms)")
        self._draw_key(panels[0])
        figure.colorbar(image, ax=panels, label="dB of full scale")
        return figure

    def _draw_boxes(self, axes: Any, low: float, high: float) -> None:
        from matplotlib.collections import PatchCollection
        from matplotlib.patches import Rectangle

        own = [box for box in self._boxes if low <= box[3] <= high]
        outlines = [
            Rectangle((time, centre - width / 2), length, width)
            for _, time, length, centre, width in own
        ]
        colours = [colour_of(box[0]) for box in own]
        axes.add_collection(PatchCollection(outlines, ec=colours, fc="none", linewidth=1.4))

    def _draw_key(self, axes: Any) -> None:
        from matplotlib.patches import Patch

        if counts := sorted(Counter(box[0] for box in self._boxes).items()):
            key = [Patch(ec=colour_of(label), fc="none", linewidth=1.4) for label, _ in counts]
            # A leading _ would hide the entry.
            names = [f" {printable(label)} ({count:,})" for label, count in counts]
            legend = axes.legend(
                key, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=7, frameon=False
            )
            for text in legend.get_texts():
                text.set_parse_math(False)

    def save(self) -> None:
        content = io.BytesIO()
        self.figure().savefig(content, format=self.path.suffix[1:].lower(), dpi=130)
        write_atomically(self.path, content.getvalue(), self._replace)
