"""A sweep of the band, with a labelled box on each transmission and a verdict on each packet."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PyQt5.QtCore import QRectF, Qt
from PyQt5.QtGui import QColor, QImage, QPainter, QPen, qGray
from PyQt5.QtWidgets import QWidget

from ..core.colours import colour_of
from .axes import AXIS_HEIGHT, CENTRED, RIGHT, VERDICT_COLOURS, draw_time_axis, ticks
from .board import Box
from .sweeps import Sweep
from .timeline import NAMES_WIDTH, SHARES_WIDTH

_FLOOR_SHARE, _LEAST_RANGE_DB, _MOST_RANGE_DB = 0.3, 25, 60
_TOP_MARGIN, _TICK_SPACING, _WIDEST_TAG = 8, 36, 160
_DARK = 140  # Of 255. A tag that is darker has white text.
_TAG_PLACES = 4  # Heights on each side at which a box's tag is tried, before it is left out.


class Waterfall(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sweep: Sweep | None = None
        self.boxes: Sequence[Box] = ()
        self.setMinimumSize(420, 170)

    def show_sweep(self, sweep: Sweep | None, boxes: Sequence[Box]) -> None:
        if sweep is not None and sweep is not self.sweep:
            self._image = _image_of(sweep)
        if sweep is not self.sweep or boxes != self.boxes:
            self.sweep, self.boxes = sweep, boxes
            self.update()

    def paintEvent(self, event: Any) -> None:
        painter = QPainter(self)
        painter.fillRect(self.rect(), self.palette().base())
        if (sweep := self.sweep) is None:
            painter.drawText(self.rect(), CENTRED, "No samples yet")
            return
        area = QRectF(self.rect()).adjusted(NAMES_WIDTH, _TOP_MARGIN, -SHARES_WIDTH, -AXIS_HEIGHT)
        milliseconds = 1e3 * (sweep.end - sweep.start) / sweep.stretch.rate
        draw_time_axis(painter, self.palette(), area, 0, milliseconds, "ms")
        self._draw_frequencies(painter, area, sweep)
        painter.setRenderHint(QPainter.SmoothPixmapTransform)
        painter.drawImage(area, self._image)
        painter.setClipRect(area)
        placed = [(box, _place(box, sweep, area)) for box in self.boxes]
        packets = [outline for box, outline in placed if box.verdict]
        placed = [  # A verdict's box stands for the segment under it.
            (box, outline)
            for box, outline in placed
            if box.verdict or box.text != "bluetooth" or not any(map(outline.intersects, packets))
        ]
        for box, outline in placed:
            painter.setPen(QPen(_colour(box), 2))
            painter.drawRect(outline)
        taken = packets
        tags = []
        for box, outline in reversed(placed):  # Verdicts have the first choice of room.
            name = self.fontMetrics().elidedText(box.text, Qt.TextElideMode.ElideRight, _WIDEST_TAG)
            text = f"{name} {box.verdict}".strip()
            if tag := self._room_for(text, outline, area, taken):
                taken.append(tag)
                tags.append((tag, text, colour := _colour(box)))
                stem = QRectF(outline.left() - 1, tag.top(), 2, outline.top() - tag.top())
                painter.fillRect(stem, colour)
        for tag, text, colour in tags:
            painter.fillRect(tag, colour)
            painter.setPen(QColor("white" if qGray(colour.rgb()) < _DARK else "black"))
            painter.drawText(tag, CENTRED, text)

    def _draw_frequencies(self, painter: QPainter, area: QRectF, sweep: Sweep) -> None:
        centre, span = (sweep.stretch.frequency or 0) / 1e6, sweep.stretch.rate / 1e6
        for tick in ticks(centre - span / 2, span, area.height() / _TICK_SPACING):
            y = area.center().y() - (tick - centre) / span * area.height()
            beside = QRectF(0, y - _TICK_SPACING / 2, NAMES_WIDTH - 8, _TICK_SPACING)
            painter.drawText(beside, RIGHT, f"{tick:.8g} MHz")

    def _room_for(
        self, text: str, outline: QRectF, area: QRectF, taken: list[QRectF]
    ) -> QRectF | None:
        metrics = self.fontMetrics()
        width, height = metrics.horizontalAdvance(text) + 6, metrics.height()
        left = max(area.left(), min(outline.left() - 1, area.right() - width))
        steps = [step * height for step in range(_TAG_PLACES)]
        above = [outline.top() - height - step for step in steps]
        below = [outline.bottom() + step for step in steps]
        inside = [max(area.top(), outline.top()) + step for step in steps]
        for y in above + (inside if outline.height() > area.height() / 2 else below):
            tag = QRectF(left, y, width, height)
            if area.contains(tag) and not any(map(tag.intersects, taken)):
                return tag
        return None


def _colour(box: Box) -> QColor:
    return QColor(VERDICT_COLOURS.get(box.verdict) or colour_of(box.text))


def _place(box: Box, sweep: Sweep, area: QRectF) -> QRectF:
    across, up = area.width() / (sweep.end - sweep.start), area.height() / sweep.stretch.rate
    start, end = max(box.start, sweep.start - 1), min(box.end, sweep.end + 1)
    left, top = area.left() + (start - sweep.start) * across, box.offset + box.width / 2
    outline = QRectF(left, area.center().y() - top * up, (end - start) * across, box.width * up)
    return outline.adjusted(-1, 0, 1, 0)


def _image_of(sweep: Sweep) -> QImage:
    """Grey, so that the boxes have all the colour."""
    floor = np.quantile(sweep.levels[::8], _FLOOR_SHARE)
    reach = np.clip(sweep.levels.max() - floor, _LEAST_RANGE_DB, _MOST_RANGE_DB)
    shades = np.ascontiguousarray(
        ((sweep.levels - floor) / reach).clip(0, 1).T[::-1] * 255, np.uint8
    )
    height, width = shades.shape
    return QImage(shades.tobytes(), width, height, width, QImage.Format_Grayscale8).copy()
