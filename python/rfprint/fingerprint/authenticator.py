"""The engine that turns samples into verdicts, device states and alerts."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..ble.channel_receiver import Packet, channels_within
from ..ble.receiver import PacketReceiver
from ..core.errors import require
from ..core.streams import Event, Record, Samples, Stretch
from .devices.device import Device
from .devices.folder import DeviceFolder, Devices
from .reasons import Reason
from .tracking.silence import SilenceDetector
from .tracking.state_file import StateFile
from .tracking.state_lock import StateLock
from .tracking.trackers import DeviceTrackers
from .verdicts import PacketVerdict, warm_up

PORTS = ["verdicts", "states", "alerts"]
_REFRESH_SECONDS = 2.0
_UNENROLLED = PacketVerdict(
    "unenrolled", Reason("unenrolled", "no enrolled device has this address")
)
_ANONYMOUS = PacketVerdict("unenrolled", Reason("no-sender", "it names no sender"))
_UNNAMED = PacketVerdict("inconclusive", Reason("no-sender", "it names no sender; give --claim"))


def _receiver_notice(shift_hz: float, witnesses: int) -> Record:
    moved = f"moved by {shift_hz / 1e3:+.1f} kHz"
    reason = (
        f"the carriers of several senders {moved} together: the receiver has changed or drifted"
    )
    if witnesses == 1:
        reason = (
            f"the only sender's carrier {moved}: the receiver has changed, or else the radio has"
        )
    return {"alert": "receiver", "shift_hz": round(shift_hz), "reason": reason}


class Authenticator:
    """`claim` judges every packet against one device. `state` keeps drift and states in a file.

    When `live`, changes in a devices folder are picked up, and `state` defaults to a file in it.
    """

    def __init__(
        self,
        devices: str | Path | Devices,
        claim: str | None = None,
        false_reject: float | None = None,
        state: str | Path | StateLock | None = None,
        live: bool = False,
    ) -> None:
        require(
            not false_reject or 1e-6 <= false_reject <= 0.2,
            "the false-reject rate must lie between 0.000001 and 0.2",
        )
        self.devices = devices if isinstance(devices, Devices) else DeviceFolder(devices)
        self._folder = self.devices if live and isinstance(self.devices, DeviceFolder) else None
        self._refreshed = time.monotonic()
        if live and self.devices:
            warm_up(next(iter(self.devices)))
        self.set_claim(claim)
        self._false_reject = false_reject or None
        self.trackers = DeviceTrackers(self._state_file(state, live), self._false_reject)
        self._receiver, self._streamed = PacketReceiver(), False
        self.silence: SilenceDetector | None = None
        self._verdicts = Counter({"accept": 0, "reject": 0, "inconclusive": 0, "unenrolled": 0})

    def _state_file(self, state: str | Path | StateLock | None, live: bool) -> StateFile | None:
        if not state:
            return (
                None if self._folder is None else StateFile(StateLock.in_folder(self._folder.path))
            )
        if isinstance(state, StateLock):
            return StateFile(state)
        return StateFile(StateLock.of_file(Path(state)) if live else Path(state))

    def set_claim(self, claim: str | None) -> None:
        if claim and self._folder is None:
            self.devices.claimed(claim)
        elif claim:
            self.devices.require_awaited(claim)
        self._claim = claim

    def alert_on_silence(self, seconds: float, expected: Sequence[str] = ()) -> None:
        """Alert when a device, or only one of `expected`, is not heard for this long."""
        for name in expected:
            self.devices.require_awaited(name)
        self.silence = SilenceDetector(self.devices, seconds, expected)

    @property
    def counts(self) -> Counter[str]:
        received = self._receiver.counts if self._streamed else {}
        return Counter({**received, **self._verdicts})

    @property
    def settled(self) -> int:
        return self._receiver.settled

    def begin(self, stretch: Stretch) -> None:
        self._streamed = True
        self._receiver.begin(stretch)
        self._stretch, self._position = stretch, stretch.start

    def feed(self, samples: Samples) -> list[Event]:
        if self._folder is not None and time.monotonic() - self._refreshed > _REFRESH_SECONDS:
            self._folder.refresh()
            self._refreshed = time.monotonic()
        events = self._verify_all(self._receiver.feed(samples))
        self._position += len(samples)
        stretch = self._stretch
        if self.silence and channels_within(stretch.rate, stretch.frequency):
            for alert in self.silence.listened(len(samples) / stretch.rate):
                events.append(Event("alerts", alert | stretch.locate(self._position - 1)))
        return events

    def finish(self) -> list[Event]:
        return self._verify_all(self._receiver.finish())

    def _verify_all(self, packets: list[Packet]) -> list[Event]:
        self.devices.prepare(packets)
        return [event for packet in packets for event in self.verify(packet)]

    def close(self) -> None:
        self.trackers.close()

    def verify(self, packet: Packet, label: str | None = None) -> list[Event]:
        """The verdict first, then any change of state, then any alert.

        A burst that carries no address claims to be the device named by its `label`.
        """
        record = packet.record()
        if self._claim:
            device = self.devices.find(self._claim)
        elif record["address"]:
            device = self.devices.owner_of(record["address"], record["address_type"])
        else:
            device = self.devices.by_name.get(label or "")
        now = record.get("unix_time") or record["time"]
        if device is not None:
            events = self._verify_as(device, now, packet, record)
        else:
            self.trackers.witnesses.hear(now, packet)
            nameless = _ANONYMOUS if packet.pdu else _UNNAMED
            result = _UNENROLLED if packet.address or label else nameless
            events = [self._verdict(record, None, result, None)._replace(packet=packet)]
        while notices := self.trackers.receiver.notices:
            notice = _receiver_notice(*notices.pop(0))
            events.append(Event("alerts", notice | packet.stretch.locate(packet.start)))
        return events

    def _verify_as(self, device: Device, now: float, packet: Packet, record: Record) -> list[Event]:
        tracker = self.trackers.of(device)
        evidence = tracker.kept.evidence
        before = evidence.state if tracker.verdicts else None
        result, alert = tracker.verify(now, packet)
        self.trackers.tick(now)
        if self.silence and result.verdict != "reject":  # A clone cannot stand in for it.
            self.silence.heard(device.name)
        events = [
            self._verdict(record, device.name, result, evidence.state)._replace(packet=packet)
        ]
        if before is None and evidence.state == "spoofed":  # Still, since before a restart.
            alert = "spoofing"
        if evidence.state != before or alert:
            self.trackers.save()
            state = packet.stretch.locate(packet.start) | tracker.record()
            events.append(Event("states", state))
            if alert:
                events.append(Event("alerts", {"alert": alert, **state}))
        return events

    def _verdict(
        self, record: Record, name: str | None, result: PacketVerdict, state: str | None
    ) -> Event:
        self._verdicts[result.verdict] += 1
        record.update(
            device=name,
            score=result.score,
            threshold=result.threshold,
            verdict=result.verdict,
            reason=result.reason.words,
            reason_code=result.reason.code,
            differences=result.differences,
            state=state,
        )
        return Event("verdicts", record)
