"""Keeps each device's state and drift from packet to packet, and across restarts."""

import logging
from collections import Counter
from pathlib import Path

import msgspec

from ...core.atomic import write_atomically
from ...core.errors import InputError, require
from ...core.streams import Record
from ..devices.device import Device
from ..traits.model import chi_square_limit
from ..verdicts import NEVER_ENROLLED, PacketVerdict
from .drift import CarrierFollower, ReceiverDrift, Track
from .evidence import Evidence, StateEstimator

VERSION = 1
MAX_STATE_BYTES = 64 << 20
_SAVE_SECONDS = 30.0
_MATCH_MISS_RATE, _OTHER_TRAITS = 0.001, 9
log = logging.getLogger("rfprint")


class _Kept(msgspec.Struct):
    enrolled: list[float]  # The captures' times. A device enrolled anew starts afresh.
    tracks: dict[int, Track]  # By channel, since each may have been enrolled on another day.
    evidence: Evidence


class _StateFile(msgspec.Struct):
    version: int
    devices: dict[str, _Kept]


class DeviceTracker:
    def __init__(self, device: Device, kept: _Kept, false_reject: float) -> None:
        self.device, self.kept = device, kept
        self.carriers = {
            channel: CarrierFollower(kept.tracks.setdefault(channel, Track(kept.enrolled[-1])))
            for channel in device.channels
        }
        self._last_channel = next(iter(device.channels))
        self.verdicts: Counter[str] = Counter()
        self._weigher = StateEstimator(kept.evidence, false_reject)
        self._missing_channels: set[str] = set()
        self._match_limit = chi_square_limit(_MATCH_MISS_RATE, _OTHER_TRAITS)

    def expected_carrier(self, now: float, channel: int) -> tuple[float, float]:
        """Its shift since enrolment, and the doubt about that."""
        follower = self.carriers.get(channel)
        return (follower.track.shift, follower.doubt(now)) if follower else (0.0, 0.0)

    def observe(self, now: float, channel: int, judgement: PacketVerdict) -> str | None:
        """Returns the kind of alert that this packet raises, if any."""
        verdict, reason, score, threshold, comparison = judgement
        self.verdicts[verdict] += 1
        weigher, before = self._weigher, self.kept.evidence.state
        if verdict == "inconclusive" or score is None or threshold is None:
            return self._inconclusive(reason)
        if verdict == "accept":
            weigher.accepted()
        else:
            weigher.rejected(score > threshold + abs(threshold), reason)
        if comparison is not None and comparison.moved.others < self._match_limit:
            _, error, variance = comparison.still
            self._last_channel = channel
            self.carriers[channel].observe(now, error, variance, verdict == "accept")
            weigher.carrier(channel, error, variance)
        return "spoofing" if self.kept.evidence.state == "spoofed" != before else None

    def _inconclusive(self, reason: str) -> str | None:
        if reason in self._missing_channels:
            return None
        self._weigher.inconclusive(reason)
        if not self._weigher.only_inconclusive:
            return None
        if reason.endswith(NEVER_ENROLLED):  # Or a cycling radio would say so at every visit.
            self._missing_channels.add(reason)
        return "unverifiable"

    def record(self) -> Record:
        return {
            "device": self.device.name,
            "address": self.device.address,
            "state": self.kept.evidence.state,
            "reason": self.kept.evidence.reason,
            "accepted": self.verdicts["accept"],
            "rejected": self.verdicts["reject"],
            "inconclusive": self.verdicts["inconclusive"],
            "drift_hz": round(self.kept.tracks[self._last_channel].shift),
        }


class DeviceTrackers:
    """One watch for each enrolled device that has been heard, so strangers cost no memory."""

    def __init__(self, path: Path | None = None, false_reject: float | None = None) -> None:
        self._path, self._false_reject = path, false_reject
        self._kept = _read_state(path) if path and path.exists() else {}
        self.by_name: dict[str, DeviceTracker] = {}
        self._receiver = ReceiverDrift()
        self._saved = 0.0

    def of(self, device: Device) -> DeviceTracker:
        watch = self.by_name.get(device.name)
        if watch is None or watch.device is not device:
            enrolled = [origin.unix_time for origin in device.origins]
            kept = self._kept.get(device.name)
            if kept is None or kept.enrolled != enrolled:
                kept = self._kept[device.name] = _Kept(enrolled, {}, Evidence())
            false_reject = self._false_reject or device.false_reject
            watch = self.by_name[device.name] = DeviceTracker(device, kept, false_reject)
        return watch

    def tick(self, now: float) -> None:
        if self._receiver.due(now):
            self._receiver.share(
                now, [list(watch.carriers.values()) for watch in self.by_name.values()]
            )
        if abs(now - self._saved) >= _SAVE_SECONDS:
            self._saved = now
            self.save()

    def save(self) -> None:
        """A disk that fails must not stop the verdicts."""
        if self._path is None or not self.by_name:
            return
        try:
            content = msgspec.json.encode(_StateFile(VERSION, self._kept))
            write_atomically(self._path, content, replace=True)
        except OSError as error:
            log.warning("device states were not saved: %s", error)


def _read_state(path: Path) -> dict[str, _Kept]:
    require(path.stat().st_size <= MAX_STATE_BYTES, f"{path} is too large to be a state file")
    try:
        state = msgspec.json.decode(path.read_bytes(), type=_StateFile)
    except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path} is not a whole state file ({error}); move it away") from None
    require(state.version <= VERSION, f"{path} is from a newer release; upgrade gr-rfprint")
    return state.devices
