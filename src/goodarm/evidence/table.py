"""Which evidence serves which design, outcome, claim and stopping rule. Other combinations are refused."""

from collections.abc import Callable
from typing import Any, NamedTuple

from goodarm import checks
from goodarm.core.answers import UNDECIDED
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.designs import Design
from goodarm.errors import InputError
from goodarm.goals import Goal
from goodarm.goals.base import ANY_PAIR, LEADER, ONE_ARM, Test
from goodarm.outcomes import Outcome
from goodarm.evidence import (
    bets,
    binary_pairs,
    bounded_pairs,
    glr,
    known_spread,
    over_items,
    pooled_spread,
    staked_bets,
    staked_normal,
    unknown_spread,
    within_blocks,
)
from goodarm.evidence.rule import Bounds, Rule
from goodarm.wording import quote

NAMES = ("auto", "stakes", "mixture", "glr", "glr-tables", "heuristic", "none")
# What `auto` has picked in any release, the present choice last. It resumes a study that has one of them.
AUTO = ("mixture", "stakes")


class _Rules(NamedTuple):
    one_arm: Rule | None
    leader: Rule | None
    lows: Bounds | None
    any_pair: Rule | None = None  # if it is not the leader's

    def for_claims(self, claims: str) -> Rule | None:
        return {ONE_ARM: self.one_arm, LEADER: self.leader, ANY_PAIR: self.any_pair or self.leader}[claims]


_WITHIN_BLOCKS = _Rules(None, within_blocks.PAIR, within_blocks.lows)
_MIXTURES = {
    ("independent", "binary"): _Rules(bets.ARM, binary_pairs.PAIR, bets.lows, bounded_pairs.ANY_PAIR),
    ("independent", "bounded"): _Rules(bets.ARM, bounded_pairs.PAIR, bets.lows, bounded_pairs.ANY_PAIR),
    ("independent", "known"): _Rules(known_spread.ARM, known_spread.PAIR, known_spread.lows),
    ("independent", "unknown"): _Rules(unknown_spread.ARM, unknown_spread.PAIR, unknown_spread.lows),
    ("independent", "pooled"): _Rules(pooled_spread.ARM, pooled_spread.PAIR, pooled_spread.lows),
    **{("blocks", evidence): _WITHIN_BLOCKS for evidence in ("binary", "bounded", "known", "pooled")},
    **{("items", evidence): _Rules(over_items.ARM, over_items.PAIR, bets.lows) for evidence in ("binary", "bounded")},
}
# Where `stakes` has nothing better, it is the mixture.
_STAKES = {
    ("independent", "binary"): _Rules(bets.SPLIT_ARM, staked_bets.BINARY, bets.split_lows, bounded_pairs.ANY_PAIR),
    ("independent", "bounded"): _Rules(bets.SPLIT_ARM, staked_bets.BOUNDED, bets.split_lows, bounded_pairs.ANY_PAIR),
    ("independent", "known"): _Rules(staked_normal.ARM, staked_normal.PAIR, staked_normal.lows, staked_normal.ANY_PAIR),
}
_RATIOS = {
    "glr": _Rules(glr.ARM, glr.PAIR, glr.lows),
    "glr-tables": _Rules(glr.ARM_TABLES, None, glr.tables_lows),
    "heuristic": _Rules(glr.ARM_HEURISTIC, glr.PAIR_HEURISTIC, None),
}
_NO_RULE = Rule(lambda problem, priors: (), glr.label)


class Stopping(NamedTuple):
    """All that a study needs to weigh its results. `review` and `decide` are the goal's, unless it never stops."""

    rule: Rule
    review: Callable[[Test, Any, Problem, Tally, int], None]
    decide: Callable[[Test, Any, Problem, Tally], int]
    proven: bool
    proven_rule: Rule  # `rule` itself if that is proven, else the mixture
    lows: Bounds


def resolved(name: object) -> str:
    """Return the name of the rule that a user's word stands for."""
    name = checks.one_of(name, "stopping rule", NAMES)
    return AUTO[-1] if name == "auto" else name


def stopping_for(name: str, goal: Goal, outcome: Outcome, design: Design, *, by_bounds: bool = False) -> Stopping:
    """Return the parts of a stopping rule, or say why it does not apply. `by_bounds` asks for LUCB's own stop."""
    key = design.name, outcome.evidence
    if design.averages:  # blocks' means are independent results, whose spread no sigma of one trial gives
        key = "independent", "bounded" if outcome.is_bounded else "unknown"
    mixture = (_MIXTURES | _STAKES if name == "stakes" else _MIXTURES).get(key)
    if mixture is None or (fallback := mixture.for_claims(goal.claims)) is None:
        raise InputError(design.without_evidence)
    if name in _RATIOS and outcome.evidence in ("unknown", "pooled"):
        raise InputError(f'The stopping rule {quote(name)} needs a known spread. Give sigma, or use "auto".')
    if name in _RATIOS and design.name != "independent":
        raise InputError(f'The stopping rule {quote(name)} is for independent trials. With {design.name}, use "auto".')
    is_paired, rules = goal.claims != ONE_ARM, _RATIOS.get(name, mixture)
    rule = rules.for_claims(goal.claims)
    if rule is None:
        raise InputError(f'The stopping rule {quote(name)} is for a threshold only. Use "auto" or "glr".')
    if by_bounds and rule.test is glr.beats:
        rule = rule._replace(test=glr.clears_bounds)
    assert mixture.lows is not None
    lows = mixture.lows if is_paired else rules.lows or mixture.lows
    if name == "none":
        return Stopping(_NO_RULE, Goal.review, _never, False, fallback, lows)
    proven = name != "heuristic"
    return Stopping(
        rule,
        rule.review or goal.steps.review,
        rule.decide or goal.steps.decide,
        proven,
        rule if proven else fallback,
        lows,
    )


def _never(test: Test, state: Any, problem: Problem, tally: Tally) -> int:
    return UNDECIDED
