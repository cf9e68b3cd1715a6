"""The classifier on simulated signals that it has not seen, and on real ones, as Markdown."""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
from gnuradio import rfprint
from gnuradio.rfprint.classifier.engine import ClassifierEngine
from gnuradio.rfprint.classifier.examples import examples_in, stack_rows
from gnuradio.rfprint.classifier.labels import predict
from gnuradio.rfprint.classifier.training.simulated_examples import noise_examples
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.simulation.ism.bands import (
    JAMMER_KINDS,
    KINDS,
    STANDARD_KINDS,
    burst_train,
    draw_emission,
    render,
)
from gnuradio.rfprint.simulation.ism.front_ends import RECEIVERS, FrontEnd

RATE = 4e6


def table(titles, rows):
    print("\n|", " | ".join(titles), "|\n" + "|---" * len(titles) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def classify(model, samples, rate):
    engine = ClassifierEngine(model)
    engine.begin(Stretch(rate))
    events = engine.feed(samples) + engine.finish()
    return [event.record for event in events if event.port == "segments"]


def generators(seed, purpose, count):
    """Training seeds its scenes with two numbers, so these never repeat one."""
    return enumerate(np.random.default_rng([seed, index, purpose]) for index in range(count))


def bursts(model, seed, scenes, snr_db):
    """Each burst has a radio and a room of its own. Every other receiver has an AGC."""
    examples = []
    for index, rng in generators(seed, 10, scenes):
        front_end = FrontEnd.draw(rng, "pluto", RATE, agc=index % 2)
        scene = burst_train(rng, rng.permutation(STANDARD_KINDS).tolist(), front_end, snr_db)
        examples += examples_in(scene.samples, RATE, scene.annotations, "", model.features)
        examples += noise_examples(rng, front_end, "", model.features)[:1]
    answers = predict(model, examples)
    right = np.array([label == e.label for e, (label, _) in zip(examples, answers, strict=True)])
    rows, counts = stack_rows(examples)
    by_window = np.array(model.labels)[model.window_probabilities(rows).argmax(axis=1)]
    windows_wrong = by_window != np.repeat([e.label for e in examples], counts)
    return right, np.array([confidence for _, confidence in answers]), windows_wrong


def by_snr(model, seed, scenes):
    outcomes = []

    def row(name, snr_db, count):
        right, confidence, windows_wrong = bursts(model, seed, count, snr_db)
        outcomes.append((right, confidence))
        return name, len(right), f"{1 - right.mean():.2%}", f"{windows_wrong.mean():.2%}"

    steps = (row(f"{snr} dB", (snr, snr), scenes // 10) for snr in (30, 20, 15, 10, 5, 0))
    table(
        ["SNR", "Bursts", "Wrong bursts", "Wrong windows"],
        [row("10 to 35 dB", (10, 35), scenes), *steps],
    )
    right, confidence = (np.concatenate(values) for values in zip(*outcomes[:-1], strict=True))
    groups = {
        f"{low} to {high}": (confidence > low) & (confidence <= high)
        for low, high in [(0.5, 0.8), (0.8, 0.95), (0.95, 0.99), (0.99, 1)]
    }
    table(
        ["Confidence (5 dB and up)", "Bursts", "Mean confidence", "Right"],
        [
            (name, among.sum(), f"{confidence[among].mean():.1%}", f"{right[among].mean():.1%}")
            for name, among in groups.items()
            if among.any()
        ],
    )


def jammers(model, seed, count):
    """Each takes the label that holds most of its energy. Every fourth outlasts any packet."""
    for kind in JAMMER_KINDS:
        answers = Counter()
        for index, rng in generators(seed, 11, count):
            rate = rng.choice([4e6, 10e6, 20e6])
            jammer = draw_emission(
                rng, kind, rate, 1e-3, rng.uniform(10, 35), 0 if index % 4 else 0.02
            )
            scene = render(
                rng,
                [jammer],
                jammer.waveform.duration + 2e-3,
                FrontEnd.draw(rng, RECEIVERS[index % 3], rate),
            )
            energy = Counter(noise=0)
            for record in classify(model, scene.samples, rate):
                energy[record["label"]] += record["duration"] * 10 ** (record["power_db"] / 10)
            answers[energy.most_common(1)[0][0]] += 1
        yield kind, count, f"{answers[KINDS[kind].label] / count:.1%}", answers["noise"]


def idle(model, seed, count):
    wrong = 0
    for index, rng in generators(seed, 12, count):
        rate = rng.choice([2e6, 4e6, 5e6, 10e6, 20e6])
        samples = render(rng, [], 0.05, FrontEnd.draw(rng, RECEIVERS[index % 2], rate)).samples
        wrong += sum(record["duration"] for record in classify(model, samples, rate))
    share = wrong / (0.05 * count)
    print(f"\nNoise alone, {count} receivers for 50 ms each: {share:.3%} of the time mislabelled")


def recorded(model, paths):
    """An annotation takes the label of the segment that overlaps it most."""

    def answers(recording, scale):
        records = classify(model, recording.read() * np.float32(scale), recording.rate)
        starts, counts = (
            np.array([r[key] for r in records]) for key in ("start_sample", "sample_count")
        )
        for note in recording.annotations:
            overlaps = np.minimum(starts + counts, note.start + note.length) - np.maximum(
                starts, note.start
            )
            yield (
                note.label,
                records[overlaps.argmax()]["label"] if (overlaps > 0).any() else "noise",
            )

    pairs, shares, same = Counter(), [], True
    for recording in map(rfprint.open_recording, paths):
        if found := list(answers(recording, 1)):
            pairs.update(found)
            shares.append(np.mean([truth == label for truth, label in found]))
            same &= all(list(answers(recording, scale)) == found for scale in (1e-4, 1e3))
    truths = sorted({truth for truth, _ in pairs})
    table(
        ["Truth \\ answer", *model.labels],
        [(truth, *(pairs[truth, label] for label in model.labels)) for truth in truths],
    )
    print(f"\n{np.mean(shares):.1%} right, averaged over {len(shares)} file(s)")
    print(f"The same labels when scaled by 1e-4 and 1e3: {same}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "recordings", nargs="*", type=Path, help="labelled SigMF, instead of simulation"
    )
    parser.add_argument("--model", type=Path)
    parser.add_argument("--scenes", type=int, default=3000)
    parser.add_argument("--seed", type=int, default=9000)
    options = parser.parse_args()
    model = rfprint.load_classifier(options.model)
    if options.recordings:
        return recorded(model, options.recordings)
    by_snr(model, options.seed, options.scenes)
    table(
        ["Jammer", "Tried", "Called unknown", "Called noise"],
        jammers(model, options.seed, options.scenes // 20),
    )
    idle(model, options.seed, options.scenes // 10)


if __name__ == "__main__":
    main()
