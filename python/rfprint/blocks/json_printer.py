"""Prints messages as the commands' --json does."""

import sys

from ..core.errors import require
from ..core.streams import Record
from ..core.text import json_line
from .runtime.record_sink import RecordSink

MOST_INPUTS = 16


class json_printer(RecordSink):
    """A line of JSON on stdout for each message. Give each block that feeds it its own input.

    One input is named `in`; several are `in0`, `in1` and so on.
    """

    def __init__(self, inputs: int = 1) -> None:
        require(1 <= inputs <= MOST_INPUTS, f"inputs must lie between 1 and {MOST_INPUTS}")
        ports = [f"in{number}" for number in range(inputs)] if inputs > 1 else ["in"]
        super().__init__("json_printer", dict.fromkeys(ports, _print))


def _print(record: Record) -> None:
    sys.stdout.write(json_line(record) + "\n")
    sys.stdout.flush()
