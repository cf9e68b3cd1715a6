"""The BLE advertising receiver as a block."""

from itertools import count

from ..ble.contents import contents_of
from ..ble.received import Packet
from ..ble.receiver import PacketReceiver
from ..core.streams import BURST_STREAM, Event, Samples
from .runtime.ble_tuning import warn_when_deaf
from .runtime.carried import pack_packet
from .runtime.engine_block import EngineBlock


class _PacketEvents:
    def __init__(self, burst_stream: bool, bad_crc: bool) -> None:
        self._receiver = PacketReceiver(bad_crc)
        self._burst_stream, self._ids = burst_stream, count()
        self.counts, self.begin = self._receiver.counts, self._receiver.begin
        self.foresee = self._receiver.foresee

    @property
    def settled(self) -> int:
        return self._receiver.settled

    def feed(self, samples: Samples) -> list[Event]:
        return self._events(self._receiver.feed(samples))

    def finish(self) -> list[Event]:
        return self._events(self._receiver.finish())

    def _events(self, packets: list[Packet]) -> list[Event]:
        events = []
        for packet in packets:
            record = {
                **packet.record(),
                **(contents_of(packet.payload) if packet.crc_ok else {}),
                "burst_id": next(self._ids),
                "sample_rate": packet.stretch.rate,
                "center_frequency": packet.stretch.frequency,
            }
            events.append(Event("packets", record, packet.window, packet))
            if self._burst_stream:
                events.append(Event(BURST_STREAM, record, packet.conditioned()))
        return events


class ble_receiver(EngineBlock):
    """Samples in; for each CRC-valid advertising packet, its samples out of `packets` and its
    bytes out of `pdus`. With `bad_crc`, the packets that fail their CRC too.

    With `burst_stream`, the packets also leave as a tagged stream, ready for the spectral chain.
    """

    def __init__(
        self,
        sample_rate: float,
        center_frequency: float | None,
        burst_stream: bool = False,
        live: bool = False,
        bad_crc: bool = False,
        swap_iq: bool = False,
        ppm: float = 0.0,
    ) -> None:
        engine, ports = _PacketEvents(burst_stream, bad_crc), ["packets", "pdus"]
        super().__init__(
            "ble_receiver",
            engine,
            ports,
            sample_rate,
            center_frequency,
            live,
            "bursts" if burst_stream else "none",
            swap_iq,
            ppm,
        )
        # Not an event of its own, or listeners would hear of each packet twice.
        pdus = self._worker.outlets["pdus"]
        self.listen(lambda event: pdus.send(event.record, event.record["pdu"]))
        self._worker.carriers["packets"] = lambda event: pack_packet(event.packet)
        warn_when_deaf(self)
