"""Prints messages as the commands' --json does."""

import sys

from ..core.streams import Record
from ..core.text import json_line
from .runtime.record_sink import RecordSink, numbered_ports


class json_printer(RecordSink):
    """A line of JSON on stdout for each message. Give each block that feeds it its own input.

    One input is named `in`; several are `in0`, `in1` and so on.
    """

    def __init__(self, inputs: int = 1) -> None:
        super().__init__("json_printer", dict.fromkeys(numbered_ports(inputs), _print))


def _print(record: Record) -> None:
    sys.stdout.write(json_line(record) + "\n")
    sys.stdout.flush()
