"""The classify command against real time, and the cost of its engine at 20 MS/s."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio import rfprint
from gnuradio.rfprint.io.sigmf_writer import SigmfWriter
from gnuradio.rfprint.models.labelling import ClassifierEngine
from gnuradio.rfprint.simulation.front_ends import FrontEnd
from gnuradio.rfprint.simulation.ism import busy_band
from gnuradio.rfprint.streams import Stretch
from timing import Row, cpu_seconds, wall_seconds

COMMAND = [sys.executable, Path(__file__).parents[1] / "apps" / "rfprint", "classify", "--json"]
SECONDS = 20


def traffic(rate, busy, seconds):
    rng = np.random.default_rng()
    return busy_band(rng, FrontEnd.draw(rng, "pluto", rate), seconds, busy).samples


def command_seconds(samples, laps):
    with TemporaryDirectory() as folder:
        with SigmfWriter(Path(folder) / "band", 4e6, 2425e6, "ci16") as writer:
            for _ in range(laps):
                writer.write(samples)
        return wall_seconds(
            lambda: subprocess.run([*COMMAND, writer.meta_path], check=True, capture_output=True)
        )


def rows():
    samples = traffic(4e6, 0.5, 1)
    taken = command_seconds(samples, SECONDS)
    yield Row(
        "classify, 4 MS/s, half busy, with start-up",
        "command",
        f"{taken:.2f} s",
        f"real time: {SECONDS} s",
        SECONDS / taken,
        4,
    )
    taken = command_seconds(samples[:4000], 1)
    yield Row("start-up of classify", "command", f"{taken:.2f} s", "1 s", 1 / taken, 1)

    samples, engine = traffic(20e6, 0.3, 0.5), ClassifierEngine(rfprint.load_classifier())
    engine.begin(Stretch(20e6))
    taken = cpu_seconds(lambda: [engine.feed(batch) for batch in samples.reshape(-1, 80_000)]) / 0.5
    yield Row(
        "classifier, 20 MS/s, 30% busy",
        "array",
        f"{taken:.2f} CPU s per s",
        "real time on one core",
        1 / taken,
    )


if __name__ == "__main__":
    print(*rows(), sep="\n")
