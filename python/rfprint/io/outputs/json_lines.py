"""Events as JSON Lines in a file."""

import os
from collections.abc import Collection
from pathlib import Path

from ...core.streams import Record
from ...core.text import json_line
from .file_output import FileOutput
from .journal import Journal


class LogOutput(FileOutput):
    """After a rotation, the new file opens with each device's state, so that it stands alone."""

    loss = "log lines lost"
    durable = True

    def __init__(self, path: Path, kinds: Collection[str]) -> None:
        super().__init__(path, kinds)
        self._states: dict[str, Record] = {}

    def open_writer(self) -> Journal:
        journal = Journal(self.path, append=True)
        if _ends_within_a_line(self.path):  # As a power cut may leave it.
            journal.write(b"\n")
        return journal

    def write_to(self, writer: Journal, event: Record) -> None:
        events = [event]
        if self._states and writer.empty:
            place = {key: event[key] for key in ("time", "unix_time") if key in event}
            events[:0] = [state | place | {"repeated": True} for state in self._states.values()]
        writer.write("".join(f"{json_line(each)}\n" for each in events).encode())
        if event["event"] == "state" and "device" in event:
            self._states[event["device"]] = event
            if event.get("state") == "removed":
                del self._states[event["device"]]


def _ends_within_a_line(path: Path) -> bool:
    if not (path.is_file() and path.stat().st_size and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() != b"\n"
