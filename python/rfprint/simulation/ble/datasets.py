"""Writes a simulated BLE scene as labelled SigMF."""

from collections.abc import Iterable
from pathlib import Path

from ...io.recordings.sigmf_writer import SigmfWriter
from .scene import BleScene
from .timeline import Sent

_MARGIN_US = 4  # Of quiet, outside each annotation.


def write_bursts(
    path: Path, scene: BleScene, bursts: Iterable[Sent], packets_per_second: float | None = None
) -> Path:
    """Silence is cut out, and each burst states its time. With `packets_per_second` there is one
    unbroken stream instead. Each annotation's label is the true sender, and its comment the
    address that it used."""
    receiver = scene.receiver
    fields = {"core:description": f"Simulated BLE: {scene.condition.summary}"}
    spacing = round(receiver.rate / packets_per_second) if packets_per_second else 0
    margin, free_at = round(_MARGIN_US * receiver.rate / 1e6), 0.0
    with SigmfWriter(path, receiver.rate, receiver.frequency, "ci8", fields) as writer:
        for sender, named, samples, unix_time in bursts:
            if unix_time and not spacing:
                begins = max(unix_time, free_at)
                writer.begin_capture(receiver.frequency, begins, save=False)
                free_at = begins + 2 * len(samples) / receiver.rate  # Clearly another capture.
            start, count = writer.sample_count + margin, len(samples) - 2 * margin
            writer.annotate(start, count, sender.name, comment=named.address)
            writer.write(samples)
            for left in range(spacing - len(samples), 0, -(1 << 20)):
                writer.write(receiver.silence(min(left, 1 << 20), scene.rng))
    return writer.meta_path
