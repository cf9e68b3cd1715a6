"""What the dashboard shows. Block threads add to it, and the window's thread reads it."""

import math
import threading
from collections import OrderedDict, deque
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..core.errors import require
from ..core.streams import Record
from ..core.text import printable

COLUMNS = 300
MOST_DEVICES, MOST_LANES, MOST_ALERTS, LONGEST_TEXT = 256, 16, 100, 300
ACCEPTED, REJECTED = "BLE accepted", "BLE rejected"
_LANE_OF = {"accept": ACCEPTED, "reject": REJECTED}


@dataclass
class DeviceRow:
    name: str
    address: str = ""
    state: str = "unverified"
    accepted: int = 0
    rejected: int = 0
    heard: float = 0.0
    reason: str = ""


class View(NamedTuple):
    devices: list[DeviceRow]
    alerts: list[str]  # The newest first.
    lanes: dict[str, list[float]]  # For each column, the share of its time that was in use.
    start: float
    span: float
    columns_watched: int
    unenrolled: int


def _text(value: Any) -> str:
    return printable(str(value or "")[:LONGEST_TEXT])


def _seconds(value: Any) -> float:
    require(0 <= float(value) < 1e12, "a time is out of range")
    return float(value)


class Board:
    """Times are the messages' own: seconds from the start of the source."""

    def __init__(self, span: float) -> None:
        self._lock = threading.Lock()
        self._devices: OrderedDict[str, DeviceRow] = OrderedDict()
        self._alerts: deque[str] = deque(maxlen=MOST_ALERTS)
        self._unenrolled = 0
        self.set_span(span)

    def set_span(self, span: float) -> None:
        require(0.01 <= span <= 86_400, "span must lie between 0.01 and 86,400 seconds")
        with self._lock:
            self._span, self._newest = span, 0
            self._lanes: dict[str, dict[int, float]] = {}

    def add_verdict(self, record: Record) -> None:
        verdict, time = record["verdict"], _seconds(record["time"])
        with self._lock:
            self._unenrolled += verdict == "unenrolled"
            if record.get("device"):
                row = self._row(record)
                row.accepted += verdict == "accept"
                row.rejected += verdict == "reject"
                row.heard, row.state = time, _text(record.get("state") or row.state)
            if verdict in _LANE_OF:
                self._mark(_LANE_OF[verdict], time, 400e-6)  # About the longest advert.

    def add_state(self, record: Record) -> None:
        with self._lock:
            row = self._row(record)
            row.state, row.reason = _text(record["state"]), _text(record.get("reason"))

    def add_segment(self, record: Record) -> None:
        time, duration = _seconds(record["time"]), _seconds(record["duration"])
        with self._lock:
            self._mark(_text(record["label"]), time, duration)

    def add_alert(self, record: Record) -> None:
        parts = [
            record["alert"],
            record.get("device") or record.get("channel"),
            record.get("reason"),
        ]
        line = ": ".join(_text(part) for part in parts if part)
        with self._lock:
            self._alerts.appendleft(f"{_seconds(record.get('time') or 0):.1f} s   {line}")

    def view(self) -> View:
        with self._lock:
            first = max(0, self._newest + 1 - COLUMNS)
            lanes = {
                name: [min(1.0, lane.get(column, 0.0)) for column in range(first, first + COLUMNS)]
                for name, lane in self._lanes.items()
            }
            rows = sorted(map(replace, self._devices.values()), key=lambda row: row.name)
            start = first * self._span / COLUMNS
            alerts, watched = list(self._alerts), self._newest + 1 - first
            return View(rows, alerts, lanes, start, self._span, watched, self._unenrolled)

    def _row(self, record: Record) -> DeviceRow:
        name = _text(record["device"])
        row = self._devices.setdefault(name, DeviceRow(name))
        row.address = _text(record.get("address"))
        self._devices.move_to_end(name)
        if len(self._devices) > MOST_DEVICES:
            self._devices.popitem(last=False)
        return row

    def _mark(self, name: str, time: float, duration: float) -> None:
        if name not in self._lanes and len(self._lanes) == MOST_LANES:
            return
        start, end = (moment * COLUMNS / self._span for moment in (time, time + duration))
        last = math.floor(end)
        if last < self._newest - COLUMNS:  # The flowgraph was started again.
            self._lanes, self._newest = {}, 0
        self._newest = max(self._newest, last)
        lane = self._lanes.setdefault(name, {})
        for column in range(max(math.floor(start), last - COLUMNS), last + 1):
            lane[column] = lane.get(column, 0.0) + min(end, column + 1) - max(start, column)
        if len(lane) > 2 * COLUMNS:
            for column in [old for old in lane if old <= self._newest - COLUMNS]:
                del lane[column]
