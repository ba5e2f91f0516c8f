import re

import numpy as np
import pytest

import goodarm as ga

ARMS = [f"arm {number}" for number in range(24)]


def result_of(goal, outcome, counts, best=("arm 1",)):
    """Give the best arms as large a lead as the outcome allows."""
    study, rng = ga.Study(ARMS, goal=goal, outcome=outcome, seed=0), np.random.default_rng(0)
    for arm, count in zip(ARMS, np.broadcast_to(counts, 24), strict=True):
        high = (arm in best) == (goal.sign > 0)
        study.record(
            arm, [float(high)] * count if outcome.is_bounded else 1e6 * (1 + 9 * high) + rng.normal(size=count)
        )
    return study.result()


def note_of(result):
    return "".join(note for note in result.notes if note.startswith("No verdict is possible"))


@pytest.mark.parametrize(
    ("goal", "outcome"),
    [
        (ga.Beats("arm 0"), ga.Normal()),
        (ga.Beats("arm 0", 0.1, relative=True, minimize=True), ga.Normal()),
        (ga.Beats("arm 0", 0.1), ga.Binary()),
        (ga.Above(5e6), ga.Normal()),
        (ga.Below(0.3), ga.Bounded(0, 1)),
        (ga.NearBest(0.1), ga.Binary()),
        (ga.NearBest(0.1, top=2), ga.Normal()),
    ],
)
def test_the_replicates_that_it_asks_for_are_just_enough_for_a_huge_effect(goal, outcome):
    best = ARMS[1 : 1 + goal.wanted]
    needed = int(re.search(r"takes (\d+) replicates", note_of(result_of(goal, outcome, 2, best)))[1])
    assert result_of(goal, outcome, needed - 1, best).verdict == "undecided"
    assert result_of(goal, outcome, needed, best).verdict == "found"


def test_it_says_what_else_would_do_and_only_while_no_verdict_is_possible():
    goal = ga.Beats("arm 0")
    note = note_of(result_of(goal, ga.Normal(), 6))
    assert all(words in note for words in ("7 replicates", "Normal(pooled=True)", "Normal(sigma)", "final=True"))
    assert note_of(result_of(goal, ga.Normal(), [30] + [3] * 23))
    assert not note_of(result_of(goal, ga.Normal(), [7, 7] + [1] * 22, best=()))
    assert not note_of(result_of(goal, ga.Normal(1), 1, best=()))
    assert "replicates" in note_of(result_of(goal, ga.Normal(pooled=True), 1))
    duplicates = {arm: [1e6 * (arm == "arm 1") + noise for noise in (0, number + 1)] for number, arm in enumerate(ARMS)}
    assert ga.analyze(duplicates, goal=goal, outcome=ga.Normal(pooled=True)).verdict == "found"
