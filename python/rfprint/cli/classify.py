"""rfprint classify"""

import argparse
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path

from ..blocks.signal_classifier import signal_classifier
from ..classifier.airtime import Airtime
from ..classifier.labels import label_annotations
from ..classifier.model import Classifier, load_classifier
from ..core.channels import Channel
from ..core.errors import InputError
from ..core.streams import Record
from ..io.recordings.recording import Recording
from ..io.recordings.sigmf_annotator import SigmfAnnotator
from .common.flowgraph import run_flowgraph
from .common.options import add_json_option, checked
from .common.output import Column, Printer, alert_text, note, report_counts
from .common.sources import Source, add_source_arguments, open_source

SEGMENT_COLUMNS = [
    Column("time", "time (s)", 11, ".6f"),
    Column("duration_us", "length (us)", 11, ".0f"),
    Column("place_mhz", "MHz", 9, ".3f"),
    Column("bandwidth_mhz", "width (MHz)", 11, ".2f"),
    Column("snr_db", "SNR (dB)", 8, ".1f"),
    Column("confidence", "confidence", 10, ".2f"),
    Column("label", "label", 10),
]
SUMMARY_COLUMNS = [
    Column("label", "class", 12),
    Column("segments", "segments", 9, ","),
    Column("airtime", "airtime (s)", 11, ".6f"),
    Column("share", "of the time", 11, ".1%"),
    Column("mean_power_db", "mean (dBFS)", 11, ".1f"),
    Column("peak_power_db", "peak (dBFS)", 11, ".1f"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser, channel=False)
    parser.add_argument(
        "--model", type=Path, metavar="FILE", help="from `rfprint train`; the default is bundled"
    )
    parser.add_argument(
        "--channel",
        type=checked(Channel.named),
        help="watch one channel: zigbee:15, ble:37, bluetooth:40, wifi:6",
    )
    parser.add_argument("--noise", action="store_true", help="print the idle time as segments too")
    parser.add_argument(
        "--summary", action="store_true", help="print only each class's airtime and power"
    )
    parser.add_argument(
        "--bursts",
        choices=["found", "annotations"],
        default="found",
        help="label what the burst finder finds (default), or each SigMF annotation",
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw a labelled spectrogram (.png, .svg or .pdf)"
    )
    parser.add_argument("--replace", action="store_true", help="replace the plot if it exists")
    parser.add_argument(
        "--annotate",
        action="store_true",
        help="add the segments to the recording's SigMF annotations",
    )
    add_json_option(parser)


def in_table_units(record: Record) -> Record:
    return {
        **record,
        "duration_us": record["duration"] * 1e6,
        "place_mhz": (record.get("frequency_hz") or record["offset_hz"]) / 1e6,
        "bandwidth_mhz": record["bandwidth_hz"] / 1e6,
    }


def print_summary(airtime: Airtime, seconds: float, as_json: bool = False) -> None:
    printer = Printer(SUMMARY_COLUMNS, as_json)
    for row in airtime.summary(seconds):
        printer(row)


def _recording_of(source: Source, flag: str) -> Recording:
    if source.recording is None:
        raise InputError(f"{flag} needs a recording, and {source.name} is not one")
    return source.recording


def run(arguments: argparse.Namespace) -> None:
    model = load_classifier(arguments.model)
    source = open_source(arguments.source, arguments, arguments.channel)
    if channel := arguments.channel:
        source.require_covering(channel)

    airtime, printer = Airtime(), Printer(SEGMENT_COLUMNS, arguments.json)
    takers: list[Callable[[Record], None]] = [airtime.add]
    if not arguments.summary:
        takers.append(printer if arguments.json else lambda record: printer(in_table_units(record)))
    if arguments.annotate:
        annotator = SigmfAnnotator(_recording_of(source, "--annotate"))
        takers.append(annotator.add)
    if arguments.plot:
        from ..io.outputs.spectrogram_plot import SpectrogramPlot

        recording = _recording_of(source, "--plot")
        plot = SpectrogramPlot(arguments.plot, recording, model.labels, arguments.replace)
        takers.append(plot.add)

    def take(record: Record) -> None:
        for taker in takers:
            taker(record)

    seconds = _label(source, model, arguments, take)
    if not airtime.summary(seconds):
        where = f"on {channel.name}" if channel else "in the band"
        note(f"nothing but noise {where} in {seconds:.6g} s")
    elif arguments.summary:
        print_summary(airtime, seconds, arguments.json)
    else:
        with redirect_stdout(sys.stderr if arguments.json else sys.stdout):
            print()
            print_summary(airtime, seconds)
    if arguments.annotate:
        note(f"added {annotator.save():,} annotations to {annotator.path}")
    if arguments.plot:
        plot.save()
        note(
            f"drew {plot.path}"
            + (f"; the last {plot.left_out:,} segments have no box" if plot.left_out else "")
        )


def _label(
    source: Source, model: Classifier, arguments: argparse.Namespace, take: Callable[[Record], None]
) -> float:
    """Returns the seconds of signal."""
    channel = arguments.channel
    if arguments.bursts == "annotations":
        recording = _recording_of(source, "--bursts annotations")
        span = source.span or range(recording.sample_count)
        for record in label_annotations(model, recording):
            if record["start_sample"] in span and (not channel or channel.holds(record)):
                take(record)
        return len(span) / recording.rate
    block = signal_classifier(
        source.rate, source.frequency, model, channel and channel.name, arguments.noise, source.live
    )
    block.listen(
        lambda event: (
            take(event.record) if event.port == "segments" else note(alert_text(event.record))
        )
    )
    counts = run_flowgraph(source, [block])
    report_counts(counts)
    return counts["samples"] / source.rate
