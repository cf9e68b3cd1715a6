"""Lines on standard output or standard error."""

import os
import select
from collections.abc import Callable, Collection

from ...core.streams import Record
from .output import LASTING, Output

STDOUT, STDERR = 1, 2


class Descriptor:
    """A text stream with no lock. A thread that is stuck in `sys.stdout` would hang the exit."""

    encoding = "utf-8"

    def __init__(self, number: int) -> None:
        self._number = number

    def write(self, text: str) -> int:
        rest = memoryview(text.encode(errors="backslashreplace"))
        while rest:
            try:
                rest = rest[os.write(self._number, rest) :]
            except BlockingIOError:
                select.select([], [self._number], [])
        return len(text)

    def flush(self) -> None:
        pass

    def fileno(self) -> int:
        return self._number

    def isatty(self) -> bool:
        return os.isatty(self._number)


class LineOutput(Output):
    """Prints `line_of(event)`, unless that is None. Routine lines leave together."""

    loss = "printed lines lost"

    def __init__(
        self, descriptor: int, kinds: Collection[str], line_of: Callable[[Record], str | None]
    ) -> None:
        super().__init__("standard output" if descriptor == STDOUT else "standard error", kinds)
        self._stream, self._line_of = Descriptor(descriptor), line_of
        self._lines: list[str] = []

    def write(self, event: Record) -> None:
        if (line := self._line_of(event)) is None:
            return
        if event["event"] in LASTING:
            self.tend()
            self._stream.write(f"{line}\n")
        else:
            self._lines.append(f"{line}\n")

    def tend(self) -> None:
        lines, self._lines = self._lines, []
        try:
            self._stream.write("".join(lines))
        except OSError:
            self.counts[self.loss] += len(lines)
            raise
