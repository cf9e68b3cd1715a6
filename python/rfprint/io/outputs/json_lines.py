"""Events as JSON Lines."""

import sys
from collections.abc import Collection
from pathlib import Path

from ...core.streams import Record
from ...core.text import json_line
from .journal import Journal
from .output import Output


class LogOutput(Output):
    loss = "log lines lost"

    def __init__(self, path: Path, kinds: Collection[str]) -> None:
        super().__init__(kinds)
        self._journal = Journal(path, append=True)

    def write(self, event: Record) -> None:
        self._journal.write(f"{json_line(event)}\n".encode())

    def close(self) -> None:
        self._journal.close()


class StdoutOutput(Output):
    loss = ""  # Nobody is listening any more, which ends the command.

    def write(self, event: Record) -> None:
        sys.stdout.write(f"{json_line(event)}\n")
        sys.stdout.flush()
