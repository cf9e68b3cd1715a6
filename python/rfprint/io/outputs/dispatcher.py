"""Hands each event to the outputs that want it."""

import logging
import threading
from collections import Counter

from ...core.streams import Record
from .output import Output

log = logging.getLogger("rfprint")


class Dispatcher:
    """A log or capture that cannot be written is counted, and must not end the watch."""

    def __init__(self, sensor: str) -> None:
        self._sensor = sensor
        self._outputs: list[Output] = []
        self._lock = threading.Lock()

    def add(self, output: Output) -> None:
        self._outputs.append(output)

    @property
    def counts(self) -> dict[str, int]:
        return dict(sum((output.counts.copy() for output in self._outputs), Counter()))

    def send(self, kind: str, record: Record) -> None:
        event = {"event": kind, "sensor": self._sensor, **record}
        with self._lock:
            for output in self._outputs:
                if kind in output.kinds:
                    _write(output, event)

    def close(self) -> None:
        for output in self._outputs:
            output.close()


def _write(output: Output, event: Record) -> None:
    try:
        output.write(event)
    except OSError as error:
        if not output.loss:
            raise
        if not output.counts[output.loss]:
            problem = f"{error.filename}: {error.strerror}"
            log.warning("%s; carrying on, and counting %s", problem, output.loss)
        output.counts[output.loss] += 1
