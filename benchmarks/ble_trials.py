"""Runs a simulated scene through enrolment and the authenticator, at default settings."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from gnuradio.rfprint import Authenticator, InputError
from gnuradio.rfprint.core.streams import Stretch
from gnuradio.rfprint.fingerprint.devices.lookup import Devices
from gnuradio.rfprint.fingerprint.enrolment.collection import Collection
from gnuradio.rfprint.fingerprint.enrolment.learning import Enrolment
from gnuradio.rfprint.fingerprint.settings import EnrollSettings
from gnuradio.rfprint.simulation.ble.radios import SimulatedReceiver
from gnuradio.rfprint.simulation.ble.timeline import enrolment_bursts

RECEIVER = SimulatedReceiver(8e6, 38, 2e6)
ENROLMENT_SECONDS = 6


def play(engine, scene, sent):
    engine.begin(Stretch(scene.receiver.rate, scene.receiver.frequency, unix_time=sent.unix_time))
    return engine.feed(sent.samples) + engine.finish()


def collect(scene, seconds=ENROLMENT_SECONDS, keep_samples=False):
    collection = Collection(keep_samples=keep_samples)
    for sent in enrolment_bursts(scene, None, seconds):
        play(collection, scene, sent)
    return collection


def enrol(collection, method=None):
    """A device that enrolment refuses is left out, so its packets count against the method."""
    enrolment, devices = Enrolment(collection, EnrollSettings(method)), []
    for sender in enrolment.ready():
        try:
            devices.append(enrolment.learn(sender))
        except InputError as error:
            print(f"not enrolled: {error}")
    return Devices(devices)


@dataclass
class Outcome:
    """Shares are of all the packets that were sent, decoded or not."""

    genuine: Counter = field(default_factory=Counter)
    forged: Counter = field(default_factory=Counter)
    scores: dict = field(default_factory=lambda: defaultdict(list))
    attacked: int = 0
    forged_until_alert: list = field(default_factory=list)
    other_alerts: Counter = field(default_factory=Counter)

    def share(self, whose, verdict):
        counts = getattr(self, whose)
        return counts[verdict] / counts.total() if counts else float("nan")

    def judge(self, scene, devices, bursts):
        engine, forged, caught = Authenticator(devices), Counter(), set()
        for sent in bursts:
            address, verdict = sent.named.address, "lost"
            forged[address] += not sent.genuine
            for port, record, *_ in play(engine, scene, sent):
                if port == "verdicts":
                    verdict = record["verdict"]
                    self.scores[address, sent.genuine].append(record["score"])
                elif port == "alerts" and record["alert"] == "spoofing" and forged[address]:
                    self.forged_until_alert += [forged[address]] * (address not in caught)
                    caught.add(address)
                elif port == "alerts":
                    self.other_alerts[record["alert"]] += 1
            (self.genuine if sent.genuine else self.forged)[verdict] += 1
        self.attacked += len(+forged)
