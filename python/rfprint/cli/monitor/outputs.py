"""Opens the outputs that monitor's arguments ask for."""

import argparse
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...core.streams import Record
from ...core.text import json_line, printable
from ...io.outputs.capture import CaptureOutput
from ...io.outputs.dispatcher import Dispatcher
from ...io.outputs.evidence import EvidenceOutput
from ...io.outputs.json_lines import LogOutput
from ...io.outputs.lane import Lane
from ...io.outputs.output import Output
from ...io.outputs.standard_streams import STDERR, STDOUT, LineOutput
from .options import EVENTS, SPARSE_EVENTS


def _log(arguments: argparse.Namespace) -> Output:
    return LogOutput(arguments.log, arguments.events or SPARSE_EVENTS)


def _capture(arguments: argparse.Namespace) -> Output:
    return CaptureOutput(arguments.pcapng)


def _evidence(arguments: argparse.Namespace) -> Output:
    return EvidenceOutput(arguments.evidence, arguments.evidence_budget)


def _mqtt(arguments: argparse.Namespace) -> Output:
    from ...io.outputs.mqtt import MqttOutput
    from ...io.outputs.mqtt_broker import Credentials

    files = (arguments.mqtt_ca, arguments.mqtt_cert, arguments.mqtt_key)
    credentials = Credentials(arguments.mqtt_password_file, *files)
    kinds = arguments.events or SPARSE_EVENTS
    return MqttOutput(
        arguments.mqtt, arguments.sensor, credentials, kinds, arguments.home_assistant
    )


# By the option that asks for each.
_OUTPUTS = {"mqtt": _mqtt, "log": _log, "evidence": _evidence, "pcapng": _capture}


def add_named_outputs(dispatcher: Dispatcher, arguments: argparse.Namespace) -> None:
    for option, make in _OUTPUTS.items():
        if getattr(arguments, option):
            dispatcher.add(make(arguments))


def add_outputs(
    dispatcher: Dispatcher, arguments: argparse.Namespace, snapshot: Callable[[], Record]
) -> Lane:
    """Returns the lane of standard output."""
    add_named_outputs(dispatcher, arguments)
    if arguments.json:
        shown: Output = LineOutput(STDOUT, arguments.events or EVENTS, json_line)
    else:
        from .table import LiveTable, plain_lines  # Slow to load.

        drawn = draws_a_table(arguments)
        shown = LiveTable(snapshot, os.isatty(STDERR)) if drawn else plain_lines(snapshot)
    if "note" not in shown.kinds:
        dispatcher.add(LineOutput(STDERR, ["note"], lambda note: printable(note["text"])))
    return dispatcher.add(shown)


def draws_a_table(arguments: argparse.Namespace) -> bool:
    return not arguments.json and os.isatty(STDOUT)


def only_prints(arguments: argparse.Namespace) -> bool:
    return not any(getattr(arguments, option) for option in (*_OUTPUTS, "metrics"))


class _NoteHandler(logging.Handler):
    def __init__(self, dispatcher: Dispatcher) -> None:
        super().__init__(logging.WARNING)
        self._dispatcher = dispatcher

    def handle(self, record: logging.LogRecord) -> bool:
        """Without the handler's lock, since the dispatcher may log while it holds its own."""
        self._dispatcher.send("note", {"text": record.getMessage()})
        return True


@contextmanager
def warnings_as_notes(dispatcher: Dispatcher) -> Iterator[None]:
    """Or a standard error that nobody reads would stop whichever thread warns."""
    log, handler = logging.getLogger("rfprint"), _NoteHandler(dispatcher)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
