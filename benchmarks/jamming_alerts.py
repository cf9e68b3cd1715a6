"""How many jamming alerts each kind of simulated scene raises. One is right, or none for traffic.

Each scene is a second of a band 30% busy. The jammer sits on channel 38 for the last 0.6 s.
"""

import numpy as np
from gnuradio.rfprint.classifier.engine import ClassifierEngine
from gnuradio.rfprint.classifier.model import load_classifier
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.simulation.ism.bands import JAMMER_KINDS, busy_band
from gnuradio.rfprint.simulation.ism.front_ends import FrontEnd

RATE, SCENES = 4e6, 3


def alerts(model, jammer, seed):
    rng = np.random.default_rng(seed)
    scene = busy_band(rng, FrontEnd.draw(rng, "pluto", RATE), 1.0, jammer=jammer)
    engine = ClassifierEngine(model)
    engine.begin(Stretch(RATE, 2426e6 - 0.3 * RATE))
    return sum(event.port == "alerts" for event in engine.feed(scene.samples) + engine.finish())


if __name__ == "__main__":
    model = load_classifier(None)
    for jammer in (None, "cw", *JAMMER_KINDS):
        print(jammer or "traffic alone", [alerts(model, jammer, seed) for seed in range(SCENES)])
