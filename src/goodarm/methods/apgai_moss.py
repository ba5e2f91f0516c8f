"""APGAI with its greed cured by the MOSS index."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from goodarm import checks
from goodarm.core.answers import BAD
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.ranking import Ranking, best, new_ranking, rank, rank_all
from goodarm.core.scans import At, Each
from goodarm.core.standing import margin, moderated_recommendation, usual_recommendation
from goodarm.core.tally import Tally
from goodarm.goals.base import THRESHOLD
from goodarm.methods.apgai import rank_by_score
from goodarm.methods.base import Method, unless_done

# The t in the bonus moves only when it has grown by this factor, so that a tree can hold the indices.
_REFRESH = 1.05


class _State(NamedTuple):
    width: float  # the bonus's scale, in units of σ
    moderated: bool
    scores: Ranking
    indices: Ranking
    margins: Floats  # (m − θ)/σ, or −∞ for an arm that is out
    log_counts: Floats
    rates: Floats  # width²/N
    clock: Floats  # [the t in the bonus, log(t/K)]
    lead: Ints  # [4 × (rounds that agreed with APGAI) − rounds]


def _index(at: At, state: _State) -> Each:
    """Return (m − θ)/σ + √(2 log⁺(t/(K N))/N). A 1 for the 2 gives heavy tails where poor arms sit on θ."""
    lag = state.clock[1] - state.log_counts[at]
    return state.margins[at] + np.sqrt((lag + abs(lag)) * state.rates[at])


@dataclass(frozen=True)
class ApgaiMoss(Method):
    """Try the most promising arm not ruled out, and follow APGAI in at least a quarter of the trials.

    Args:
        guess: "own" judges an arm of unknown spread by its own results. "moderated" draws that spread towards the other
            arms', so that a few results that happen to lie close together do not make the best guess.

    This method is goodarm's own. It joins `Apgai` and the index of `Moss`.

    >>> import goodarm as ga
    >>> settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "seed": 0}
    >>> method = ga.methods.ApgaiMoss()
    >>> result = ga.find(lambda trial: trial.arm == "b", ["a", "b", "c"], method=method, **settings)
    >>> result.arm, [arm.trials for arm in result.arms]
    ('b', [1, 9, 1])
    """

    guess: str = "own"

    name = "apgai-moss"
    goals = (THRESHOLD,)
    labels_all = True
    draws, takes_lots = False, True
    guarantee = "APGAI's anytime error bound, at a quarter of the rate, among few arms."

    def __post_init__(self) -> None:
        checks.one_of(self.guess, "guess", ("own", "moderated"))

    def start(self, problem: Problem) -> _State:
        # No outcome in [0, 1] with mean θ has a spread above √(θ(1 − θ)), which for rare outcomes is far below σ = ½.
        width = 2 * math.sqrt(problem.threshold * (1 - problem.threshold)) if problem.bounded else 1.0
        rankings = new_ranking(problem.arms), new_ranking(problem.arms)
        terms = np.full(problem.arms, -math.inf), np.zeros(problem.arms), np.zeros(problem.arms)
        return _State(width, self.guess == "moderated", *rankings, *terms, np.zeros(2), np.zeros(1, np.int64))

    @staticmethod
    def choose(state: _State, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        if tally.total[0] >= _REFRESH * state.clock[0]:
            state.clock[0], state.clock[1] = tally.total[0], math.log(tally.total[0] / problem.arms)
            rank_all(state.indices, problem.arms, _index, (state,))
        greedy = best(state.scores)
        arm = greedy if state.lead[0] < 0 else best(state.indices)
        state.lead[0] += 3 if arm == greedy else -1
        return arm

    @staticmethod
    def observe(state: _State, problem: Problem, tally: Tally, arm: int) -> None:
        rank_by_score(state.scores, problem, tally, arm)
        count, is_out = max(1, tally.counts[arm]), tally.labels[arm] == BAD
        state.margins[arm] = -math.inf if is_out else unless_done(problem, tally, arm, margin(arm, problem, tally))
        state.log_counts[arm], state.rates[arm] = math.log(count), state.width * state.width / count
        rank(state.indices, arm, float(_index(arm, state)))

    @staticmethod
    def recommend(state: _State, problem: Problem, tally: Tally) -> int:
        return moderated_recommendation(problem, tally) if state.moderated else usual_recommendation(problem, tally)
