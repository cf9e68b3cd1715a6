"""pcapng as tshark reads it, and MQTT through a real mosquitto on loopback."""

import contextlib
import getpass
import json
import queue
import resource
import shutil
import socket
import subprocess
import threading
from urllib.parse import quote

import pytest
from gnuradio import rfprint
from gnuradio.rfprint.io.outputs import mqtt
from live import ODD_NAME, PATIENCE, TUNING, Air, eventually, of_kind, running, save
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def tshark(path, *fields):
    words = [program("tshark"), "-n", "-r", path, "-T", "json", *(f"-e{name}" for name in fields)]
    decoded = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    return [[row["_source"]["layers"].get(name, [None])[0] for name in fields] for row in decoded]


@pytest.fixture(scope="module")
def attack(tmp_path_factory):
    air = Air()
    genuine, forged = air.packets([air.door, air.lamp], 5), air.packets([air.door], 15, forged=True)
    return save(tmp_path_factory.mktemp("attack") / "air.cf32", genuine, forged, air.quiet(0.02))


@pytest.mark.parametrize("command", ["scan", "verify", "monitor"])
def test_tshark_decodes_the_capture(command, attack, air_devices, tmp_path, rfprint_command):
    path = tmp_path / "air.pcapng"
    devices = () if command == "scan" else ("--devices", air_devices)
    words = (command, attack, *TUNING, *devices, "--pcapng", path, "--json")
    records = [record for record in rfprint_command(*words).records if "pdu" in record]
    fields = ("btle.advertising_address", "btle_rf.channel", "btle.crc.incorrect")
    rows = tshark(path, *fields, "frame.time_epoch", "frame.comment")
    assert len(rows) == len(records) == 25
    for (*decoded, time, comment), record in zip(rows, records, strict=True):
        assert decoded == [record["address"], "12", None]
        assert float(time) == pytest.approx(record["time"], abs=2e-9)
        if devices:
            assert comment.startswith(f"verdict={record['verdict']} score=")
            assert comment.endswith(f" device={record['device']}")
    assert not devices or rows[-1][-1].endswith(ODD_NAME)
    before = path.read_bytes()
    assert "already exists" in rfprint_command(*words, status=2).stderr
    assert path.read_bytes() == before


def monitoring(devices, *options):
    words = ("monitor", "-", "--format", "cf32", *TUNING, "--devices", devices, "--no-classify")
    return running(*words, "--json", *options, stdin=subprocess.PIPE, bufsize=0)


def test_a_full_disk_leaves_the_capture_whole_and_the_watch_on(attack, air_devices, tmp_path):
    path = tmp_path / "air.pcapng"
    with monitoring(air_devices, "--pcapng", path, "--heartbeat", 0.1) as run:
        run.until(event="heartbeat")
        resource.prlimit(run.process.pid, resource.RLIMIT_FSIZE, (1501, 1501))
        run.process.stdin.write(attack.read_bytes())
        run.until(alert="spoofing")
        run.process.stdin.close()
        assert "carrying on" in run.end(None)
    lost = run.records[-1]["counts"]["outputs"]["pcapng packets lost"]
    assert 0 < lost == 25 - len(tshark(path, "frame.len")) < 25


class Mosquitto:
    """With TLS and a password. Its sessions outlast a restart, so a subscriber misses nothing."""

    def __init__(self, folder):
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.folder, self.certificate = folder, folder / "broker.pem"
        request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=broker"
        request += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out broker.pem"
        for name, words in {
            "openssl": request,
            "mosquitto_passwd": "-b -c users hall s3cret",
        }.items():
            subprocess.run(
                [program(name), *words.split()], cwd=folder, check=True, capture_output=True
            )
        (folder / "password").write_text("s3cret\n")
        (folder / "broker.conf").write_text(
            f"user {getpass.getuser()}\npersistence true\npassword_file users\n"
            f"listener {self.port} 127.0.0.1\ncertfile broker.pem\nkeyfile key.pem\n"
        )
        self.url = f"mqtts://hall@127.0.0.1:{self.port}"
        self.options = ("--mqtt", self.url, "--mqtt-ca", self.certificate)
        self.options += ("--mqtt-password-file", folder / "password")
        self.messages = queue.Queue()

    def start(self):
        words = [program("mosquitto"), "-c", "broker.conf"]
        self.process = subprocess.Popen(words, cwd=self.folder, stderr=subprocess.DEVNULL)
        eventually(self._listens)

    def _listens(self):
        with socket.socket() as probe:
            return not probe.connect_ex(("127.0.0.1", self.port))

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def subscribe(self):
        client, ready = Client(CallbackAPIVersion.VERSION2, "test", False), threading.Event()
        client.username_pw_set("hall", "s3cret")
        client.tls_set(*map(str, (self.certificate, self.certificate, self.folder / "key.pem")))
        client.reconnect_delay_set(1, 1)
        client.on_message = lambda _, __, message: self.messages.put(message)
        client.on_subscribe = lambda *_: ready.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        assert ready.wait(PATIENCE)
        return client

    def until(self, topic):
        while (message := self.messages.get(timeout=PATIENCE)).topic != topic:
            pass
        return message.payload.decode()


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path)
    broker.start()
    try:
        client = broker.subscribe()
        yield broker
        client.disconnect()
    finally:
        broker.stop()


def test_mosquitto_gets_alerts_also_after_it_restarts(broker, attack, air_devices):
    air, root = Air(), "rfprint/hall%2F%23%2B"
    with monitoring(air_devices, *broker.options, "--sensor", "hall/#+", "--heartbeat", 0.5) as run:
        assert broker.until(f"{root}/status") == "online"
        run.process.stdin.write(attack.read_bytes())
        state = json.loads(broker.until(f"{root}/states/{quote(ODD_NAME, safe='')}"))
        assert state["device"] == ODD_NAME
        assert json.loads(broker.until(f"{root}/alerts")) == run.until(alert="spoofing")
        broker.until(f"{root}/heartbeats")

        broker.stop()
        run.process.stdin.write(air.packets([air.lamp], 20, forged=True).tobytes())
        raised_meanwhile = run.until(alert="spoofing", device="lamp")
        broker.start()
        while (alert := json.loads(broker.until(f"{root}/alerts")))["device"] != "lamp":
            pass  # MQTT may deliver the first one twice.
        assert alert == raised_meanwhile
        assert "s3cret" not in run.end()
        assert broker.until(f"{root}/status") == "offline"


@pytest.mark.parametrize("fault", ["untrusted", "password"])
def test_a_refused_connection_is_reported(fault, broker, caplog):
    ca = None if fault == "untrusted" else broker.certificate
    context, address = mqtt.tls_context(ca, None, None), mqtt.Broker.named(broker.url)
    password = b"wrong" if fault == "password" else b"s3cret"
    with contextlib.closing(mqtt.MqttPublisher(address, "hall", password, context)):
        eventually(lambda: caplog.text)
    assert ("Not authorized" if fault == "password" else "TLS") in caplog.text
    assert broker.messages.empty()


def test_a_client_certificate_is_presented(tmp_path):
    broker = Mosquitto(tmp_path)
    with (tmp_path / "broker.conf").open("a") as settings:
        settings.write("cafile broker.pem\nrequire_certificate true\n")
    broker.start()
    with contextlib.ExitStack() as stack:
        stack.callback(broker.stop)
        stack.callback(broker.subscribe().disconnect)
        context = mqtt.tls_context(broker.certificate, broker.certificate, tmp_path / "key.pem")
        address = mqtt.Broker.named(f"{broker.url}/site/north")
        stack.callback(mqtt.MqttPublisher(address, "hall", b"s3cret", context).close)
        assert broker.until("site/north/hall/status") == "online"


def test_a_broker_that_never_answers_stalls_nothing(attack, air_devices, rfprint_command):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"mqtt://127.0.0.1:{mute.getsockname()[1]}"
        words = ("--devices", air_devices, "--mqtt", url, "--events", "all", "--json")
        done = rfprint_command("monitor", attack, *TUNING, *words)
        publisher = mqtt.MqttPublisher(mqtt.Broker.named(url), "hall")
        for _ in range(mqtt.MOST_QUEUED + 7):
            publisher.write({"event": "alert"})
        assert publisher.counts["MQTT messages dropped"] == 7
        publisher.close()
    assert len(of_kind(done.records, "verdict")) == 25
    assert f"MQTT messages dropped: {len(done.records)}" in done.stderr


@pytest.mark.parametrize(
    "url", ["mqtts://hall:s3cret@127.0.0.1", "hall:s3cret@127.0.0.1", "mqtt://127.0.0.1:s3cret"]
)
def test_a_bad_url_is_refused_without_repeating_it(url):
    with pytest.raises(rfprint.InputError) as refusal:
        mqtt.Broker.named(url)
    assert "s3cret" not in str(refusal.value)


def test_a_password_does_not_leave_the_machine_unencrypted(monkeypatch):
    monkeypatch.setattr(mqtt, "Client", None)
    with pytest.raises(rfprint.InputError, match="unencrypted"):
        mqtt.MqttPublisher(mqtt.Broker.named("mqtt://hall@broker.invalid"), "hall", b"s3cret")
