"""Hands each of monitor's events to the outputs that want it."""

import argparse
import socket
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from ...core.errors import require
from ...core.streams import Record
from ...io.outputs.journal import Journal
from ...io.outputs.pcapng import PcapngWriter
from ..common.output import json_line, note
from .options import EVENTS

SPARSE_EVENTS = {"alert", "state", "heartbeat"}


class Outputs:
    """A log or capture that cannot be written is counted, and must not end the watch."""

    def __init__(self, arguments: argparse.Namespace, stack: ExitStack) -> None:
        self.sensor = arguments.sensor or socket.gethostname()
        self._kept = arguments.events or SPARSE_EVENTS
        self._printed = (arguments.events or set(EVENTS)) if arguments.json else set()
        self._lock = threading.Lock()
        self._lost: Counter[str] = Counter()
        self._mqtt = _publisher(arguments, self.sensor)
        self._log = self._capture = None
        if self._mqtt:
            stack.callback(self._mqtt.close)
        if arguments.log:
            self._log = stack.enter_context(closing(Journal(arguments.log, append=True)))
        if path := arguments.pcapng:
            dated = path.with_name(time.strftime(path.name))
            self._capture = stack.enter_context(closing(PcapngWriter(dated)))

    @property
    def counts(self) -> dict[str, int]:
        return {**self._lost, **(self._mqtt.counts if self._mqtt else {})}

    def send(self, kind: str, record: Record) -> None:
        kept, printed = kind in self._kept and (self._mqtt or self._log), kind in self._printed
        line = (
            json_line({"event": kind, "sensor": self.sensor, **record}) if kept or printed else ""
        )
        with self._lock:
            if kept and self._mqtt:
                self._mqtt.publish_event(kind, record.get("device"), line)
            if kept and self._log:
                self._store("log lines lost", self._log.write, f"{line}\n".encode())
            if self._capture and kind == "verdict":
                self._store("pcapng packets lost", self._capture.add, record)
            if printed:
                sys.stdout.write(f"{line}\n")
                sys.stdout.flush()

    def _store(self, stage: str, write: Callable[[Any], None], entry: object) -> None:
        try:
            write(entry)
        except OSError as error:
            if not self._lost[stage]:
                note(f"{error.filename}: {error.strerror}; carrying on, and counting {stage}")
            self._lost[stage] += 1


def _publisher(arguments: argparse.Namespace, sensor: str) -> Any:
    certificates = (arguments.mqtt_ca, arguments.mqtt_cert, arguments.mqtt_key)
    secret: Path | None = arguments.mqtt_password_file
    if not arguments.mqtt:
        require(not secret and not any(certificates), "MQTT settings need a broker; give --mqtt")
        return None
    from ...io.outputs.mqtt import Broker, MqttPublisher, tls_context

    broker = Broker.named(arguments.mqtt)
    require(broker.tls or not any(certificates), "certificates need mqtts://, not mqtt://")
    password = None
    if secret:
        with secret.open("rb") as file:
            password = file.readline(65_535).rstrip(b"\r\n")
    return MqttPublisher(
        broker, sensor, password, tls_context(*certificates) if broker.tls else None
    )
