"""The share of simulated packets that the receiver decodes, by SNR, as Markdown."""

from dataclasses import replace

from ble_accuracy import heard
from gnuradio.rfprint.ble.packets import make_pdu, on_air
from gnuradio.rfprint.simulation.ble.scene import BleScene
from gnuradio.rfprint.simulation.rooms import Room

PACKETS, SNRS = 2000, (15, 12, 10)


def decoded(scene, snr_db):
    """A new room and new data each time, with the carrier anywhere within 150 kHz."""
    rng, receiver = scene.rng, scene.receiver
    sender = scene.enrolled[rng.integers(len(scene.enrolled))]
    radio = replace(sender.radio, carrier_hz=rng.uniform(-150e3, 150e3))
    pdu = make_pdu("ADV_NONCONN_IND", sender.address, rng.bytes(31))
    sent = radio.transmit(on_air(pdu, receiver.channel), receiver.samples_per_us, rng)
    packet = heard(scene, receiver.hear(sent, Room.draw(rng), snr_db, rng))
    return packet is not None and packet.pdu == pdu


if __name__ == "__main__":
    scene = BleScene("moved", 40, 9200)
    print("| SNR | Decoded |\n|---|---|")
    for snr_db in SNRS:
        print(
            f"| {snr_db} dB | {sum(decoded(scene, snr_db) for _ in range(PACKETS)) / PACKETS:.2%} |"
        )
