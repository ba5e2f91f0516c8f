"""Labels and pairs become a verdict only when nothing stands in its way."""

import pytest

from goodarm.core.problem import BAD, GOOD, NO_ARM, UNDECIDED, UNLABELLED
from goodarm.stopping.verdicts import BY_LABELS, BY_PAIRS
from tests.support.weighing import problem_of, tally_of


@pytest.mark.parametrize(
    ("labels", "label_all", "verdict"),
    [
        ([BAD, BAD, UNLABELLED], False, UNDECIDED),
        ([BAD, BAD, BAD], False, NO_ARM),
        ([BAD, BAD, BAD], True, NO_ARM),
        ([GOOD, UNLABELLED, UNLABELLED], False, 0),
        ([GOOD, BAD, UNLABELLED], True, UNDECIDED),
        ([GOOD, GOOD, BAD], True, 1),
    ],
)
def test_a_threshold_verdict_follows_the_first_labels(labels, label_all, verdict):
    problem = problem_of(3, label_all=label_all)
    tally = tally_of(problem, [-2], [-1], [5])
    for arm, label in enumerate(labels):
        BY_LABELS.review(lambda *_, label=label: label, None, problem, tally, arm)
        if label != UNLABELLED:
            BY_LABELS.review(lambda *_, label=label: GOOD + BAD - label, None, problem, tally, arm)
    assert BY_LABELS.decide(None, None, problem, tally) == verdict


def test_the_leader_must_beat_every_arm_at_the_same_look():
    problem = problem_of(4, near_best=True)
    tally = tally_of(problem, [0], [0], [1], [0])

    def decide(unbeaten):
        return BY_PAIRS.decide(lambda state, problem, tally, leader, arm, _: arm != unbeaten, None, problem, tally)

    assert [decide(unbeaten) for unbeaten in [3, 1, 0, 3, None]] == [UNDECIDED] * 4 + [2]


def test_an_arm_without_results_is_never_beaten():
    problem = problem_of(3, near_best=True)
    assert BY_PAIRS.decide(lambda *_: True, None, problem, tally_of(problem, [1], [0])) == UNDECIDED
