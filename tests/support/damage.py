"""Wrong values for any place in a JSON document."""

from hypothesis import strategies as st

VALUES = st.sampled_from(
    [None, True, -1, 0, 1, 7, 2**31, 2**70, 0.5, 1e-300, 1e300, -1e300, "", "../x", "raw", [], {}]
)


def _places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])


def put(document, index, value):
    places = list(_places(document))
    node, key = places[index % len(places)]
    node[key] = value
