"""Packets as a capture for Wireshark."""

import time
from pathlib import Path

from ...core.streams import Record
from .output import Output
from .pcapng import PcapngWriter


class CaptureOutput(Output):
    """The file's name may hold `strftime` fields, so that each run has its own."""

    loss = "pcapng packets lost"

    def __init__(self, path: Path) -> None:
        super().__init__({"verdict"})
        self._writer = PcapngWriter(path.with_name(time.strftime(path.name)))

    def write(self, event: Record) -> None:
        self._writer.add(event)

    def close(self) -> None:
        self._writer.close()
