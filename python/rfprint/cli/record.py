"""rfprint record"""

import argparse
import shutil
from contextlib import ExitStack
from pathlib import Path

from ..blocks.runtime.engine_block import EngineBlock
from ..core.errors import require
from ..io.recordings.recorder import Recorder
from ..io.recordings.samples import SampleFormat
from .common.flowgraph import run_flowgraph
from .common.options import checked
from .common.output import note, report_counts
from .common.sources import Source, add_source_arguments, open_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="NAME", help="for NAME.sigmf-meta and -data"
    )
    parser.add_argument(
        "--datatype", type=checked(SampleFormat), help="to store (default: the source's own)"
    )


def run(arguments: argparse.Namespace) -> None:
    source = open_source(arguments.source, arguments)
    datatype = arguments.datatype or _own_datatype(source, arguments)
    if arguments.duration and not source.recording:
        size = arguments.duration * source.rate * datatype.sample_bytes
        folder = next(parent for parent in arguments.out.resolve().parents if parent.exists())
        require(
            size < shutil.disk_usage(folder).free, f"{folder} has no room for {size / 1e9:.1f} GB"
        )
    fields = {"core:hw": source.receiver} if source.receiver else {}
    with ExitStack() as files:
        recorder = Recorder(arguments.out, datatype, fields, files)
        if source.live and not arguments.duration:
            note("recording; Ctrl-C ends it")
        block = EngineBlock("record", recorder, [], source.rate, source.frequency, source.live)
        counts = run_flowgraph(source, [block])
    report_counts(counts)
    require(recorder.writer, f"no samples came from {source.name}")
    print(recorder.meta_path)


def _own_datatype(source: Source, arguments: argparse.Namespace) -> SampleFormat:
    if source.recording:
        return source.recording.format
    return SampleFormat(source.radio.preset.datatype if source.radio else arguments.format)
