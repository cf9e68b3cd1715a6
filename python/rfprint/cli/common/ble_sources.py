"""What scan, enroll and verify share: getting BLE packets or marked bursts from a SOURCE."""

import argparse
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...ble.channel_receiver import Packet, require_a_channel
from ...ble.receiver import receive_burst
from ...core.errors import require
from ...core.progress import progress
from ...core.streams import Record
from ...io.outputs.pcapng import PcapngWriter
from ...io.radios.plan import names_a_radio
from ...io.recordings.bursts import MarkedBurst, annotated_bursts, recordings_in, whole_file_burst
from ...io.recordings.formats import open_recording
from .output import Column
from .sources import Source, open_source

PACKET_COLUMNS = [
    Column("time", "time (s)", 10, ".6f"),
    Column("channel", "ch", 2, "d"),
    Column("address", "address", 17),
]


def add_bursts_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bursts",
        choices=["packets", "annotations", "files"],
        default="packets",
        help="find CRC-valid BLE packets (the default), or take each SigMF annotation or each "
        "file as one burst, which need not be BLE",
    )


def open_ble_source(name: str, arguments: argparse.Namespace) -> Source:
    source = open_source(name, arguments)
    require_a_channel(source.name, source.rate, source.frequencies)
    return source


@contextmanager
def packet_capture(path: Path | None) -> Iterator[Callable[[Record], None]]:
    if path is None:
        yield lambda record: None
        return
    with closing(PcapngWriter(path)) as writer:
        yield writer.add


def marked_bursts(name: str, arguments: argparse.Namespace) -> Iterator[tuple[Packet, str | None]]:
    """Each burst, read as BLE where it is, with its label."""
    require(not names_a_radio(name), f"--bursts {arguments.bursts} needs recordings, not {name}")
    require(not arguments.duration, f"--bursts {arguments.bursts} takes no --duration")
    for path in progress(recordings_in(Path(name)), "files"):
        recording = open_recording(path, arguments.rate, arguments.freq, arguments.format)
        whole = arguments.bursts == "files"
        bursts = [whole_file_burst(recording)] if whole else annotated_bursts(recording)
        for burst in progress(bursts, "bursts", total=len(recording.annotations)):
            yield _read(burst, arguments), burst.label


def _read(burst: MarkedBurst, arguments: argparse.Namespace) -> Packet:
    samples = burst.samples.conj() if arguments.swap_iq else burst.samples
    return receive_burst(samples, burst.stretch.corrected(arguments.ppm), burst.start)
