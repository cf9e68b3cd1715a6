"""Adds the BLE authenticator to a receiver that already has a job: measuring the band's power.

Usage: embed_authenticator.py RECORDING DEVICES
"""

import sys

from gnuradio import blocks, gr, rfprint


def on_event(event):
    record = event.record
    if event.port == "verdicts":
        print(record["address"], record["verdict"])
    elif event.port == "alerts":
        print("ALERT", record["alert"], record["device"])


# The existing receiver. Any source of complex samples will do.
source = rfprint.recording_source(sys.argv[1])
rate, frequency = source.recording.rate, source.recording.stretch_at(0).frequency
graph, meter = gr.top_block(), blocks.probe_signal_f()
graph.connect(source, blocks.rms_cf(), meter)

# The addition. Behind a radio, pass live=True.
authenticator = rfprint.ble_authenticator(rate, frequency, sys.argv[2], live=False)
authenticator.listen(on_event)
graph.connect(source, authenticator)

graph.run()
if authenticator.error:
    raise authenticator.error
print(f"level {meter.level():.3f}")
