"""A 10 GB recording against a 1 GB one. Needs 10 GB free in the temporary folder.

The small one tends to stay in the page cache and the large one to leave it, so each figure says
how much came from the disk, and how much CPU time was spent outside the kernel.
"""

import resource
from pathlib import Path
from tempfile import TemporaryDirectory

from ble_speed import traffic
from gnuradio import rfprint
from gnuradio.rfprint.simulation.ble.datasets import write_bursts
from gnuradio.rfprint.simulation.ble.scene import BleScene
from gnuradio.rfprint.simulation.ble.timeline import enrolment_bursts
from timing import Row, command_cost


def cost_of(*words):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    took, memory = command_cost(*words)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu, read = after.ru_utime - before.ru_utime, 512 * (after.ru_inblock - before.ru_inblock)
    return took, f"{took:.1f} s ({cpu:.1f} CPU s, {read / 1e9:.1f} GB from disk), {memory:.0f} MB"


def rows():
    with TemporaryDirectory() as name:
        folder, scene = Path(name), BleScene("clone", 3, 0)
        capture = write_bursts(folder / "enrol", scene, enrolment_bursts(scene, 30))
        command_cost("enroll", capture, "--devices", folder / "devices")
        recording = rfprint.open_recording(traffic(folder / "air", scene, scene.enrolled, laps=1))
        piece, path = recording.read(0, 25_000_000), folder / "large.cf32"
        tuning = ["--rate", recording.rate, "--freq", recording.frequency, "--json"]
        commands = {"verify": ["--devices", folder / "devices"], "classify": []}
        costs = {command: [] for command in commands}
        for added in (1, 9):
            with path.open("ab") as file:
                file.writelines([piece] * (5 * added))
            for command, options in commands.items():
                costs[command].append(cost_of(command, path, *tuning, *options))
        for command, (small, large) in costs.items():
            yield Row(
                f"{command}, 10 GB",
                "command",
                large[1],
                f"ten times 1 GB: {small[1]}",
                10 * small[0] / large[0],
            )
