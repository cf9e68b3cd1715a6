"""Runs monitor live for a long time, and prints its memory each minute. All simulated.

The air is a busy band at 4 MS/s, paced in real time. Each second it holds 40 packets from enrolled
devices and 40 from addresses never heard before. Every output is on; the broker never answers.
"""

import argparse
import fcntl
import json
import os
import socket
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from gnuradio.rfprint.simulation.ble.radios import SimulatedReceiver
from gnuradio.rfprint.simulation.ble.scene import BleScene
from monitor import COMMAND, enrol, one_second


def megabytes(pid):
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def flood(air, scene):
    """Halfway between the enrolled devices' packets."""
    for turn in range(40):
        stranger = scene.impostors[0]._replace(address=scene.rng.bytes(6).hex(":"))
        burst = scene.genuine(stranger)
        air[(2 * turn + 1) * len(air) // 80 :][: len(burst)] = burst
    return air


def soak(minutes, folder, broker_port):
    receiver = SimulatedReceiver(4e6, 38, 1e6)
    scene = BleScene("clone", 10, 5, receiver)
    devices, air = enrol(scene, folder), one_second(scene, scene.enrolled * 4)
    os.mkfifo(fifo := folder / "radio")
    source = f"osmosdr:file={fifo},rate={receiver.rate},freq={receiver.frequency},repeat=false"
    words = ["monitor", source, "--devices", devices, "--json", "--log", folder / "log"]
    words += ["--pcapng", folder / "air.pcapng", "--mqtt", f"mqtt://127.0.0.1:{broker_port}"]
    words += ["--evidence", folder / "evidence", "--alert-connections", "--alert-flood", "100"]
    process = subprocess.Popen([*COMMAND, *words], stdout=subprocess.DEVNULL)
    with process, fifo.open("wb") as radio:
        fcntl.fcntl(radio, fcntl.F_SETPIPE_SZ, 1 << 20)
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        (driver,) = children.read_text().split()
        print("minute  monitor (MB)  driver (MB)")
        began = time.monotonic()
        for minute in range(1, minutes + 1):
            while time.monotonic() < began + 60 * minute:
                radio.write(flood(air, scene))
            sizes = f"{megabytes(process.pid):12.1f}  {megabytes(driver):11.1f}"
            print(f"{minute:6}  {sizes}", flush=True)
    print(json.loads((folder / "log").read_text().splitlines()[-1]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=int, default=20)
    with TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as mute:
        soak(parser.parse_args().minutes, Path(name), mute.getsockname()[1])
