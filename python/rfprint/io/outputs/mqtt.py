"""Publishes to an MQTT broker from a thread of its own, through a bounded queue."""

import logging
import secrets
import ssl
import time
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urlsplit

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from ...core.errors import InputError, require
from ...core.streams import Record
from ...core.text import json_line
from .output import Output

# How many messages may be waiting when one of each kind joins. Nothing can crowd out an alert.
MOST_ROUTINE, MOST_STATES, MOST_QUEUED = 1_000, 5_000, 10_000
_FLUSH_SECONDS = 2.0
_PORTS = {"mqtt": 1883, "mqtts": 8883}
log = logging.getLogger("rfprint")


class Broker(NamedTuple):
    host: str
    port: int
    tls: bool
    user: str | None
    prefix: str

    @classmethod
    def named(cls, url: str) -> "Broker":
        """`mqtt[s]://[USER@]HOST[:PORT][/PREFIX]`. Messages leave it out: it may hold a secret."""
        form = "write the broker as mqtts://[USER@]HOST[:PORT][/PREFIX], or mqtt:// without TLS"
        try:
            parts = urlsplit(url.strip())
            port, host = parts.port, (parts.hostname or "").encode("idna").decode()
        except ValueError:
            raise InputError(form) from None
        require(parts.scheme in _PORTS and host and not parts.query + parts.fragment, form)
        require(
            parts.password is None,
            "other users could read a password in the broker's URL; give --mqtt-password-file",
        )
        prefix = quote(unquote(parts.path).strip("/")) or "rfprint"
        user = unquote(parts.username) if parts.username else None
        return cls(host, port or _PORTS[parts.scheme], parts.scheme == "mqtts", user, prefix)


def topic_level(name: str) -> str:
    """A name can add no level and no wildcard."""
    return quote(name, safe=":")


def tls_context(ca: Path | None, certificate: Path | None, key: Path | None) -> ssl.SSLContext:
    for path in filter(None, (ca, certificate, key)):
        require(path.is_file(), f"{path}: no such file")
    require(certificate or not key, "a client key needs its certificate")
    try:
        context = ssl.create_default_context(cafile=ca)
        if certificate:
            context.load_cert_chain(certificate, key, password="")
    except ssl.SSLError as error:
        raise InputError(f"the MQTT certificates or key are not plain PEM ({error})") from None
    return context


class MqttPublisher(Output):
    """Alerts and states wait for an absent broker. The rest are dropped and counted."""

    loss = "MQTT messages dropped"

    def __init__(
        self,
        broker: Broker,
        sensor: str,
        password: bytes | None = None,
        tls: ssl.SSLContext | None = None,
        kinds: Collection[str] = (),
    ) -> None:
        super().__init__(kinds)
        require(broker.user or not password, "a password needs a user: mqtts://USER@HOST")
        require(
            not password or broker.tls or broker.host in ("localhost", "127.0.0.1", "::1"),
            "mqtt:// would send the password unencrypted; use mqtts://",
        )
        self._name = f"{broker.host}:{broker.port}"
        self._root = f"{broker.prefix}/{topic_level(sensor)}"
        self._queued = self._acknowledged = 0  # Each is written by one thread.
        self._warned = False
        client = self._client = Client(
            CallbackAPIVersion.VERSION2, f"rfprint-{secrets.token_hex(7)}"
        )
        if broker.user:
            client.username_pw_set(broker.user, password)  # type: ignore[arg-type]
        if broker.tls:
            client.tls_set_context(tls)
        client.will_set(f"{self._root}/status", "offline", qos=1, retain=True)
        client.max_inflight_messages_set(200)
        client.reconnect_delay_set(1, 8)
        client.on_connect, client.on_publish = self._connected, self._published
        client.on_connect_fail = lambda *_: self._warn("cannot be reached, or failed TLS checks")
        client.on_disconnect = lambda *_: self._warn("closed the connection")
        client.connect_async(broker.host, broker.port, keepalive=30)
        client.loop_start()

    def write(self, event: Record) -> None:
        kind, device, payload = event["event"], event.get("device"), json_line(event)
        if kind == "state" and device:
            self._publish(f"states/{topic_level(device)}", payload, MOST_STATES, retain=True)
        elif kind == "alert":
            self._publish("alerts", payload, MOST_QUEUED)
        else:
            self._publish(f"{kind}s", payload, MOST_ROUTINE if self._client.is_connected() else 0)

    def _publish(self, topic: str, payload: str, room: int, retain: bool = False) -> None:
        if self._queued - self._acknowledged < room:
            self._queued += 1
            self._client.publish(f"{self._root}/{topic}", payload, qos=1, retain=retain)
        else:
            self.counts[self.loss] += 1

    def close(self) -> None:
        self._flush()
        if unsent := max(0, self._queued - self._acknowledged):
            self.counts[self.loss] += unsent
        elif self._client.is_connected():
            self._publish("status", "offline", MOST_QUEUED, retain=True)
            self._flush()
        self._warned = True
        self._client.disconnect()

    def _flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while self._queued > self._acknowledged and time.monotonic() < deadline:
            time.sleep(0.01)

    def _connected(self, client: Client, _: Any, flags: Any, outcome: Any, properties: Any) -> None:
        if outcome.is_failure:
            self._warn(f"refused us ({outcome})")
            return
        if self._warned:
            log.warning("the MQTT broker %s is back", self._name)
        self._warned = False
        self._acknowledged -= 1
        client.publish(f"{self._root}/status", "online", qos=1, retain=True)

    def _published(self, *_: Any) -> None:
        self._acknowledged += 1

    def _warn(self, problem: str) -> None:
        if not self._warned:
            self._warned = True
            log.warning("the MQTT broker %s %s; alerts wait while we retry", self._name, problem)
