"""rfprint monitor"""

import argparse
import sys
import time
from contextlib import ExitStack

from rich.console import Console
from rich.live import Live

from ...ble.channel_receiver import require_a_channel
from ...blocks.ble_authenticator import ble_authenticator
from ...blocks.signal_classifier import signal_classifier
from ...classifier.model import Classifier, load_classifier
from ...core.errors import require
from ...core.streams import Event, Record
from ...fingerprint.devices.folder import DeviceFolder
from ...io.outputs.dispatcher import Dispatcher
from ..common.flowgraph import run_flowgraph
from ..common.output import note, report_counts
from ..common.sources import Source, open_source
from .config import apply_config
from .options import add_arguments
from .outputs import open_outputs
from .status import Status
from .table import alert_line, heartbeat_line, render

__all__ = ["add_arguments", "run"]

_KINDS = {"verdicts": "verdict", "states": "state", "alerts": "alert", "segments": "segment"}
_REDRAW_SECONDS = 0.5
_FINAL_HEIGHT, _UNWRAPPED = 120, 400


def run(arguments: argparse.Namespace) -> None:
    if arguments.config:
        apply_config(arguments)
    _check(arguments)
    devices = DeviceFolder(arguments.devices) if arguments.devices else None
    model = load_classifier(arguments.model) if arguments.classify is not False else None
    aim = arguments.watch[0] if arguments.watch and devices is None else None
    source = open_source(arguments.source, arguments, aim)
    status = Status(
        source,
        _verifier(source, devices, arguments) if devices is not None else None,
        _classifier(source, model, arguments) if model else None,
    )
    with ExitStack() as stack:
        outputs = open_outputs(arguments, stack)
        _Monitor(status, outputs, arguments).run()
    for name, counts in {**status.counts(), "outputs": outputs.counts}.items():
        if counts:
            report_counts(counts, f"{name}: ")


def _check(arguments: argparse.Namespace) -> None:
    require(arguments.source, "give a SOURCE, or --config with a source key")
    if arguments.devices:
        require(arguments.devices.exists(), f"{arguments.devices}: no such devices folder")
    else:
        require(
            arguments.classify is not False, "without --devices or classifying, nothing is left"
        )
        for key in ("claim", "false_reject", "state", "expect", "pcapng"):
            require(not getattr(arguments, key), f"--{key.replace('_', '-')} needs --devices")
    if arguments.classify is False:
        for key in ("model", "watch"):
            require(not getattr(arguments, key), f"--{key} needs classification")
    settings = (
        arguments.mqtt_password_file,
        arguments.mqtt_ca,
        arguments.mqtt_cert,
        arguments.mqtt_key,
    )
    require(arguments.mqtt or not any(settings), "MQTT settings need a broker; give --mqtt")


def _verifier(
    source: Source, devices: DeviceFolder, arguments: argparse.Namespace
) -> ble_authenticator:
    require_a_channel(source.name, source.rate, source.frequencies)
    require(devices or source.live, f"{devices.path} holds no enrolled device; run enroll first")
    if not devices:
        note(f"{devices.path} holds no device yet; those enrolled there will be picked up")
    settings = (arguments.claim, arguments.false_reject, arguments.state, source.live)
    block = ble_authenticator(source.rate, source.frequency, devices, *settings)
    block.engine.alert_on_silence(arguments.silence, arguments.expect or [])
    return block


def _classifier(
    source: Source, model: Classifier, arguments: argparse.Namespace
) -> signal_classifier:
    for channel in arguments.watch or []:
        source.require_covering(channel)
    return signal_classifier(
        source.rate,
        source.frequency,
        model,
        live=source.live,
        watch=[channel.name for channel in arguments.watch or []],
        jamming_airtime=arguments.jamming_airtime,
    )


class _Monitor:
    def __init__(self, status: Status, outputs: Dispatcher, arguments: argparse.Namespace) -> None:
        self._status, self._outputs = status, outputs
        self._period, self._json = arguments.heartbeat, arguments.json
        self._next_beat, self._next_draw = time.monotonic() + self._period, 0.0
        self._console = Console(width=None if sys.stdout.isatty() else _UNWRAPPED)
        drawn = sys.stdout.isatty() and not self._json
        self._live = Live(console=self._console, auto_refresh=False) if drawn else None

    def run(self) -> None:
        status, source = self._status, self._status.source
        blocks = [block for block in (status.verifier, status.classifier) if block]
        for block in blocks:
            block.listen(self._hear)
        if source.radio:
            source.block.on_outage = self._outage
        with self._live or ExitStack():
            run_flowgraph(source, blocks, self._tick, quiet=bool(self._live))
            self._outputs.send("heartbeat", self._heartbeat() | {"final": True})
            if self._live:
                self._live.update(render(status, _FINAL_HEIGHT))
            elif not self._json:
                self._console.print(render(status, _FINAL_HEIGHT, alerts=False))

    def _hear(self, event: Event) -> None:
        self._emit(_KINDS[event.port], event.record)

    def _emit(self, kind: str, record: Record) -> None:
        self._status.take(kind, record)
        self._outputs.send(kind, record)
        if kind == "alert":
            self._say(alert_line(record))

    def _say(self, line: str) -> None:
        if not self._live and not self._json:
            sys.stdout.write(f"{line}\n")
            sys.stdout.flush()

    def _outage(self, cause: str | None) -> None:
        if cause:
            alert = {"alert": "radio", "unix_time": time.time(), "reason": f"{cause}; reopening it"}
            self._emit("alert", alert)
        else:
            note("the radio is back")

    def _heartbeat(self) -> Record:
        beat = self._status.heartbeat()
        beat["counts"]["outputs"] = self._outputs.counts
        return beat

    def _tick(self) -> bool:
        now = time.monotonic()
        if now >= self._next_beat:
            self._next_beat = now + self._period
            self._outputs.send("heartbeat", beat := self._heartbeat())
            self._say(heartbeat_line(beat))
        if self._live and now >= self._next_draw:
            self._next_draw = now + _REDRAW_SECONDS
            self._live.update(render(self._status, self._console.height), refresh=True)
        return False
