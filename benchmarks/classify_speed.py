"""classify, train and simulate ism."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio import rfprint
from gnuradio.rfprint.classifier.engine import ClassifierEngine
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.io.recordings.sigmf_writer import SigmfWriter
from gnuradio.rfprint.simulation.ism.bands import busy_band
from gnuradio.rfprint.simulation.ism.front_ends import FrontEnd
from timing import Row, command_cost, cpu_seconds, real_time, within


def command_seconds(samples, rate, laps):
    with TemporaryDirectory() as folder:
        with SigmfWriter(Path(folder) / "band", rate, 2425e6, "ci16") as writer:
            for _ in range(laps):
                writer.write(samples)
        return command_cost("classify", writer.meta_path, "--json", repeats=2)[0]


def classify_rows(rate, busy, laps, target):
    rng, work = np.random.default_rng(), f"classify, {rate / 1e6:.0f} MS/s, {busy:.0%} busy"
    samples = busy_band(rng, FrontEnd.draw(rng, "pluto", rate), 1, busy).samples
    yield real_time(work, "command", laps, command_seconds(samples, rate, laps), target)
    engine = ClassifierEngine(rfprint.load_classifier())
    engine.begin(Stretch(rate))
    yield real_time(work, "array", 1, cpu_seconds(lambda: engine.feed(samples), 3))


def rows():
    yield from classify_rows(4e6, 0.5, 20, 10)
    yield from classify_rows(20e6, 0.3, 10, 6)
    yield within("Start-up of classify", command_seconds(np.ones(4000, np.complex64), 4e6, 1), 0.5)
    with TemporaryDirectory() as name:
        data = Path(name) / "data"
        took, _ = command_cost("simulate", "ism", "--recordings", 20, "--bursts", 10, "--out", data)
        yield Row("simulate ism, 20 recordings", "command", f"{took:.1f} s", "none")
        took, _ = command_cost("train", data, "--out", Path(name) / "model.rfclassifier")
        yield Row("train, on those", "command", f"{took:.1f} s", "none")
