"""A survey of the simulated office against the truth, at several rates, in unseen receivers."""

import time

import numpy as np
from gnuradio.rfprint.classifier.model import load_classifier
from gnuradio.rfprint.classifier.survey.engine import SurveyEngine
from gnuradio.rfprint.core.channels import Channel, channels_in, tunings_for
from gnuradio.rfprint.simulation.ism.office import OCCUPANTS, Office

RATES, SEEDS, DWELL = (4e6, 10e6, 20e6), range(21, 26), 0.1
# ZigBee channels that one WiFi network covers, and no other occupant.
UNDER_WIFI = {11: 1, 13: 1, 14: 1, 16: 6, 17: 6, 18: 6, 19: 6, 23: 11}
CLEAR = ("zigbee:15", "zigbee:25", "zigbee:26")


def survey(model, rate, seed):
    office, engine, spent = Office(rate, seed), SurveyEngine(model), 0.0
    tunings = tunings_for(channels_in("zigbee") + channels_in("ble"), rate)
    for stretch, samples in office.visits(tunings, DWELL):
        began = time.process_time()
        engine.begin(stretch)
        engine.feed(samples)
        engine.finish()
        spent += time.process_time() - began
    rows, errors, named = {row["channel"]: row for row in engine.rows()}, [], []
    for number, network in UNDER_WIFI.items():
        channel, wifi = Channel.named(f"zigbee:{number}"), Channel.named(f"wifi:{network}")
        occupant = next(one for one in OCCUPANTS if one.frequency == wifi.frequency)
        heard_at = [at for at in tunings if abs(at - channel.frequency) <= 0.4 * rate]
        truth = np.mean([office.sent[occupant, at] for at in heard_at]) / DWELL
        errors.append(100 * abs(rows[channel.name]["busy"] - truth))
        named.append(next(iter(rows[channel.name]["sources"]), None) == wifi.name)
    errors.append(100 * rows["zigbee:15"]["classes"].get("wifi_ofdm", 0))  # Between 1 and 6.
    choice = next(name for name, row in rows.items() if row["recommended"])
    found = {name for row in rows.values() for name in row["sources"] if name.startswith("wifi:")}
    return choice, errors, named, found - {"wifi:1", "wifi:6", "wifi:11"}, spent / engine.seconds


if __name__ == "__main__":
    model = load_classifier()
    for rate in RATES:
        runs = [survey(model, rate, seed) for seed in SEEDS]
        choices, errors, named, invented, costs = zip(*runs, strict=True)
        print(
            f"{rate / 1e6:g} MS/s: clear in {sum(choice in CLEAR for choice in choices)} of "
            f"{len(SEEDS)} {choices}; busy within {np.mean(errors):.1f} points, at worst "
            f"{np.max(errors):.1f}; named {np.sum(named)} of {np.size(named)}; networks invented "
            f"{[sorted(names) for names in invented]}; {np.median(costs):.2f} CPU s a second"
        )
