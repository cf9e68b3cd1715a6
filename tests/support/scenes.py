"""Simulated bands for the classifier's tests."""

import json
from dataclasses import replace
from functools import partial

import numpy as np
from gnuradio import rfprint
from gnuradio.rfprint.classifier.engine import ClassifierEngine
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.simulation.ism.bands import KINDS, Emission, render
from gnuradio.rfprint.simulation.ism.bluetooth import le_packet
from gnuradio.rfprint.simulation.ism.front_ends import FrontEnd


def band(rate, milliseconds, *signals, receiver="hackrf", agc=False, agc_release=0, seed=1):
    """Each signal is (kind, start in us, length in us, offset in MHz, SNR in dB)."""
    rng = np.random.default_rng(seed)
    emissions = []
    for kind, start, length, offset, snr_db in signals:
        make = (lambda r, d: le_packet(r, d, "1M")) if kind == "ble" else KINDS[kind].make
        emissions.append(
            Emission(kind, make(rng, length * 1e-6), start * 1e-6, offset * 1e6, snr_db)
        )
    return render(
        rng,
        emissions,
        milliseconds * 1e-3,
        replace(FrontEnd.draw(rng, receiver, rate, agc), agc_release=agc_release),
    ).samples


def _records(port, samples, rate, pieces=1, model=None, **options):
    engine = ClassifierEngine(rfprint.load_classifier(model), **options)
    engine.begin(Stretch(rate))
    parts = np.array_split(np.asarray(samples, np.complex64), pieces)
    events = [event for part in parts for event in engine.feed(part)] + engine.finish()
    return [event.record for event in events if event.port == port]


classify, alerts = partial(_records, "segments"), partial(_records, "alerts")


def airtime(records):
    total = reached = 0
    for record in records:
        end = record["time"] + record["duration"]
        total, reached = total + max(0, end - max(reached, record["time"])), max(reached, end)
    return total


def labels(records):
    return [record["label"] for record in records]


def write_visits(path, visits):
    """SigMF with a capture for each (stretch, samples)."""
    captures, position = [], 0
    with path.with_suffix(".sigmf-data").open("wb") as data:
        for stretch, samples in visits:
            captures.append({"core:sample_start": position, "core:frequency": stretch.frequency})
            position += data.write(samples.tobytes()) // samples.itemsize
    overall = {"core:datatype": "cf32_le", "core:sample_rate": stretch.rate}
    meta = {"global": overall | {"core:version": "1.2.0"}, "captures": captures, "annotations": []}
    path.with_suffix(".sigmf-meta").write_text(json.dumps(meta))
    return path.with_suffix(".sigmf-meta")
