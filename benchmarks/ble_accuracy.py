"""Every simulated BLE condition against every method, as Markdown."""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
from gnuradio.rfprint import receive_ble
from gnuradio.rfprint.evaluation.metrics import equal_error_rate, interval
from gnuradio.rfprint.fingerprint.enrolment.collection import Collection
from gnuradio.rfprint.fingerprint.enrolment.learning import Enrolment
from gnuradio.rfprint.fingerprint.settings import EnrollSettings
from gnuradio.rfprint.fingerprint.verdicts import verify_packet
from gnuradio.rfprint.simulation.ble.conditions import CONDITIONS, BleScene

GENUINE, PER_IMPOSTOR = 100, 8
METHODS = ["carrier only", "spectral", "residual only", "hardware", "fused"]


def heard(scene, burst):
    found = receive_ble(burst, scene.receiver.rate, scene.receiver.frequency)
    return found[0] if found else None


def enrol(scene, packets, spectral):
    collection = Collection(keep_samples=spectral)
    for device in scene.enrolled:
        for _ in range(packets):
            if packet := heard(scene, scene.enrolment(device)):
                collection.add(packet)
    enrolments = {
        method: Enrolment(collection, EnrollSettings(method))
        for method in ["fused", *["spectral"] * spectral]
    }
    return [
        {
            method: one.learn(collection.senders[device.address])
            for method, one in enrolments.items()
        }
        for device in scene.enrolled
    ]


def scorers(models):
    """For each method, a function from a packet to its score and whether it is accepted."""

    def by(device):
        return lambda packet: ((j := verify_packet(device, packet)).score, j.verdict == "accept")

    fused = models["fused"]
    ((number, channel),) = fused.channels.items()
    hardware = replace(fused, method="hardware", channels={number: replace(channel, residuals=[])})
    return {
        "carrier only": lambda p: (abs(p.fit.traits[0] - channel.traits.mean[0]), np.nan),
        "residual only": lambda p: (channel.residuals[0].deviations(p.fit), np.nan),
        "hardware": by(hardware),
        **{method: by(device) for method, device in models.items()},
    }


def measure(scene, enrolled, figures):
    for device, models in zip(scene.enrolled, enrolled, strict=True):
        genuine = [heard(scene, scene.genuine(device)) for _ in range(GENUINE)]
        forged = [
            heard(scene, scene.attack(device, impostor))
            for impostor in scene.impostors
            for _ in range(PER_IMPOSTOR)
        ]
        for method, score in scorers(models).items():
            # A packet that was not decoded is not accepted.
            own, foreign = (
                np.array([score(packet) if packet else (1e30, False) for packet in group], float)
                for group in (genuine, forged)
            )
            right, wrong = own[:, 1].sum(), foreign[:, 1].sum()
            fours = (scores[:, 0].reshape(-1, 4).mean(axis=1) for scores in (own, foreign))
            figures[method].append(
                (
                    equal_error_rate(own[:, 0], foreign[:, 0]),
                    equal_error_rate(*fours),
                    1 - right / len(own),
                    wrong / len(foreign),
                    2 * right / (right + len(own) + wrong),
                )
            )


def run(conditions, radios, seed, spectral):
    enrolled = {}
    for name in conditions:
        figures, condition = defaultdict(list), CONDITIONS[name]
        for repeat in range(5 if name == "batch" else 1):
            scene, packets = BleScene(name, radios, seed + repeat), 500 if name == "bench" else 100
            # Conditions that differ only after enrolment draw the same radios, and share models.
            key = (condition.spread, condition.short, packets, repeat)
            if key not in enrolled:
                enrolled[key] = enrol(scene, packets, spectral and not repeat)
            scene.rng = np.random.default_rng([seed, repeat, *name.encode()])
            measure(scene, enrolled[key], figures)
        yield name, {method: np.array(values) for method, values in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conditions", nargs="*", default=list(CONDITIONS))
    parser.add_argument("--radios", type=int, default=40)
    parser.add_argument("--seed", type=int, default=9000)
    parser.add_argument("--no-spectral", dest="spectral", action="store_false")
    options = parser.parse_args()
    titles = [
        "Condition",
        *METHODS,
        "fused, 4 packets",
        "genuine unaccepted",
        "impostors accepted",
        "F1",
    ]
    print("|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for name, figures in run(options.conditions, options.radios, options.seed, options.spectral):
        cells = [name]
        for method in METHODS:
            rates = 100 * figures[method][:, 0] if method in figures else [np.nan]
            cells.append("{:.2f} ({:.2f}-{:.2f})".format(np.mean(rates), *interval(rates)))
        _, four, unaccepted, accepted, f1 = figures["fused"].mean(axis=0)
        cells += [
            f"{100 * four:.2f}",
            f"{100 * unaccepted:.2f}",
            f"{100 * accepted:.2f}",
            f"{f1:.4f}",
        ]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
