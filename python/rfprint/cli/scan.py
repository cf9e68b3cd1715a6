"""rfprint scan"""

import argparse

from ..blocks.ble_receiver import ble_receiver
from .common.ble_sources import PACKET_COLUMNS, open_ble_source, packet_capture, why_no_packets
from .common.flowgraph import run_flowgraph
from .common.options import add_json_option, add_pcapng_option
from .common.output import Column, Printer, note, report_counts
from .common.sources import add_source_arguments

COLUMNS = [
    *PACKET_COLUMNS,
    Column("pdu_type", "type", 15),
    Column("snr_db", "SNR (dB)", 8, ".1f"),
    Column("carrier_hz", "carrier (Hz)", 12, "+,d"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    add_json_option(parser)
    add_pcapng_option(parser)


def run(arguments: argparse.Namespace) -> None:
    source = open_ble_source(arguments.source, arguments)
    receiver = ble_receiver(source.rate, source.frequency, live=source.live)
    printer = Printer(COLUMNS, arguments.json)
    receiver.listen(lambda event: printer(event.record))
    with packet_capture(arguments.pcapng) as capture:
        receiver.listen(lambda event: capture(event.record))
        counts = run_flowgraph(source, [receiver])
    report_counts(counts)
    if not printer.printed:
        note(why_no_packets(counts))
