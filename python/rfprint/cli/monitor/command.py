"""rfprint monitor"""

import argparse
import threading
from contextlib import closing

from ...ble.band import require_a_channel
from ...blocks.runtime.internals import asked_to_stop
from ...io.outputs.dispatcher import Dispatcher
from ..common.flowgraph import run_flowgraph, set_by_signals
from ..common.output import counts_text
from ..common.sources import Source, open_source
from .assembly import assemble, serving_metrics
from .options import add_arguments
from .outputs import add_outputs, draws_a_table, only_prints, warnings_as_notes
from .status import Status
from .watch import Watch

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> None:
    stopped = threading.Event()
    watch, status, outputs = assemble(
        arguments, lambda: _open(arguments), lambda: stopped.is_set() or asked_to_stop()
    )
    with warnings_as_notes(outputs), closing(outputs), serving_metrics(watch, arguments):
        _watch_until_the_end(watch, status, outputs, stopped, arguments)
        for name, counts in {**status.counts(), "outputs": outputs.counts}.items():
            if counts:
                outputs.send("note", {"text": f"{name}: {counts_text(counts)}"})


def _open(arguments: argparse.Namespace) -> Source:
    aim = arguments.watch[0] if arguments.watch and not arguments.devices else None
    source = open_source(arguments.source, arguments, aim)
    if arguments.devices:
        require_a_channel(source.name, source.rate, source.frequencies)
    for channel in arguments.watch or []:
        source.require_covering(channel)
    return source


def _watch_until_the_end(
    watch: Watch,
    status: Status,
    outputs: Dispatcher,
    stopped: threading.Event,
    arguments: argparse.Namespace,
) -> None:
    stdout, source = add_outputs(outputs, arguments, watch.snapshot), status.source

    def nobody_listens() -> bool:
        """A live watch carries on for the sake of any other output."""
        gone = isinstance(stdout.error, BrokenPipeError) and only_prints(arguments)
        return gone if source.live else stdout.error is not None

    def tick() -> bool:
        watch.tick()
        return nobody_listens()

    with set_by_signals(stopped):  # It may be stopped as soon as it has said that it runs.
        watch.start()
        try:
            drawn = draws_a_table(arguments)
            run_flowgraph(source, list(status.branches.values()), tick, drawn, stopped)
        except Exception as error:
            watch.finish(f"it failed ({error})", unasked=True)
            raise
    planned = arguments.duration or not source.live or (source.radio and source.radio.plays_a_file)
    if stopped.is_set() or nobody_listens():
        watch.finish("it was stopped", unasked=False)
    else:
        watch.finish("the input ended", unasked=not planned)
    if stdout.error and nobody_listens():
        raise stdout.error
