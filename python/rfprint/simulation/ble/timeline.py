"""When each radio of a scene sends."""

from collections.abc import Iterator
from itertools import count, islice, takewhile
from typing import NamedTuple

from ...core.streams import Samples
from .scene import DAY_SECONDS, LATER_SECONDS, BleScene, Transmitter, draw_interval

ENROLLED_AT = 1_767_614_400.0  # Noon on 5 January 2026. Any date would do.
ATTACK_SECONDS = 2.0
DAYS = 30
_AT_ONCE_SECONDS = 10
_RANDOM_DELAY = 0.01
_LOST = 0.2
_PACKETS_A_VISIT = 20  # The 30 days are heard in short visits.
_FOLLOWS_BY = (0.002, 0.015)


class Sent(NamedTuple):
    sender: Transmitter
    named: Transmitter  # Whose address it carries.
    samples: Samples
    unix_time: float | None = None

    @property
    def genuine(self) -> bool:
        return self.sender.name.startswith("radio")


def advert_times(scene: BleScene, interval: float, start: float = 0.0) -> Iterator[float]:
    time = start + scene.rng.uniform(0, interval)
    while True:
        yield time
        time += interval + scene.rng.uniform(0, _RANDOM_DELAY)


def enrolment_bursts(
    scene: BleScene, packets: int | None, seconds: float = float("inf")
) -> Iterator[Sent]:
    """Each radio sends until it has reached either limit."""
    turns = [
        (time, device.number)
        for device in scene.enrolled
        for time in _limited(advert_times(scene, device.interval), packets, seconds)
    ]
    for time, number in sorted(turns):
        device = scene.enrolled[number]
        yield Sent(device, device, scene.enrolment(device), ENROLLED_AT + time)


def trial_bursts(
    scene: BleScene, packets: int | None, seconds: float = float("inf")
) -> Iterator[Sent]:
    """Each radio sends until it has reached either limit, with its impostors beside it."""
    condition, turns = scene.condition, []
    for device in scene.enrolled:
        own = _limited(_genuine_times(scene, device), packets, seconds)
        turns += [(time, device, device) for time in own]
        turns += [(time, impostor, device) for time, impostor in _attacks(scene, device, own)]
    slowest = max(device.interval for device in scene.enrolled) + _RANDOM_DELAY
    enrolling = min(seconds, slowest * (packets or float("inf")))
    start = ENROLLED_AT + (LATER_SECONDS if condition.later else enrolling + _AT_ONCE_SECONDS)
    for time, sender, victim in sorted(turns, key=lambda turn: turn[0]):
        if condition.lossy and scene.rng.random() < _LOST:
            continue
        if sender is victim:
            yield Sent(sender, victim, scene.genuine(victim, time), start + time)
        else:
            named = victim if condition.copied else sender
            yield Sent(sender, named, scene.attack(victim, sender, time), start + time)


def _limited(times: Iterator[float], packets: int | None, seconds: float) -> list[float]:
    return list(islice(takewhile(lambda time: time < seconds, times), packets))


def is_attacked(scene: BleScene, device: Transmitter) -> bool:
    return bool(scene.condition.impostor) and not (scene.condition.lossy and device.number % 2)


def _genuine_times(scene: BleScene, device: Transmitter) -> Iterator[float]:
    rng, interval, time = scene.rng, device.interval, 0.0
    if scene.condition.daily:
        for visit in count():
            start = visit * (DAY_SECONDS + 7_000) % (DAYS * DAY_SECONDS)
            yield from islice(advert_times(scene, interval, start), _PACKETS_A_VISIT)
    if scene.condition.lossy and not is_attacked(scene, device):
        while True:
            times = list(islice(advert_times(scene, interval, time), int(rng.integers(15, 60))))
            yield from times
            interval = draw_interval(rng)
            time = times[-1] + interval
    yield from advert_times(scene, interval)


def _attacks(
    scene: BleScene, victim: Transmitter, own: list[float]
) -> Iterator[tuple[float, Transmitter]]:
    impostors = scene.impostors
    if scene.condition.in_turn:
        for turn, time in enumerate(own, victim.number):
            yield time + scene.rng.uniform(*_FOLLOWS_BY), impostors[turn % len(impostors)]
    elif is_attacked(scene, victim) and own:
        impostor = impostors[victim.number]
        interval = impostor.interval if victim.number // 2 % 2 else victim.interval
        times = advert_times(scene, interval, min(ATTACK_SECONDS, own[-1] / 2))
        yield from ((time, impostor) for time in _limited(times, None, own[-1]))
