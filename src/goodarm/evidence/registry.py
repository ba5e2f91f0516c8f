"""Which evidence serves which goal, outcome, design and stopping rule. Other combinations are refused."""

from typing import Any

from goodarm import checks
from goodarm.core.answers import UNDECIDED
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.evidence import glr
from goodarm.evidence.base import Evidence
from goodarm.evidence.block_means import MeansOfBlocks
from goodarm.evidence.blocks import WithinBlocks
from goodarm.evidence.covariates import AdjustedBets, AdjustedNormals, AdjustedNumbers
from goodarm.evidence.following import FOLLOWING
from goodarm.evidence.hedged import HedgedItems
from goodarm.evidence.independent import IndependentResults
from goodarm.evidence.item_quantiles import QuantilesOverItems
from goodarm.evidence.items import OverItems
from goodarm.evidence.numbers import Numbers
from goodarm.evidence.quantiles import Quantiles
from goodarm.evidence.ratios import Ratios
from goodarm.evidence.rounds import QuantilesInRounds, SignsInRounds, ThresholdInRounds
from goodarm.evidence.rule import OURS, Rule, Stopping, no_state
from goodarm.evidence.weighted import WeightedItems
from goodarm.goals.base import ONE_ARM, Goal, Test
from goodarm.outcomes import Outcome
from goodarm.wording import quote

EVIDENCE: list[type[Evidence]] = [
    WeightedItems,
    AdjustedBets,
    AdjustedNumbers,
    AdjustedNormals,
    IndependentResults,
    MeansOfBlocks,
    WithinBlocks,
    HedgedItems,
    OverItems,
    Numbers,
    Ratios,
    ThresholdInRounds,
    SignsInRounds,
    QuantilesInRounds,
    Quantiles,
    QuantilesOverItems,
]

NAMES = ("auto", "stakes", "mixture", "glr", "glr-tables", "heuristic", "none")
# What `auto` has picked in any release, the present choice last. It resumes a study that has one of them.
AUTO = OURS


def resolved(name: object) -> str:
    """Return the name of the rule that a user's word stands for."""
    name = checks.one_of(name, "stopping rule", NAMES)
    return AUTO[-1] if name == "auto" else name


def evidence_for(goal: Goal, outcome: Outcome, design: Design) -> type[Evidence]:
    """Return the kind of evidence that has a proof for this question, or say what would have one."""
    for kind in EVIDENCE:
        if (rules := kind.rules(goal, outcome, design, "mixture")) and rules.for_claims(goal.claims):
            return kind
    raise InputError(design.without_evidence)


def stopping_for(
    name: str, goal: Goal, outcome: Outcome, design: Design, *, by_bounds: bool = False, following: bool = False
) -> Stopping:
    """Return the parts of a stopping rule, or say why it does not apply.

    `by_bounds` asks for LUCB's own stop, and `following` for stakes that follow the search.
    """
    kind = evidence_for(goal, outcome, design)
    ours = kind.rules(goal, outcome, design, name if name in OURS else "mixture")
    fallback = ours and ours.for_claims(goal.claims)
    assert ours is not None
    assert fallback is not None
    beats = ours.leader and ours.leader.test
    if name == "none":
        return Stopping(Rule(no_state, glr.label), Goal.review, _never, False, fallback, ours.lows, beats)
    if (rules := kind.rules(goal, outcome, design, name)) is None:
        raise InputError(f'The stopping rule {quote(name)} is for independent trials. With {design.name}, use "auto".')
    if (rule := rules.for_claims(goal.claims)) is None:
        raise InputError(f'The stopping rule {quote(name)} is for a threshold only. Use "auto" or "glr".')
    if by_bounds and rule.test is glr.beats and not goal.is_relative:
        rule = rule._replace(test=glr.clears_bounds)
    rule = FOLLOWING[rule] if following else rule
    steps, proven = goal.steps, name != "heuristic"
    lows = (goal.claims == ONE_ARM and rules.lows) or ours.lows
    review, decide = rule.review or steps.review, rule.decide or steps.decide
    return Stopping(rule, review, decide, proven, rule if proven else fallback, lows, beats)


def _never(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    return UNDECIDED
