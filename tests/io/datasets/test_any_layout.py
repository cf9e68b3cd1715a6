"""No names of folders can upset the choice of the level that holds the labels."""

import contextlib

from conftest import FUZZ_EXAMPLES
from gnuradio.rfprint import InputError
from gnuradio.rfprint.io.datasets.layout import chronological, infer_layout, parse_layout
from hypothesis import example, given, settings
from hypothesis import strategies as st

WORDS = ["day2", "Monday", "2027-01-04", "test", "device", "device7", "zigbee", "Class "]
NAMES = st.sampled_from(WORDS) | st.text(min_size=1, max_size=6)
PATHS = st.lists(NAMES, min_size=1, max_size=4).map(tuple)


@settings(max_examples=FUZZ_EXAMPLES)
@given(st.lists(PATHS, min_size=1, max_size=6), PATHS)
@example(
    [("FR\u0130DAY",), ("\u017fun",), ("day\u00b2",)], ("device",)
)  # Folded case is not lower case.
def test_a_label_is_always_one_of_a_files_own_names(files, stated):
    layouts = [infer_layout(files)]
    with contextlib.suppress(InputError):
        layouts.append(parse_layout("/".join(stated)))
    for layout in layouts:
        assert all(layout.label_of(parts, "root") in (None, "root", *parts) for parts in files)
    sorted((name for parts in files for name in parts), key=chronological)
