"""The `daily` condition, on fitted traits: a packet a second from each radio, for a month."""

import argparse
from itertools import count

import numpy as np
from ble_accuracy import enrol, heard
from gnuradio.rfprint.fingerprint.reasons import Reason
from gnuradio.rfprint.fingerprint.tracking.trackers import DeviceTrackers
from gnuradio.rfprint.fingerprint.traits.model import (
    Comparison,
    SplitChiSquare,
    split_chi_squares,
    threshold,
)
from gnuradio.rfprint.fingerprint.verdicts import PacketVerdict
from gnuradio.rfprint.simulation.ble.conditions import BleScene

CHANNEL, HZ_PER_PPM, DAY, POOL = "38", 2426, 86_400, 2000


def comparisons(scene, device, bursts):
    """Each real fit's comparison with the device, ready to be drawn from at random."""
    fits = [heard(scene, burst).fit for burst in bursts]
    model = device.channels[CHANNEL].traits
    errors = np.array([fit.traits for fit in fits]) - model.mean
    return split_chi_squares(
        errors, np.array([fit.covariance for fit in fits]), model.covariances
    ).tolist()


def send(watch, now, packet, drift, limit):
    (a, b, c), (d, e, f) = packet
    comparison = Comparison(SplitChiSquare(a, b + drift, c), SplitChiSquare(d, e + drift, f))
    score = comparison.score(*watch.expected_carrier(now, CHANNEL))
    verdict = "accept" if score <= limit else "reject"
    return watch.observe(
        now, CHANNEL, PacketVerdict(verdict, Reason("traits", ""), score, limit, comparison)
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--radios", type=int, default=15)
    parser.add_argument("--seed", type=int, default=9100)
    options = parser.parse_args()
    scene, rng = (
        BleScene("clone", options.radios, options.seed),
        np.random.default_rng(options.seed),
    )
    devices = [models["fused"] for models in enrol(scene, 100, spectral=False)]
    pools = [
        comparisons(scene, device, (scene.genuine(radio) for _ in range(POOL)))
        for radio, device in zip(scene.enrolled, devices, strict=True)
    ]
    watches, limit = DeviceTrackers(), threshold(0.01)
    watched = [watches.of(device) for device in devices]
    phases = rng.uniform(0, 2 * np.pi, options.radios + 1)

    def drift(seconds):
        """Each carrier less the receiver's, since enrolment."""
        swing = np.sin(2 * np.pi * seconds[:, None] / DAY + phases) - np.sin(phases)
        return HZ_PER_PPM * (3 * swing[:, 1:] - 2 * swing[:, :1])

    false_alerts = doubted = 0
    for day in range(options.days):
        seconds = np.arange(day * DAY, (day + 1) * DAY)
        chosen = rng.integers(POOL, size=(DAY, options.radios)).tolist()
        for now, drifts, picks in zip(
            seconds.tolist(), drift(seconds).tolist(), chosen, strict=True
        ):
            for watch, pool, shift, pick in zip(watched, pools, drifts, picks, strict=True):
                false_alerts += send(watch, now, pool[pick], shift, limit) is not None
                doubted += watch.kept.evidence.state == "suspect"
            watches.tick(now)
    total = options.days * DAY * options.radios
    rejected = sum(watch.verdicts["reject"] for watch in watched)
    print(f"{total:,} packets: {false_alerts} alerts, {rejected} rejected, {doubted} while suspect")

    needed, now = [], options.days * DAY
    shifts = drift(np.array([now]))[0].tolist()
    for radio, device, watch, pool, shift in zip(
        scene.enrolled, devices, watched, pools, shifts, strict=True
    ):
        for impostor in scene.impostors:
            forged = comparisons(scene, device, (scene.attack(radio, impostor) for _ in range(30)))
            for sent in count(1):
                if sent > len(forged) or send(watch, now, forged[sent - 1], shift, limit):
                    break
                send(watch, now, pool[sent], shift, limit)
            needed.append(sent)
            for packet in pool[:300]:  # The episode ends.
                send(watch, now, packet, shift, limit)
    print(f"{len(needed)} interleaved clones: alerts after {min(needed)} to {max(needed)}")


if __name__ == "__main__":
    main()
