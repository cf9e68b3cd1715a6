"""Other people's programs that read our outputs: tshark, and a mosquitto on loopback."""

import getpass
import json
import queue
import shutil
import socket
import subprocess
import threading
import time

import pytest
from live import PATIENCE, eventually
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def tshark(path, *fields):
    words = [program("tshark"), "-n", "-r", path, "-T", "json", *(f"-e{name}" for name in fields)]
    decoded = json.loads(subprocess.run(words, capture_output=True, check=True).stdout)
    return [[row["_source"]["layers"].get(name, [None])[0] for name in fields] for row in decoded]


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        return spare.getsockname()[1]


class Mosquitto:
    """With TLS and a password. Its sessions outlast a restart, so a subscriber misses nothing."""

    def __init__(self, folder):
        self.port = spare_port()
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

    def forget(self):
        """Restarts it as a broker without persistence would."""
        self.stop()
        (self.folder / "mosquitto.db").unlink()
        self.start()

    def retained(self):
        """What a new subscriber is told."""
        messages = queue.Queue()
        client = self.subscribe(f"visitor-{time.monotonic_ns()}", messages)
        client.publish("mark", "", qos=1)
        found = list(
            iter(lambda: (m := messages.get(timeout=PATIENCE)).topic != "mark" and m, False)
        )
        client.disconnect()
        return {message.topic: message.payload.decode() for message in found if message.retain}

    def subscribe(self, name="test", messages=None):
        messages, ready = messages or self.messages, threading.Event()
        client = Client(CallbackAPIVersion.VERSION2, name, name != "test")
        client.username_pw_set("hall", "s3cret")
        client.tls_set(*map(str, (self.certificate, self.certificate, self.folder / "key.pem")))
        client.reconnect_delay_set(1, 1)
        client.on_message = lambda _, __, message: messages.put(message)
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
