"""rfprint enroll"""

import argparse
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from ..blocks.engine_block import EngineBlock
from ..errors import InputError, require
from ..models.device import Device, parse_name
from ..models.device_folder import DeviceFolder
from ..models.separation import TOO_ALIKE, neighbours
from ..progress import progress
from ..streams import Record
from ..training.collection import Collection, Sender
from ..training.enrolment import LEAST_PACKETS, Enrolment
from .ble_sources import marked_bursts, open_ble_source, why_no_packets
from .enroll_options import add_arguments, chosen_settings
from .flowgraph import run_flowgraph
from .output import Column, Printer, note, report_counts

__all__ = ["add_arguments", "run"]

COLUMNS = [
    Column("device", "device", 17),
    Column("address", "address", 17),
    Column("method", "method", 8),
    Column("packets", "packets", 7, "d"),
    Column("channels", "channels", 8),
    Column("nearest", "nearest device", 17),
    Column("distance", "distance (sd)", 13, ".1f"),
]
_MOST_NAMED = 5


def run(arguments: argparse.Namespace) -> None:
    settings, folder = chosen_settings(arguments), DeviceFolder(arguments.devices)
    if settings.method != "hardware" and not find_spec("torch"):  # Before a long capture is spent.
        raise ModuleNotFoundError(name="torch")
    updates_spectral = arguments.update and any(device.method == "spectral" for device in folder)
    collection = Collection(arguments.address, settings.method == "spectral" or updates_spectral)
    counts = _gather(collection, arguments)
    enrolment = Enrolment(collection, settings, note)
    try:
        senders = _choose(enrolment.ready(), collection, counts, arguments)
        stored = dict(_enrol_each(senders, enrolment, folder, arguments))
        counts["devices enrolled"] = len(stored)
    finally:
        report_counts(counts)

    printer, devices = Printer(COLUMNS, arguments.json), list(folder)
    for path, device in stored.items():
        printer(_describe(device, path, devices))
    wanted = set(arguments.address or []) - {device.address for device in stored.values()}
    require(not wanted, f"not enrolled: {', '.join(sorted(wanted))}")


def _gather(collection: Collection, arguments: argparse.Namespace) -> Counter[str]:
    counts: Counter[str] = Counter()
    if arguments.bursts != "packets":
        for name in arguments.source:
            if arguments.bursts == "annotations":
                collection.begin_capture()
            for packet, label in marked_bursts(name, arguments):
                collection.add(packet, arguments.name or label)
                counts["bursts"] += 1
        return counts + collection.counts
    # Opened together, so that a mistake in the last is found before the first is read.
    for source in [open_ble_source(name, arguments) for name in arguments.source]:
        collection.begin_capture(source.recording.receiver if source.recording else source.name)
        block = EngineBlock("enrol", collection, [], source.rate, source.frequency, source.live)
        heard = run_flowgraph(source, [block])
        counts.update({stage: n for stage, n in heard.items() if stage not in collection.counts})
    return Counter({**counts, **collection.counts})


def _choose(
    ready: list[Sender], collection: Collection, counts: Counter[str], arguments: argparse.Namespace
) -> list[Sender]:
    if not ready:
        raise InputError(_why_none(collection, counts, arguments))
    if arguments.name:
        # Among marked bursts, a few may have failed to read as BLE, or the other way round.
        ready = [s for s in ready if bool(s.address) == bool(ready[0].address)]
        addresses = ", ".join(f"{s.address} ({s.packets})" for s in ready[:_MOST_NAMED])
        require(
            len(ready) == 1,
            f"--name fits one device, but {len(ready)} were heard: {addresses}; give --address",
        )
    counts["senders heard too seldom"] = len(collection.senders) - len(ready)
    return ready


def _why_none(collection: Collection, counts: Counter[str], arguments: argparse.Namespace) -> str:
    if not collection.senders:
        if arguments.address and (counts["CRC-valid packets"] or counts["bursts"]):
            return f"no packet came from {', '.join(arguments.address)}; scan lists those heard"
        if counts["bursts"]:
            return "the bursts are not BLE and have no labels; give --name"
        return why_no_packets(counts)
    best = max(
        collection.senders.values(), key=lambda sender: sender.packets + sender.flaws.total()
    )
    most = max(map(len, best.channels.values()), default=0)
    flaws = "".join(f", and {count} {cause}" for cause, count in best.flaws.items())
    return (
        f"too few packets: {best.name} gave {most} usable on one channel{flaws}; "
        f"enrolment needs {LEAST_PACKETS}, and 100 is better"
    )


def _enrol_each(
    senders: list[Sender], enrolment: Enrolment, folder: DeviceFolder, arguments: argparse.Namespace
) -> Iterator[tuple[Path, Device]]:
    refusals = []
    for sender in progress(senders, "learning", unit="device"):
        try:
            name = arguments.name or parse_name(sender.name)
            known = folder.holder_of(name, sender.address)
            require(
                not known or arguments.update or arguments.replace,
                "it is already enrolled; give --update or --replace",
            )
            require(known or not arguments.update, "it is not enrolled, so it cannot be updated")
            name = arguments.name or (known.name if known else name)
            device = enrolment.learn(sender, name, known if arguments.update else None)
            yield folder.store(device, replace=known is not None), device
        except InputError as error:
            refusals.append(f"{sender.name}: {error}")
    failed = len(refusals) == len(senders)
    for refusal in refusals[: -1 if failed else None]:
        note(f"not enrolled: {refusal}")
    if failed:
        raise InputError(refusals[-1])


def _describe(device: Device, path: Path, devices: list[Device]) -> Record:
    near = neighbours(device, devices)
    alike = [other for other in near if other.accepted > TOO_ALIKE]
    for other in alike[:_MOST_NAMED]:
        note(
            f"too alike to separate: about {other.accepted:.0%} of the packets of {other.name} "
            f"would pass as {device.name}"
        )
    return {
        "device": device.name,
        "address": device.address,
        "method": device.method,
        "packets": sum(channel.packets for channel in device.channels.values()),
        "channels": ",".join(str(number) for number in device.channels if number) or None,
        "nearest": near[0].name if near else None,
        "distance": near[0].distance if near else None,
        "too_alike": [other.name for other in alike],
        "file": str(path),
    }
