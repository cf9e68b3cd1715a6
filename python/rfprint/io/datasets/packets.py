"""Where each sender's bursts lie in a recording of a data set."""

from collections import Counter
from collections.abc import Iterator

from ...ble.band import channels_within
from ...ble.received import Packet
from ...ble.receiver import PacketReceiver
from ...core.errors import require
from ...core.progress import progress
from ..recordings.recording import Annotation, Recording
from ..recordings.sigmf_annotator import is_our_guess
from .data_set import DataFile

IMPOSTORS = "impostor*"  # Labels that are never enrolled.
MOST_SAMPLES = 1 << 16  # Of a burst: the longest BLE packet at 100 MS/s fits.


def labelled_bursts(
    recording: Recording, file: DataFile, left_out: Counter[str]
) -> Iterator[Annotation]:
    """A recording's own labels come first, then its folder's name, then BLE addresses."""
    notes = [note for note in recording.annotations if not is_our_guess(note)]
    label = None
    if not any(note.label for note in notes):
        label = file.folder_label()
        if not (notes and label):
            notes = _packets_in(recording, label, left_out)
            if label and len(notes) == 1 and recording.sample_count <= MOST_SAMPLES:
                notes = []  # The file is that burst, just as a row would be.
    if not notes:
        require(
            label,
            f"{recording.path} has no labels and no BLE packets; keep a folder for each device, "
            "or give --layout or --labels",
        )
        notes = [Annotation(0, recording.sample_count)]
    for note in notes:
        if not (note.label or label):
            left_out["without a label"] += 1
        elif note.start >= recording.sample_count:
            left_out["past the end of their recording"] += 1
        else:
            yield note._replace(label=label or note.label)


def _packets_in(
    recording: Recording, label: str | None, left_out: Counter[str]
) -> list[Annotation]:
    """In a device's folder, only the address that is heard most is taken to be that device."""
    receiver, notes = PacketReceiver(), []

    def keep(packets: list[Packet]) -> None:
        for packet in packets:
            notes.append(
                Annotation(packet.start - packet.body.start, len(packet.window), packet.address)
            )

    for stretch, pieces in recording.stretches():
        if channels_within(stretch.rate, stretch.frequency):
            receiver.begin(stretch)
            for piece in progress(pieces, "searching", unit="piece"):
                keep(receiver.feed(piece))
            keep(receiver.finish())
    if label and notes:
        ((address, count),) = Counter(note.label for note in notes).most_common(1)
        left_out["from other addresses in a device's recording"] += len(notes) - count
        return [note for note in notes if note.label == address]
    return notes
