"""scan, enroll, verify and simulate ble, at 20 MS/s and 500 packets a second."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio import rfprint
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.fingerprint.devices.folder import DeviceFolder
from gnuradio.rfprint.simulation.ble.datasets import write_bursts
from gnuradio.rfprint.simulation.ble.scene import BleScene
from gnuradio.rfprint.simulation.ble.timeline import Sent, enrolment_bursts
from timing import Row, command_cost, cpu_seconds, real_time, within

PACKET_RATE, LAPS = 500, 10


def traffic(path, scene, senders, laps=LAPS):
    """Two seconds of genuine packets, `laps` times over."""
    chosen = (senders[n % len(senders)] for n in range(2 * PACKET_RATE))
    meta = write_bursts(path, scene, (Sent(s, s, scene.genuine(s)) for s in chosen), PACKET_RATE)
    data = meta.with_suffix(".sigmf-data")
    lap = data.read_bytes()
    with data.open("ab") as file:
        file.writelines([lap] * (laps - 1))
    return meta


def crowd(scene, enrolled, count, path):
    """Enrolling a thousand takes long, so the forty radios are given more addresses."""
    folder, senders = DeviceFolder(path), []
    for n in range(count):
        sender, address = scene.enrolled[n % 40], (0xC0 << 40 | n).to_bytes(6, "big").hex(":")
        folder.store(replace(enrolled.find(sender.address), name=address, address=address))
        senders.append(sender._replace(address=address))
    return senders


def rows():
    seed = int(np.random.default_rng().integers(2**31))
    with TemporaryDirectory() as name:
        folder = Path(name)
        for radios, packets, limit in ((1, 500, 15), (40, 100, 120)):
            scene = BleScene("clone", radios, seed)
            capture = write_bursts(
                folder / f"enrol{radios}", scene, enrolment_bursts(scene, packets)
            )
            took, _ = command_cost("enroll", capture, "--devices", folder / f"enrolled{radios}")
            yield within(f"enroll, {packets} packets of {radios}", took, limit)
        enrolled = DeviceFolder(folder / "enrolled40")

        one = write_bursts(folder / "one", scene, [next(enrolment_bursts(scene, 1))])
        took, _ = command_cost("verify", one, "--devices", enrolled.path, repeats=3)
        yield within("Start-up of verify, 40 devices", took, 1)
        for count in (1, 40, 1000):
            devices = folder / f"crowd{count}"
            air = traffic(folder / f"air{count}", scene, crowd(scene, enrolled, count, devices))
            took, megabytes = command_cost("verify", air, "--devices", devices, "--json", repeats=2)
            work = f"verify, {count:,} device(s)"
            yield real_time(work, "command", 2 * LAPS, took, 3, f", {megabytes:.0f} MB")
            yield from on_arrays(work, air, devices, scan_too=count == 40)
            if count == 40:
                yield real_time(
                    "scan", "command", 2 * LAPS, command_cost("scan", air, repeats=2)[0]
                )
            air.with_suffix(".sigmf-data").unlink()

        took, _ = command_cost("simulate", "ble", "--radios", 10, "--out", folder / "simulated")
        yield Row("simulate ble, 3,000 packets", "command", f"{took:.1f} s", "none")


def on_arrays(work, air, devices, scan_too):
    recording = rfprint.open_recording(air)
    samples = recording.read(0, int(2 * recording.rate))
    engine = rfprint.Authenticator(devices)

    def verify():
        engine.begin(Stretch(recording.rate, recording.frequency))
        return engine.feed(samples) + engine.finish()

    yield real_time(work, "array", 2, cpu_seconds(verify, 3))
    if scan_too:
        tuning = recording.rate, recording.frequency
        yield real_time(
            "scan", "array", 2, cpu_seconds(lambda: rfprint.receive_ble(samples, *tuning), 3)
        )
