"""What a user meets with simulated real chips: verdicts and alerts, through the whole engine.

./run python benchmarks/ble_real_chips.py [--fleets N] [--seed S] [--method M] [CONDITION ...]
"""

import argparse

from ble_trials import RECEIVER, Outcome, collect, enrol
from gnuradio.rfprint.simulation.ble.conditions import CONDITIONS
from gnuradio.rfprint.simulation.ble.scene import BleScene
from gnuradio.rfprint.simulation.ble.timeline import trial_bursts

RADIOS, TEST_SECONDS = 16, 7
WARM_UP_SECONDS, WARM_UP_RUNS = 300, 4


def measure(condition, fleets, first_seed, method):
    outcome, alone = Outcome(), condition == "warm-up"
    for seed in range(first_seed, first_seed + fleets * (WARM_UP_RUNS if alone else 1)):
        scene = BleScene(condition, 1 if alone else RADIOS, seed, RECEIVER)
        devices = enrol(collect(scene), method)
        seconds = WARM_UP_SECONDS if alone else TEST_SECONDS
        outcome.judge(scene, devices, trial_bursts(scene, None, seconds))
    return outcome


def row(condition, outcome):
    waits, others = outcome.forged_until_alert, outcome.other_alerts
    cells = [
        f"`{condition}`",
        f"{outcome.share('genuine', 'accept'):.1%}",
        f"{outcome.share('genuine', 'reject'):.2%}",
        f"{outcome.share('forged', 'accept'):.1%}" if outcome.forged else "",
        f"{len(waits)} of {outcome.attacked}" if outcome.attacked else "",
        str(max(waits, default="")),
        ", ".join(f"{count} `{kind}`" for kind, count in others.items()) or "None",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    usual = [name for name in CONDITIONS if name not in ("daily", "bench")]
    parser.add_argument("conditions", nargs="*", default=usual)
    parser.add_argument("--fleets", type=int, default=3)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--method")
    arguments = parser.parse_args()
    print(
        "| Condition | Genuine accepted | Genuine rejected | Forged accepted | Victims `spoofed` "
        "| Forged packets until then, at most | Other alerts |\n|---|---|---|---|---|---|---|"
    )
    for name in arguments.conditions:
        print(
            row(name, measure(name, arguments.fleets, arguments.seed, arguments.method)), flush=True
        )
