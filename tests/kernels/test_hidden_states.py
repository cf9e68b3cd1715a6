"""Each recursion against a sum, or a search, over every path."""

from itertools import pairwise, product

import numpy as np
import pytest
from gnuradio.rfprint._kernels import best_paths, woven_likelihoods


def test_the_best_paths_are_the_best_of_all():
    rng, cost, states = np.random.default_rng(0), 0.7, 3
    steps, start = rng.standard_normal((6, states)), rng.standard_normal(states)
    best = np.full(states, -np.inf)
    for path in product(range(states), repeat=len(steps) + 1):
        total = start[path[0]] + steps[range(len(steps)), path[1:]].sum()
        total -= cost * sum(before != after for before, after in pairwise(path))
        best[path[-1]] = max(best[path[-1]], total)
    np.testing.assert_allclose(best_paths(steps, start, cost), best)


@pytest.mark.parametrize("pair", [(0, 0), (0, 2), (2, 1)])
def test_the_woven_likelihood_sums_every_way_to_share_the_packets(pair):
    rng, packets, places = np.random.default_rng(1), 8, 4
    carries_on, takes_over = rng.random((3, packets)), rng.random((3, packets, places))
    total = 0
    for senders in product((0, 1), repeat=packets + 1):
        likelihood, place = 0.5, places - 1
        for n, (before, sender) in enumerate(pairwise(senders)):
            if sender == before:
                likelihood *= carries_on[pair[sender], n]
                place = min(place + 1, places - 1)
            else:
                likelihood *= takes_over[pair[sender], n, place]
                place = 0
        total += likelihood
    assert woven_likelihoods(carries_on, takes_over, [pair]) == [pytest.approx(np.log(total))]
