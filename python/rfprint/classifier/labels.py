"""From samples to labelled segments: the engine of the `signal_classifier` block."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.channels import Channel
from ..core.errors import require
from ..core.streams import Event, Record, Samples, Stretch
from ..io.recordings.recording import Recording
from .examples import Example, annotated_examples, stack_rows
from .finder import FLOORLESS, FinderEngine, Findings, Segment
from .model import NOISE, UNKNOWN, Classifier
from .statistics import WINDOW

LEAST_CONFIDENCE = 0.5
SHORTEST_CW = 250e-6  # A briefer tone is a pulse, or a glimpse of a sweep.
_WIDEST_CW = 0.6e6  # As the spectrogram's window widens a tone. A slow sweep is wider.
_CONFIDENCE_WITHOUT_FLOOR = 0.9
_LONGEST_NOISE = 0.05


def _could_be_cw(segment: Segment, duration: float) -> bool:
    return duration >= SHORTEST_CW and (segment.core < _WIDEST_CW or segment.kind == FLOORLESS)


def choose_labels(
    model: Classifier,
    probabilities: NDArray[np.float32],
    counts: ArrayLike,
    could_be_cw: list[bool],
    above_floor: list[bool],
) -> list[tuple[str, float]]:
    """A label and its confidence for each segment, from its `counts[i]` windows."""
    choices = []
    votes = model.vote(probabilities, counts).tolist()
    for vote, tone_like, heard in zip(votes, could_be_cw, above_floor, strict=True):
        beliefs = dict(zip(model.labels, vote, strict=True))
        if heard:  # Whatever stands above the floor is a transmission, however like noise it is.
            beliefs[UNKNOWN] += beliefs.pop(NOISE, 0)
        if not tone_like:
            beliefs[UNKNOWN] += beliefs.pop("cw", 0)
        label = max(beliefs, key=beliefs.__getitem__)
        confidence = beliefs[label]
        if not heard and (
            confidence < _CONFIDENCE_WITHOUT_FLOOR or NOISE not in beliefs or label == UNKNOWN
        ):
            label, confidence = NOISE, beliefs.get(NOISE, 1.0)
        elif confidence < LEAST_CONFIDENCE:
            label, confidence = UNKNOWN, beliefs[UNKNOWN]
        choices.append((label, round(confidence, 4)))
    return choices


def predict(model: Classifier, examples: Sequence[Example]) -> list[tuple[str, float]]:
    """The label and confidence that live use would give each example."""
    if not examples:
        return []
    rows, counts = stack_rows(examples)
    return choose_labels(
        model,
        model.window_probabilities(rows),
        counts,
        [_could_be_cw(example.segment, example.duration) for example in examples],
        [example.segment.kind != FLOORLESS for example in examples],
    )


def join_windows(
    model: Classifier, probabilities: NDArray[np.float32], burst: Record | None, first: int
) -> Iterator[Record]:
    """One segment for a burst's windows; for untagged ones, a segment for each run of a label.

    `first` counts the windows that came before these.
    """
    probabilities = np.nan_to_num(probabilities).clip(0, 1)
    if burst is None:
        best = probabilities.argmax(axis=1)
        runs = np.diff(np.r_[0, np.flatnonzero(np.diff(best)) + 1, len(best)])
        for start, count, vote in zip(
            first + runs.cumsum() - runs, runs, model.vote(probabilities, runs), strict=True
        ):
            place = {"start_sample": int(start) * WINDOW, "sample_count": int(count) * WINDOW}
            yield place | {
                "windows": int(count),
                "label": model.labels[vote.argmax()],
                "confidence": round(float(vote.max()), 4),
            }
        return
    duration = burst.get("duration")
    long_enough = not isinstance(duration, float) or duration >= SHORTEST_CW
    ((label, confidence),) = choose_labels(
        model, probabilities, [len(probabilities)], [long_enough], [True]
    )
    yield burst | {"windows": len(probabilities), "label": label, "confidence": confidence}


def label_annotations(model: Classifier, recording: Recording) -> Iterator[Record]:
    """A record for each annotation, which keeps its own place and gains our label."""
    require(recording.annotations, f"{recording.path} has no annotations")
    for example in annotated_examples(recording, model.features):
        ((label, confidence),) = predict(model, [example])
        note = example.annotation
        stretch = recording.stretch_at(note.start)
        record = example.segment._replace(
            start=note.start - stretch.start, length=note.length
        ).record(stretch)
        yield {**record, "label": label, "confidence": confidence, "annotation": note.label}


class ClassifierEngine(FinderEngine):
    """Events leave by "segments", in the order of their starts.

    With `noise`, the times at which nothing is on the air are reported too.
    """

    def __init__(
        self, model: Classifier, channel: Channel | None = None, noise: bool = False
    ) -> None:
        super().__init__(model.features)
        self.model, self.channel, self.noise = model, channel, noise

    def begin(self, stretch: Stretch) -> None:
        if self.channel and stretch.frequency is None:
            self.channel.require_within(stretch.rate, None)
        super().begin(stretch)
        self._covered = stretch.start

    def feed(self, samples: Samples) -> list[Event]:
        return self._fill_gaps(super().feed(samples), last=False)

    def finish(self) -> list[Event]:
        return self._fill_gaps(super().finish(), last=True)

    def events_of(self, findings: Findings) -> Iterator[Event]:
        segments = findings.segments
        choices = choose_labels(
            self.model,
            self.model.window_probabilities(findings.describe(self.model.features)),
            findings.counts,
            [_could_be_cw(segment, segment.length / self._stretch.rate) for segment in segments],
            [segment.kind != FLOORLESS for segment in segments],
        )
        for segment, (label, confidence) in zip(segments, choices, strict=True):
            record = segment.record(self._stretch)
            if label != NOISE and (not self.channel or self.channel.holds(record)):
                record["label"], record["confidence"] = label, confidence
                yield Event("segments", record)

    def _fill_gaps(self, events: list[Event], last: bool) -> list[Event]:
        filled = []
        for event in events:
            start = event.record["start_sample"]
            filled += [*self._noise_until(start, whole=True), event]
            self._covered = max(self._covered, start + event.record["sample_count"])
        filled += self._noise_until(self.settled, whole=last)
        if self.noise:
            self.settled = min(self.settled, self._covered)
        return filled

    def _noise_until(self, end: int, whole: bool) -> Iterator[Event]:
        longest = int(_LONGEST_NOISE * self._stretch.rate)
        while end - self._covered >= (1 if whole else longest):
            start, self._covered = self._covered, min(end, self._covered + longest)
            if self.noise:
                yield Event("segments", self._noise_record(start, self._covered - start))

    def _noise_record(self, start: int, length: int) -> Record:
        stretch = self._stretch
        record = stretch.locate(start)
        record.update(sample_count=length, duration=round(length / stretch.rate, 9), offset_hz=0.0)
        if stretch.frequency is not None:
            record["frequency_hz"] = stretch.frequency
        return {**record, "bandwidth_hz": stretch.rate, "label": NOISE, "confidence": 1.0}
