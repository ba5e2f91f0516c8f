import itertools
import math
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import goodarm as ga
from goodarm.core import pairs, ranking
from goodarm.core.seeds import shuffle
from goodarm.core.tally import add_result, add_results, new_tally
from goodarm.question import pose


@given(st.integers(1, 13), st.lists(st.tuples(st.integers(0, 12), st.sampled_from([-math.inf, -1.0, 0.0, 2.0]))))
def test_a_ranking_names_the_first_largest_score(arms, changes):
    one_by_one, in_bulk, scores = ranking.new_ranking(arms), ranking.new_ranking(arms), np.full(arms, -math.inf)
    for arm, score in changes:
        scores[arm % arms] = score
        ranking.rank(one_by_one, arm % arms, score)
        ranking.enter(in_bulk, arm % arms, score)
        ranking.replay(in_bulk)
        assert ranking.best(one_by_one) == ranking.best(in_bulk) == scores.argmax()


@given(st.lists(st.tuples(st.sampled_from([0, 1, 2, 99_999]), st.integers(0, 20))))
def test_pairs_keep_their_values_as_the_table_grows(visits):
    table = pairs.new_pairs(1)
    for visit in visits:
        if pairs.is_crowded(table):
            table = pairs.grown(table)
        table.values[pairs.place_of(table, *visit)] += 1
    assert {visit: table.values[pairs.place_of(table, *visit)] for visit in visits} == Counter(visits)


def test_every_order_of_the_arms_is_equally_likely():
    rng, order, seen = np.random.default_rng(0), np.zeros(3, np.int64), Counter()
    for _ in range(3000):
        shuffle(order, rng)
        seen[tuple(order)] += 1
    assert stats.chisquare([seen[order] for order in itertools.permutations(range(3))]).pvalue > 0.001


def problem():
    settings = {"method": "auto", "stopping": "mixture", "confidence": None, "delta": None, "budget": None}
    return pose(["a"], goal=ga.NearBest(0.1), outcome=ga.Normal(), **settings).problem(["a"], np.arange(1))


@given(st.lists(st.floats(0, 1), min_size=2, max_size=30))
def test_results_in_bulk_tally_as_they_do_one_by_one(values):
    single, bulk = new_tally(1, 65), new_tally(1, 65)
    for value in values:
        add_result(problem(), single, 0, value, 1)
    for half in (values[::2], values[1::2]):
        add_results(problem(), bulk, 0, *np.unique(half, return_counts=True))
    for tally in (single, bulk):
        assert tally.means[0] == pytest.approx(np.mean(values))
        assert tally.squares[0] == pytest.approx(np.var(values) * len(values), abs=1e-12)
        assert tally.histogram[0] @ np.linspace(0, 1, 65) == pytest.approx(sum(values))
    assert single.histogram == pytest.approx(bulk.histogram)


def test_the_spread_stays_accurate_far_from_zero_and_is_zero_for_equal_results():
    far, equal, noise = new_tally(1), new_tally(1), np.random.default_rng(0).standard_normal(1000)
    for value in noise:
        add_result(problem(), far, 0, 1e9 + value, 1)
        add_result(problem(), equal, 0, 0.1, 1)
    assert far.squares[0] == pytest.approx(1000 * noise.var(), rel=1e-5)
    assert equal.squares[0] == 0
