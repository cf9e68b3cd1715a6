"""Keeps each device's state and drift from packet to packet, and across restarts."""

import logging
from collections import Counter
from pathlib import Path

from ...core.streams import Record
from ..devices.device import Device
from ..reasons import Reason
from ..traits.model import chi_square_limit
from ..verdicts import PacketVerdict
from .drift import CarrierFollower, ReceiverDrift, Track
from .evidence import Evidence, StateEstimator
from .state_file import KeptState, read_states, write_states

_SAVE_SECONDS = 30.0
_MATCH_MISS_RATE, _OTHER_TRAITS = 0.001, 9
log = logging.getLogger("rfprint")


class DeviceTracker:
    def __init__(self, device: Device, kept: KeptState, false_reject: float) -> None:
        self.device, self.kept = device, kept
        self.carriers = {
            channel: CarrierFollower(kept.tracks.setdefault(channel, Track(kept.enrolled[-1])))
            for channel in device.channels
        }
        self._last_channel = next(iter(device.channels))
        self.verdicts: Counter[str] = Counter()
        self._estimator = StateEstimator(kept.evidence, false_reject)
        self._missing_channels: set[Reason] = set()
        self._match_limit = chi_square_limit(_MATCH_MISS_RATE, _OTHER_TRAITS)

    def expected_carrier(self, now: float, channel: str) -> tuple[float, float]:
        """Its shift since enrolment, and the doubt about that."""
        follower = self.carriers.get(channel)
        return (follower.track.shift, follower.doubt(now)) if follower else (0.0, 0.0)

    def observe(self, now: float, channel: str, result: PacketVerdict) -> str | None:
        """Returns the kind of alert that this packet raises, if any."""
        verdict, reason, score, threshold, comparison = result
        self.verdicts[verdict] += 1
        estimator, before = self._estimator, self.kept.evidence.state
        if verdict == "inconclusive" or score is None or threshold is None:
            return self._inconclusive(reason)
        if verdict == "accept":
            estimator.accepted()
        else:
            estimator.rejected(score > threshold + abs(threshold), reason.words)
        if comparison is not None and comparison.moved.others < self._match_limit:
            _, error, variance = comparison.still
            self._last_channel = channel
            self.carriers[channel].observe(now, error, variance, verdict == "accept")
            estimator.carrier(channel, error, variance)
        return "spoofing" if self.kept.evidence.state == "spoofed" != before else None

    def _inconclusive(self, reason: Reason) -> str | None:
        if reason in self._missing_channels:
            return None
        self._estimator.inconclusive(reason.words)
        if not self._estimator.only_inconclusive:
            return None
        if reason.code == "channel":  # Or a cycling radio would say so at every visit.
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
    """One tracker for each enrolled device that has been heard, so strangers cost no memory."""

    def __init__(self, path: Path | None = None, false_reject: float | None = None) -> None:
        self._path, self._false_reject = path, false_reject
        self._kept = read_states(path) if path and path.exists() else {}
        self.by_name: dict[str, DeviceTracker] = {}
        self._receiver = ReceiverDrift()
        self._saved = 0.0

    def of(self, device: Device) -> DeviceTracker:
        tracker = self.by_name.get(device.name)
        if tracker is None or tracker.device is not device:
            enrolled = [origin.unix_time for origin in device.origins]
            kept = self._kept.get(device.name)
            if kept is None or kept.enrolled != enrolled:
                kept = self._kept[device.name] = KeptState(enrolled, {}, Evidence())
            false_reject = self._false_reject or device.false_reject
            tracker = self.by_name[device.name] = DeviceTracker(device, kept, false_reject)
        return tracker

    def tick(self, now: float) -> None:
        if self._receiver.due(now):
            self._receiver.share(
                now, [list(tracker.carriers.values()) for tracker in self.by_name.values()]
            )
        if abs(now - self._saved) >= _SAVE_SECONDS:
            self._saved = now
            self.save()

    def save(self) -> None:
        """A disk that fails must not stop the verdicts."""
        if self._path is None or not self.by_name:
            return
        try:
            write_states(self._path, self._kept)
        except OSError as error:
            log.warning("device states were not saved: %s", error)
