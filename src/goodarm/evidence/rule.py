"""What a stopping rule is."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from goodarm.core.arrays import Flags, Floats
from goodarm.core.groups import Group
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.goals.base import ANY_PAIR, LEADER, ONE_ARM, Test

OURS = ("mixture", "stakes")  # the rules that are not the papers'


class Priors(NamedTuple):
    """The constants that evidence rests on. They are fixed before the data, so a study keeps those it began with."""

    rho: float  # the precision of the normal prior on an arm's distance from the threshold
    pair_rho: float  # the same, between two arms
    effect_precision: float  # c², for an unknown spread
    bets: int
    largest_bet: float
    bet_offset: int  # bet j has weight ∝ 1/((j + offset)(j + offset + 1))
    points: int  # of each arm's histogram
    sides: int  # how many of an arm's two bounds a verdict can rest on, for an unknown spread
    beta: float  # of the Beta(β, β) prior on a pass rate
    reserve: float = 0.0  # the most of δ that `stakes` keeps back for the leader
    closing: float = 0.0  # the last share of a sample of items, on which bets aim to win by its end
    following: float = 0.0  # the share of the good labels' δ that follows a search among many arms
    stagger: int = 0  # at how many places in the order of the items many arms begin


PRIORS = Priors(
    rho=10.0,
    pair_rho=3.0,
    effect_precision=1.0,
    bets=20,
    largest_bet=0.9,
    bet_offset=4,
    points=65,
    sides=1,
    beta=0.5,
    reserve=0.7,
    closing=0.75,
)

LowerBounds: TypeAlias = Callable[[Problem, Priors, Tally], Floats]


def no_state(problem: Problem, priors: Priors) -> tuple[()]:
    """Start a rule that keeps nothing, or whose evidence gives it its state."""
    return ()


def ignore(state: Any, *results: Any) -> None:
    """Observe nothing: the tally is all that the rule needs."""


class Rule(NamedTuple):
    """A stopping rule for one kind of claim, outcome and design. It sees the proof tally only.

    For one arm, `test(state, problem, tally, arm)` returns the label that the arm has earned. For two
    arms, `test(state, problem, tally, leader, arm, tolerance)` says whether `arm` is shown to be less than
    `tolerance` above the leader. For any pair it may be given two weights more, `own` and `other`, and says whether
    other·μ_arm < own·μ_leader + tolerance is shown. A state may hold shortcuts, but they never change a test's answer.
    """

    start: Callable[[Problem, Priors], Any]
    test: Callable[..., Any]
    observe: Callable[[Any, int, float, int], None] = ignore  # an arm's result, and how many trials had it
    observe_many: Callable[[Any, Group], None] = ignore
    needs_histogram: bool = False
    effort: int = 0  # what it adds to `Evidence.effort`
    splits_levels: bool = False  # whether its labels are at `core.levels.split_levels`
    review: Callable[..., None] | None = None  # in place of the goal's
    decide: Callable[..., int] | None = None
    due: Callable[[Any], int] | None = None  # the number of results at which its next look must end
    stake: Callable[[Any, Problem, Tally, int], None] | None = None  # as an arm is asked for, while none of it is out
    forfeit: Callable[[Any, int], None] | None = None  # before an arm gets results that nobody asked for
    # Where a test reads nothing of `arm` but its tally: which of an array of arms are sure to pass it, all at once.
    screen: Callable[..., Flags] | None = None
    rough: Callable[[Any, Any], Callable[..., bool]] | None = None  # gives `Shortcuts.rough` for a state and a tally


class Rules(NamedTuple):
    """One stopping rule for each kind of claim, and the bounds on single means that go with them."""

    one_arm: Rule | None
    leader: Rule | None
    lows: LowerBounds | None
    any_pair: Rule | None = None  # if it is not the leader's

    def for_claims(self, claims: str) -> Rule | None:
        return {ONE_ARM: self.one_arm, LEADER: self.leader, ANY_PAIR: self.any_pair or self.leader}[claims]


class Stopping(NamedTuple):
    """All that a study needs to weigh its results. `review` and `decide` are the goal's, unless it never stops."""

    rule: Rule
    review: Callable[[Test, Any, Problem, Tally, int], None]
    decide: Callable[[Test, Any, Problem, Tally], int]
    proven: bool
    proven_rule: Rule  # `rule` itself if that is proven, else the mixture
    lows: Any  # `LowerBounds`, if the evidence has any
    beats: Any  # the proven test of the leader against an arm, for a method. The state must be one that serves it
