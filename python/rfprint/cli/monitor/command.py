"""rfprint monitor"""

import argparse
import os
import socket
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from ...ble.band import require_a_channel
from ...blocks.ble_authenticator import ble_authenticator
from ...blocks.runtime.internals import asked_to_stop
from ...blocks.signal_classifier import signal_classifier
from ...classifier.model import Classifier, load_classifier
from ...core.errors import require
from ...fingerprint.devices.folder import DeviceFolder
from ...fingerprint.tracking.state_lock import StateLock
from ...io.outputs.dispatcher import Dispatcher
from ..common.flowgraph import run_flowgraph
from ..common.output import counts_text, note
from ..common.sources import Source, open_source
from .config import apply_config
from .memory import Memory
from .options import add_arguments
from .outputs import add_outputs, only_prints, warnings_as_notes
from .status import Status
from .table import LiveTable
from .watch import Watch

__all__ = ["add_arguments", "run"]


def run(arguments: argparse.Namespace) -> None:
    if arguments.config:
        apply_config(arguments)
    _check(arguments)
    arguments.sensor = arguments.sensor or socket.gethostname()
    devices = DeviceFolder(arguments.devices) if arguments.devices else None
    model = load_classifier(arguments.model) if arguments.classify is not False else None
    aim = arguments.watch[0] if arguments.watch and devices is None else None
    source = open_source(arguments.source, arguments, aim)
    state = _state_lock(arguments) if source.live else None
    memory = Memory(state.path) if state else None
    if memory and devices is not None:
        devices.known_as = memory.last_run.known_as | devices.known_as
    status = Status(
        source,
        _verifier(source, devices, state, arguments) if devices is not None else None,
        _classifier(source, model, arguments) if model else None,
    )
    stopped = threading.Event()
    outputs = Dispatcher(arguments.sensor, source.live, lambda: stopped.is_set() or asked_to_stop())
    watch = Watch(status, devices, outputs, memory, arguments)
    with ExitStack() as stack:
        stack.enter_context(warnings_as_notes(outputs))
        stack.enter_context(closing(outputs))
        if arguments.metrics:
            from ...io.outputs.metrics import MetricsServer

            host, port = arguments.metrics
            stack.enter_context(closing(MetricsServer(host, port, watch.snapshot)))
        _watch_until_the_end(watch, status, outputs, stopped, arguments)
        for name, counts in {**status.counts(), "outputs": outputs.counts}.items():
            if counts:
                outputs.send("note", {"text": f"{name}: {counts_text(counts)}"})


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

    watch.start()
    try:
        drawn = isinstance(stdout.output, LiveTable)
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


def _state_lock(arguments: argparse.Namespace) -> StateLock | None:
    if arguments.state:
        return StateLock.of_file(arguments.state)
    folder = arguments.devices
    if folder is None and arguments.mqtt:  # Alerts that wait for the broker need a home.
        folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "rfprint")
        with suppress(OSError):  # It is reported when they are saved.
            folder.mkdir(parents=True, exist_ok=True)
    tuning = arguments.tune.name if arguments.tune else arguments.freq
    return folder and StateLock.in_folder(folder, arguments.sensor, f"{arguments.source} {tuning}")


def _check(arguments: argparse.Namespace) -> None:
    require(arguments.source, "give a SOURCE, or --config with a source key")
    if arguments.devices:
        require(arguments.devices.exists(), f"{arguments.devices}: no such devices folder")
    else:
        require(
            arguments.classify is not False, "without --devices or classifying, nothing is left"
        )
        for key in (
            "claim",
            "false_reject",
            "expect",
            "pcapng",
            "alert_connections",
            "alert_flood",
        ):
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
    require(arguments.mqtt or not arguments.home_assistant, "--home-assistant needs --mqtt")


def _verifier(
    source: Source, devices: DeviceFolder, state: StateLock | None, arguments: argparse.Namespace
) -> ble_authenticator:
    require_a_channel(source.name, source.rate, source.frequencies)
    require(devices or source.live, f"{devices.path} holds no enrolled device; run enroll first")
    if not devices and not devices.faults:
        note(f"{devices.path} holds no device yet; those enrolled there will be picked up")
    settings = (
        arguments.claim,
        arguments.false_reject,
        state or arguments.state,
        source.live,
    )
    silence = {"silence": arguments.silence, "expect": arguments.expect or []}
    return ble_authenticator(source.rate, source.frequency, devices, *settings, **silence)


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
