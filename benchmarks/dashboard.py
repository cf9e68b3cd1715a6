"""What the dashboard costs the flowgraph that feeds it, on a simulated band in real time."""

import os
import sys
import threading
import time

from gnuradio import blocks, gr, rfprint
from PyQt5.QtWidgets import QApplication

RATE, SECONDS = 8e6, 6


def run(application, shown):
    graph, throttle = gr.top_block(), blocks.throttle(gr.sizeof_gr_complex, RATE)
    verifier = rfprint.ble_authenticator(RATE, None, rfprint.simulated_devices(RATE), live=True)
    classifier = rfprint.signal_classifier(RATE, live=True)
    graph.connect(rfprint.simulated_source(RATE, SECONDS, cycle=SECONDS), throttle, verifier)
    graph.connect(throttle, classifier)
    if shown:
        dashboard = rfprint.qt_dashboard(SECONDS, RATE)
        graph.connect(throttle, dashboard)
        graph.msg_connect(classifier, "segments", dashboard, "segments")
        for port in ("verdicts", "states", "alerts"):
            graph.msg_connect(verifier, port, dashboard, port)
        dashboard.widget.show()
    began = time.process_time()
    graph.start()
    waiter = threading.Thread(target=gr.top_block_wait_unlocked, args=[graph._impl])
    waiter.start()
    while waiter.is_alive():
        application.processEvents()
        waiter.join(0.02)
    counts = verifier.counts + classifier.counts
    dropped = sum(count for stage, count in counts.items() if "dropped" in stage)
    return (time.process_time() - began) / SECONDS, dropped


if __name__ == "__main__":
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication(sys.argv)
    for shown in (False, True, False, True):
        cost, dropped = run(application, shown)
        print(f"{'with' if shown else 'without'} it: {cost:.3f} CPU s a second, {dropped} dropped")
