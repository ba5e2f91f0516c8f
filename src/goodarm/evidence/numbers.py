"""Evidence on the means of numbers of any shape, from independent trials."""

import math
from collections.abc import Sequence
from typing import Any

from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.tally import Tally
from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.evidence import large_sample
from goodarm.evidence.base import Metric
from goodarm.evidence.independent import IndependentResults
from goodarm.evidence.large_sample import NO_MEAN, Mean
from goodarm.evidence.rule import OURS, Rules
from goodarm.goals.base import Goal
from goodarm.outcomes import Outcome
from goodarm.premises.sample import Doubt, Sample
from goodarm.wording import counted, quote, setting

RULES = Rules(large_sample.ARM, large_sample.PAIR, None)


def waiting_note(
    outcome: Outcome, names: Sequence[str], means: Sequence[Mean], level: float, base: int | None
) -> list[str]:
    """Say how many results the arm that is nearest to its start needs, and why. Arms are compared with a `base`."""
    short: dict[int, tuple[int, int]] = {}  # what each arm needs, and whose skew asks for it
    for rival in range(len(means)):
        pair = (rival,) if base is None else () if rival == base else (rival, base)
        both = means[rival], NO_MEAN if base is None else means[base]
        needed = math.ceil(max(large_sample.needed(level, *both), large_sample.needed(level, *both[::-1])))
        for arm in pair:
            if means[arm].results < needed:
                cause = max(pair, key=lambda each: max(abs(means[each].skew), means[each].supposed))
                short[arm] = min(short.get(arm, (needed, cause)), (needed, cause))
    if not short:
        return []
    arm = min(short, key=lambda arm: short[arm][0] - means[arm].results)
    needed, cause = short[arm]
    whose, (_, _, skew, supposed) = f"of {quote(names[cause])}", means[cause]
    mend = "" if outcome.columns else f" {setting('bounded', ...)}, with a cap, holds at any size."
    if needed <= math.ceil(large_sample.fewest(level)):
        why = "fewer could easily miss a rare, large value"
    elif abs(skew) >= supposed:
        why = f"{'they' if cause == arm else f'those {whose}'} are skewed (skewness {skew:,.1f})"
    elif outcome.columns:
        why = f"a few units {whose} have much of its {quote(outcome.columns[0])}"
    else:
        why = f"a summary hides the skew, so a skewness of {supposed:,.0f} is supposed"
        mend = " The single results would show it, and may need fewer."
    others = f" {counted(len(short) - 1, 'other arm')} also {'has' if len(short) == 2 else 'have'} too few."
    has = f"{quote(names[arm])} has {counted(int(means[arm].results), 'result')}"
    return [f"{has}, and a verdict on it may wait for about {needed:,}: {why}.{others * (len(short) > 1)}{mend}"]


def waiting_in(
    metric: Metric, names: Sequence[str], state: large_sample.State, problem: Problem, proof: Tally
) -> list[str]:
    """Return the `waiting_note` of a study."""
    base = CONTROL if problem.control >= 0 else proof.leader[0] if problem.ranks else None
    means = [large_sample.arm_mean(state, problem, proof, arm) for arm in range(problem.arms)]
    means = [mean._replace(skew=mean.skew * math.copysign(1, metric.scale.unit)) for mean in means]
    return waiting_note(metric.outcome, names, means, state.level, base) if proof.heard[0] else []


class Numbers(IndependentResults):
    """Besides the tally it keeps each arm's skew, which says when the arm's results are enough."""

    serves = "number"
    any_shape = replays = True

    @classmethod
    def rules(cls, goal: Goal, outcome: Outcome, design: Design, name: str) -> Rules | None:
        if outcome.evidence != cls.serves:
            return None
        if not design.is_independent:
            raise InputError(
                f"A large-sample verdict has no proof with {design.name}. Give {setting('bounded', ...)}, with a "
                f"cap if there is no limit. Or, if each arm drew its own trials at random, leave out the {design.name}."
            )
        if name not in OURS:
            raise InputError(f'The stopping rule {quote(name)} needs a known spread. Use "auto".')
        return RULES

    @classmethod
    def noise_doubts(cls, metric: Metric, sample: Sample, suspects: Ints) -> list[Doubt]:
        return []

    def _proven_state(self) -> Any:
        return self.views.state

    def bounds(self) -> tuple[Floats, Floats]:
        return large_sample.bounds(self.state, self.problem, self.proof)

    def waiting(self, names: Sequence[str]) -> list[str]:
        problem, _, proof, state = self.views
        return waiting_in(self.metric, names, state, problem, proof)
