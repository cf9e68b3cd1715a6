"""The two files that monitor reads: its YAML, and the episodes of its last run."""

import json
from itertools import count

import pytest
import yaml
from conftest import FUZZ_EXAMPLES
from damage import VALUES, put
from gnuradio import blocks, gr, rfprint
from gnuradio.rfprint.cli.common.keywords import parse_keywords
from gnuradio.rfprint.cli.monitor.config import apply_config
from gnuradio.rfprint.cli.monitor.memory import Memory
from gnuradio.rfprint.cli.monitor.options import add_arguments
from hypothesis import example, given, settings
from hypothesis import strategies as st
from live import FREQUENCY, ODD_NAME, RATE, logged, of_kind, scenes

SETTINGS = {
    "rate": "4M",
    "freq": "2425e6",
    "silence": "0.5",
    "expect": ["11:22:33:44:55:00", "no"],
    "watch": ["zigbee:15"],
    "false-reject": "1%",
    "events": "alert,end",
    "sensor": "0x10",
    "metrics": "[::1]:9464",
    "gain": "IF=24,BB=20",
    "evidence-budget": "1e2",
    "alert-flood": "30",
}
KEYS = st.sampled_from(sorted(parse_keywords(add_arguments, {}, []).keys))
AWKWARD = [
    "nan",
    "inf",
    "-1",
    "1e999",
    "9" * 5000,
    "~no-such-user/x",
    "\0",
    "\ud800",
    "%",
    ":",
    ",",
    "²",
]
TEXTS = st.sampled_from([*AWKWARD, "yes", *map(str, SETTINGS.values())]) | st.text(max_size=6)
NESTED = st.recursive(TEXTS, lambda s: st.lists(s) | st.dictionaries(TEXTS, s), max_leaves=3)


def configured(path, content):
    path.write_bytes(content)
    apply_config(arguments := parse_keywords(add_arguments, {"config": path}, []))
    return arguments


def values_of(arguments):
    return {key: value for key, value in vars(arguments).items() if key not in ("config", "keys")}


@given(
    st.lists(st.sampled_from(sorted(SETTINGS)), unique=True),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["-", "_"]),
)
def test_yaml_means_what_the_flags_do_however_it_is_saved(tmp_path, keys, encoding, newline, dash):
    text, flags = "", {key.replace("-", "_"): SETTINGS[key] for key in keys}
    for key in keys:
        value = SETTINGS[key]
        spelled = "".join(f"\n  - {item}" for item in value) if isinstance(value, list) else value
        text += (
            f"{key.replace('-', dash)}: {repr(value) if key == 'metrics' else spelled}  # Why.\n"
        )
    arguments = configured(tmp_path / "a.yaml", text.replace("\n", newline).encode(encoding))
    assert values_of(arguments) == values_of(parse_keywords(add_arguments, flags, []))


@settings(max_examples=4 * FUZZ_EXAMPLES)
@given(KEYS, TEXTS | NESTED, st.none() | st.tuples(st.integers(0, 30), st.binary(max_size=2)))
@example(key="log", value="\U00010000", damage=(8, b"F"))
@example(key="log", value="~no-such-user/\0", damage=None)
@example(key="log", value="~no-such-user", damage=None)
def test_any_yaml_is_taken_or_refused_by_its_name(tmp_path, key, value, damage):
    content, (place, gained) = yaml.safe_dump({key: value}).encode(), damage or (0, b"")
    try:
        arguments = configured(
            path := tmp_path / "a.yaml", content[:place] + gained + content[place:]
        )
    except rfprint.InputError as error:
        assert str(error).startswith(str(path))
    else:
        json.dumps(values_of(arguments), default=str, allow_nan=False)


def watch(devices, state, samples):
    """Returns the log of one live run."""
    graph, log = gr.top_block(), state.with_suffix(".log")
    block = rfprint.monitor(RATE, FREQUENCY, devices, True, False, state=state, log=log)
    graph.connect(blocks.vector_source_c(samples), block)
    graph.run()
    block.close()
    assert block.error is None
    return logged(log)


@pytest.fixture(scope="module")
def last_run(enrolled_air, tmp_path_factory):
    """It left a spoofing episode open, and its alert undelivered."""
    state = tmp_path_factory.mktemp("last") / "state.json"
    events = watch(enrolled_air, state, scenes().cloned)
    run = json.loads(Memory(state).path.read_text())
    run["episodes"] = [one for one in run["episodes"] if one["alert"]["alert"] == "spoofing"]
    (alert,) = (one for one in of_kind(events, "alert") if one["alert"] == "spoofing")
    for held in (alert, run["episodes"][0]["alert"]):
        del held["packets"][1:]
        del held["packets"][0]["traits"]
    run["undelivered"] = {name: [alert] for name in run["undelivered"]}
    assert run["undelivered"] and run["episodes"][0]["subject"] == ODD_NAME
    return json.dumps(run), count()


@settings(max_examples=FUZZ_EXAMPLES // 3)
@given(st.integers(0, 10**4), VALUES, st.sampled_from([*[None] * 8, 0, 300]))
def test_any_episodes_file_is_resumed_or_set_aside_and_the_clone_is_caught(
    enrolled_air, last_run, tmp_path, index, value, length
):
    text, numbers = last_run
    state = tmp_path / f"{next(numbers)}.json"
    put(run := json.loads(text), index, value)
    (path := state.with_suffix(".json.episodes")).write_text(json.dumps(run)[:length])
    events = watch(enrolled_air, state, scenes().cloned[:200_000])
    alerts = of_kind(events, "alert")
    set_aside = path.with_name(f"{path.name}.damaged").exists()
    assert set_aside == any(alert["alert"] == "storage" for alert in alerts)
    assert events[-1]["devices"]["spoofed"] == 1
    after_the_start = events[[event.get("first") for event in events].index(True) :]
    assert "spoofing" in [alert["alert"] for alert in of_kind(after_the_start, "alert")]
    assert (saved := Memory(state)).loss is None and saved.last_run.stopped
