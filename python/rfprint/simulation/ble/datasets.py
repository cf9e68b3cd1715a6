"""Writes a simulated BLE scene as labelled SigMF."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...core.streams import Samples
from ...io.recordings.sigmf_writer import SigmfWriter
from .conditions import BleScene, Transmitter

# Who really sent it, whose address it carries, and the burst.
Sent = tuple[Transmitter, Transmitter, Samples]
_MARGIN_US = 4  # Of quiet, outside each annotation.


def enrolment_bursts(scene: BleScene, packets: int) -> Iterator[Sent]:
    for _ in range(packets):
        for device in scene.enrolled:
            yield device, device, scene.enrolment(device)


def trial_bursts(scene: BleScene, packets: int) -> Iterator[Sent]:
    """For each radio, `packets` of its own with an impostor's after each. Impostors take turns."""
    for turn in range(packets):
        for index, device in enumerate(scene.enrolled):
            impostor = scene.impostors[(turn + index) % len(scene.impostors)]
            yield device, device, scene.genuine(device)
            named = device if scene.condition.copied else impostor
            yield impostor, named, scene.attack(device, impostor)


def write_bursts(
    path: Path, scene: BleScene, bursts: Iterable[Sent], packets_per_second: float | None = None
) -> Path:
    """Each annotation's label is the true sender, and its comment the address that it used."""
    receiver = scene.receiver
    fields = {"core:description": f"Simulated BLE: {scene.condition.summary}"}
    spacing = round(receiver.rate / packets_per_second) if packets_per_second else 0
    margin = round(_MARGIN_US * receiver.rate / 1e6)
    with SigmfWriter(path, receiver.rate, receiver.frequency, "ci8", fields) as writer:
        for sender, named, samples in bursts:
            start, count = writer.sample_count + margin, len(samples) - 2 * margin
            writer.annotate(start, count, sender.name, comment=named.address)
            writer.write(samples)
            for left in range(spacing - len(samples), 0, -(1 << 20)):
                writer.write(receiver.silence(min(left, 1 << 20), scene.rng))
    return writer.meta_path
