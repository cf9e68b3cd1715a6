"""Publishes events to an MQTT broker, and keeps its retained topics true."""

import logging
import threading
import time
from collections import deque
from collections.abc import Collection
from typing import Any
from urllib.parse import quote

from ...core.streams import Record
from ...core.text import json_line
from .home_assistant import Discovery
from .mqtt_broker import Broker, Credentials, client_for
from .output import Output

# How many messages may be waiting when one of each kind joins. Nothing can crowd out an alert.
MOST_ROUTINE, MOST_STATES, MOST_QUEUED = 1_000, 5_000, 10_000
AWAY_SECONDS = 5.0  # A broker that restarts is back sooner, and is no news.
_FLUSH_SECONDS = 1.0
_SUBJECT_OF = {"state": "device", "channel": "channel"}  # Of the events that are retained.
log = logging.getLogger("rfprint")


def topic_level(name: str) -> str:
    """A name can add no level and no wildcard."""
    return quote(name, safe=":")


class MqttOutput(Output):
    """Alerts, ends and states wait for an absent broker. The rest are dropped and counted.

    A broker that restarts may have forgotten everything, so each connection retains it all anew.
    Only the output's thread publishes; paho's own thread just leaves word for it.
    """

    loss = "MQTT messages dropped"
    durable = True

    def __init__(
        self,
        url: str,
        sensor: str,
        credentials: Credentials,
        kinds: Collection[str],
        home_assistant: bool = False,
    ) -> None:
        broker = Broker.named(url)
        kinds = {*kinds, *_SUBJECT_OF} if home_assistant or "state" in kinds else kinds
        super().__init__(f"the MQTT broker {broker.host}:{broker.port}", kinds)
        self._root = f"{broker.prefix}/{topic_level(sensor)}"
        self._status = f"{self._root}/status"
        self._discovery = Discovery(sensor, self._status) if home_assistant else None
        self._retained: dict[str, str] = {}
        self._stale: dict[str, None] = {}  # Retained topics that the broker may lack, in order.
        self._pending: dict[int, Record | None] = {}  # By message id; alerts and ends are kept.
        self._acknowledged: deque[int] = deque()
        self._answered = threading.Event()
        self._newly_connected = False
        self._greeting: int | None = None
        self._away: str | None = None
        self._away_since: float | None = time.monotonic()
        client = self._client = client_for(broker, credentials)
        client.will_set(self._status, "offline", qos=1, retain=True)
        client.max_inflight_messages_set(200)
        client.reconnect_delay_set(1, 8)
        client.on_connect = self._connected
        client.on_publish = self._published
        client.on_connect_fail = lambda *_: self._lost("cannot be reached, or failed TLS checks")
        client.on_disconnect = lambda *_: self._lost("closed the connection")
        client.connect_async(broker.host, broker.port, keepalive=30)
        client.loop_start()

    def write(self, event: Record) -> None:
        kind = event["event"]
        if kind in _SUBJECT_OF:
            return self._retain_event(kind, str(event[_SUBJECT_OF[kind]]), event)
        lasting, connected = kind in ("alert", "end"), self._client.is_connected()
        if len(self._pending) >= (MOST_QUEUED if lasting else MOST_ROUTINE * connected):
            self.counts[self.loss] += 1
            return
        number = self._publish(f"{self._root}/{kind}s", json_line(event))
        self._pending[number] = event if lasting else None
        if kind == "heartbeat":  # The will of a run that was cut off may have come after us.
            self._publish(self._status, "online", retain=True)

    def tend(self) -> None:
        if self._newly_connected:
            self._newly_connected = False
            self._greeting = self._publish(self._status, "online", retain=True)
        while self._acknowledged:
            self._pending.pop(number := self._acknowledged.popleft(), None)
            if number == self._greeting:  # By now paho has sent again whatever was older.
                self._greeting, self._stale = None, dict.fromkeys(self._retained)
        while self._stale and len(self._pending) < MOST_ROUTINE:
            del self._stale[topic := next(iter(self._stale))]
            self._publish(topic, self._retained[topic], retain=True)

    def flush(self) -> None:
        deadline = time.monotonic() + _FLUSH_SECONDS
        while (self._pending or self._stale) and time.monotonic() < deadline:
            self._answered.wait(deadline - time.monotonic())
            self._answered.clear()
            self.tend()

    def close(self) -> None:
        if self._pending:
            log.warning("%s has not confirmed %s messages", self.name, f"{len(self._pending):,}")
        if self._client.is_connected():
            self._publish(self._status, "offline", retain=True)
            self.flush()
        self._client.on_disconnect = self._client.on_connect_fail = None
        self._client.disconnect()

    def problem(self) -> str | None:
        since = self._away_since
        if since is None or time.monotonic() - since < AWAY_SECONDS:
            return None
        return f"it {self._away or 'does not answer'}"

    def unconfirmed(self) -> list[Record]:
        return [event for event in list(self._pending.values()) if event]

    def _retain_event(self, kind: str, name: str, event: Record) -> None:
        topic, gone = f"{self._root}/{kind}s/{topic_level(name)}", event.get("state") == "removed"
        if self._discovery:
            entity = "" if gone else json_line(self._discovery.entity(kind, name, topic))
            self._retain(self._discovery.topic(kind, name), entity)
        self._retain(topic, "" if gone else json_line(event))

    def _retain(self, topic: str, payload: str) -> None:
        """An empty payload deletes the topic."""
        if self._retained.get(topic) == payload:
            return
        self._retained[topic] = payload
        if len(self._pending) < MOST_STATES:
            self._publish(topic, payload, retain=True)
        else:
            self._stale[topic] = None

    def _publish(self, topic: str, payload: str, retain: bool = False) -> int:
        number = self._client.publish(topic, payload, qos=1, retain=retain).mid
        self._pending[number] = None
        return number

    def _connected(self, _: Any, __: Any, flags: Any, outcome: Any, properties: Any) -> None:
        if outcome.is_failure:
            return self._lost(f"refused us ({outcome})")
        if self._away:
            log.warning("%s is back", self.name)
        self._away, self._away_since, self._newly_connected = None, None, True
        self._answered.set()

    def _published(self, _: Any, __: Any, number: int, *___: Any) -> None:
        self._acknowledged.append(number)
        self._answered.set()

    def _lost(self, cause: str) -> None:
        self._away_since = self._away_since or time.monotonic()
        if not self._away:
            self._away = cause
            log.warning("%s %s; alerts wait while we retry", self.name, cause)
