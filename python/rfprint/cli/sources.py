"""Turns a SOURCE argument into a block."""

import argparse
import sys
from dataclasses import dataclass
from typing import Any

from ..blocks.recording_source import PipeSource, recording_source
from ..errors import require
from ..io.formats import open_recording
from ..io.recording import Recording
from ..io.samples import SampleFormat
from .options import add_file_options


@dataclass
class Source:
    name: str
    block: Any
    rate: float
    frequency: float | None
    live: bool = False  # A live source cannot wait, so blocks drop and count instead.
    recording: Recording | None = None


def add_source_arguments(parser: argparse.ArgumentParser, several: bool = False) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        nargs="+" if several else None,
        help="a recording, or - for standard input",
    )
    add_file_options(parser)


def open_source(name: str, arguments: argparse.Namespace) -> Source:
    if name == "-":
        require(arguments.format, "standard input does not state its format; give --format")
        require(arguments.rate, "standard input does not state its sample rate; give --rate")
        block = PipeSource(sys.stdin.fileno(), SampleFormat(arguments.format))
        return Source("standard input", block, arguments.rate, arguments.freq)
    recording = open_recording(name, arguments.rate, arguments.freq, arguments.format)
    return Source(
        name, recording_source(recording), recording.rate, recording.frequency, False, recording
    )
