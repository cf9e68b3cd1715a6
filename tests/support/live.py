"""What the tests of radios, monitor and its outputs share."""

import json
import os
import queue
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from gnuradio.rfprint.simulation.ble.conditions import BleScene
from gnuradio.rfprint.simulation.ble.radios import SimulatedReceiver
from places import COMMAND

RATE, FREQUENCY = 4e6, 2425e6
TUNING = ("--rate", "4M", "--freq", "2.425G")
ODD_NAME = '[red]#/+ "$(door)" é'
PATIENCE = 60


class Air:
    """Two radios, a clone of the first, and a jammer, as a receiver at 4 MS/s hears them."""

    def __init__(self, channel=38, seed=0):
        self.scene = BleScene("clone", 2, seed, SimulatedReceiver(RATE, channel, 1e6))
        self.door, self.lamp = self.scene.enrolled

    def quiet(self, seconds):
        return self.scene.receiver.silence(round(seconds * RATE), self.scene.rng)

    def packets(self, devices, turns, forged=False, gap=0.002):
        scene, pieces = self.scene, []
        for device in devices * turns:
            burst = scene.attack(device, scene.impostors[0]) if forged else scene.genuine(device)
            pieces += [burst, self.quiet(gap)]
        return np.concatenate(pieces)

    def tone(self, seconds, offset=1.2e6):
        turns = np.arange(round(seconds * RATE)) * (offset / RATE)
        return self.scene.receiver.digitise(0.3 * np.exp(2j * np.pi * turns), self.scene.rng)


def save(path, *pieces):
    np.concatenate(pieces).astype(np.complex64).tofile(path)
    return path


def played(path, repeat=False, throttle=True):
    """A SOURCE that goes through the real osmosdr driver."""
    switches = f"repeat={repeat},throttle={throttle}".lower()
    return f"osmosdr:file='{path}',rate={RATE},freq={FREQUENCY},{switches}"


def mock_radio(folder):
    """The environment in which `hackrf` is tests/mock_radio."""
    mocks = Path(__file__).parent / "mock_radio"
    return os.environ | {"PYTHONPATH": str(mocks), "MOCK_RADIO": str(folder)}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Running:
    def __init__(self, process):
        self.process, self.records, self._lines = process, [], queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self._lines.put(line)
        self._lines.put(None)

    def until(self, **wanted):
        """The next record that has these values. With none, reads to the end."""
        deadline = time.monotonic() + PATIENCE
        while line := self._lines.get(timeout=PATIENCE):
            self.records.append(record := json.loads(line))
            if wanted and wanted.items() <= record.items():
                return record
            assert time.monotonic() < deadline, f"no record had {wanted}"
        assert not wanted, self.process.stderr.read()

    def end(self, number=signal.SIGTERM, status=0):
        if number:
            self.process.send_signal(number)
        self.until()
        errors = self.process.stderr.read().decode()
        assert self.process.wait(PATIENCE) == status, errors
        assert "Traceback" not in errors
        return errors


@contextmanager
def running(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    process = subprocess.Popen([*COMMAND, *map(str, words)], **pipes, **options)
    try:
        yield Running(process)
    finally:
        process.kill()
        process.wait()


def of_kind(records, kind):
    return [record for record in records if record["event"] == kind]
