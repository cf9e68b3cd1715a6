"""scan, enroll, verify and simulate ble, at 20 MS/s and 500 packets a second."""

import resource
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gnuradio import rfprint
from gnuradio.rfprint.ble.packets import make_extended_pdu
from gnuradio.rfprint.ble.phys import symbols_of
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.fingerprint.devices.folder import DeviceFolder
from gnuradio.rfprint.io.recordings.samples import SampleFormat
from gnuradio.rfprint.simulation.ble.datasets import write_bursts
from gnuradio.rfprint.simulation.ble.radios import SimulatedReceiver
from gnuradio.rfprint.simulation.ble.scene import BleScene
from gnuradio.rfprint.simulation.ble.timeline import Sent, enrolment_bursts
from gnuradio.rfprint.simulation.gfsk import gfsk_phase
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


def idle_scan(rng, seconds=10):
    def cost(path):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        command_cost("scan", path, "--rate", "20M", "--freq", "2423M")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    second = SampleFormat("ci8").encode(SimulatedReceiver().silence(20_000_000, rng))
    with TemporaryDirectory() as folder:
        path, costs = Path(folder) / "idle.ci8", []
        for length in (1, 1 + seconds):
            with path.open("wb") as file:
                file.writelines([second] * length)
            costs.append(min(cost(path) for _ in range(3)))
    each = (costs[1] - costs[0]) / seconds
    figure = f"{each:.3f} CPU s a second, and {costs[0] - each:.2f} s once"
    return Row("scan, idle band", "command", figure, "the limit, 0.1", 0.1 / each, 1)


def sync_flood(rng, phy, lengths, rate=20e6, seconds=0.1):
    """The opening of the longest advert, over and over: the costliest of these `lengths` in us."""
    symbols, costs = symbols_of(make_extended_pdu(data=bytes(62)), 38, phy), []
    for length in lengths:
        phase = gfsk_phase(np.resize(symbols[:length], int(seconds * 1e6)), int(rate / 1e6), 0.5)
        air = 0.3 * np.exp(1j * phase) + SimulatedReceiver().silence(len(phase), rng)
        scan = partial(rfprint.receive_ble, air.astype(np.complex64), rate, 2426e6)
        costs.append(cpu_seconds(scan, 2) / seconds)
    figure = f"{max(costs):.2f} CPU s a second"
    return Row(
        f"scan, a flood of {phy} access addresses", "array", figure, "one core", 1 / max(costs)
    )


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
        yield within("Start-up of verify, 40 devices", took, 0.5)
        for count in (1, 40, 1000):
            devices = folder / f"crowd{count}"
            air = traffic(folder / f"air{count}", scene, crowd(scene, enrolled, count, devices))
            took, megabytes = command_cost("verify", air, "--devices", devices, "--json", repeats=2)
            work = f"verify, {count:,} device(s)"
            target = 7 if count <= 40 else None
            yield real_time(work, "command", 2 * LAPS, took, target, f", {megabytes:.0f} MB")
            if count == 40:
                figure = f"{megabytes:.0f} MB"
                yield Row(f"{work}: memory", "command", figure, "200 MB", 200 / megabytes, 1)
            yield from on_arrays(work, air, devices, scan_too=count == 40)
            if count == 40:
                yield real_time(
                    "scan", "command", 2 * LAPS, command_cost("scan", air, repeats=2)[0]
                )
            air.with_suffix(".sigmf-data").unlink()

        yield idle_scan(np.random.default_rng(seed))
        yield sync_flood(np.random.default_rng(seed), "1M", (40, 48, 56, 64, 128, 320))
        yield sync_flood(np.random.default_rng(seed), "coded", (336, 400, 504, 560, 1000))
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
