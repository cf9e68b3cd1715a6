"""Opens the outputs that monitor's arguments ask for."""

import argparse
import socket
from contextlib import ExitStack, closing
from pathlib import Path

from ...core.errors import require
from ...io.outputs.capture import CaptureOutput
from ...io.outputs.dispatcher import Dispatcher
from ...io.outputs.json_lines import LogOutput, StdoutOutput
from ...io.outputs.output import Output
from .options import EVENTS

SPARSE_EVENTS = {"alert", "state", "heartbeat"}


def open_outputs(arguments: argparse.Namespace, stack: ExitStack) -> Dispatcher:
    arguments.sensor = arguments.sensor or socket.gethostname()
    dispatcher = stack.enter_context(closing(Dispatcher(arguments.sensor)))
    for option, make in _OUTPUTS.items():
        if getattr(arguments, option):
            dispatcher.add(make(arguments))
    return dispatcher


def _log(arguments: argparse.Namespace) -> Output:
    return LogOutput(arguments.log, arguments.events or SPARSE_EVENTS)


def _capture(arguments: argparse.Namespace) -> Output:
    return CaptureOutput(arguments.pcapng)


def _stdout(arguments: argparse.Namespace) -> Output:
    return StdoutOutput(arguments.events or EVENTS)


def _mqtt(arguments: argparse.Namespace) -> Output:
    certificates = (arguments.mqtt_ca, arguments.mqtt_cert, arguments.mqtt_key)
    secret: Path | None = arguments.mqtt_password_file
    from ...io.outputs.mqtt import Broker, MqttPublisher, tls_context

    broker = Broker.named(arguments.mqtt)
    require(broker.tls or not any(certificates), "certificates need mqtts://, not mqtt://")
    password = None
    if secret:
        with secret.open("rb") as file:
            password = file.readline(65_535).rstrip(b"\r\n")
    tls = tls_context(*certificates) if broker.tls else None
    return MqttPublisher(broker, arguments.sensor, password, tls, arguments.events or SPARSE_EVENTS)


# By the option that asks for each.
_OUTPUTS = {"mqtt": _mqtt, "log": _log, "pcapng": _capture, "json": _stdout}
