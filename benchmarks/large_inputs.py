"""A 10 GB recording against a 1 GB one. Needs 10 GB free in the temporary folder."""

from pathlib import Path
from tempfile import TemporaryDirectory

from ble_speed import traffic
from gnuradio import rfprint
from gnuradio.rfprint.simulation.ble.datasets import write_bursts
from gnuradio.rfprint.simulation.ble.scene import BleScene
from gnuradio.rfprint.simulation.ble.timeline import enrolment_bursts
from timing import Row, command_cost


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
                costs[command].append(command_cost(command, path, *tuning, *options))
        for command, (small, large) in costs.items():
            figure, baseline = (f"{took:.1f} s, {memory:.0f} MB" for took, memory in (large, small))
            yield Row(
                f"{command}, 10 GB",
                "command",
                figure,
                f"ten times 1 GB: {baseline}",
                10 * small[0] / large[0],
            )
