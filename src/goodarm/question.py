"""A user's settings, checked against each other and translated for the rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Ints
from goodarm.core.levels import good_share
from goodarm.core.problem import Problem, Scale, to_core
from goodarm.costs import Costs, checked_costs, checked_limit
from goodarm.designs import DESIGNS, Design, Independent, Items
from goodarm.designs.blocks import Blocks
from goodarm.errors import InputError
from goodarm.evidence.base import Evidence, Metric
from goodarm.evidence.following import FOLLOWING, reserve_for
from goodarm.evidence.registry import evidence_for, resolved, stopping_for
from goodarm.evidence.rule import OURS, PRIORS, Priors, Stopping
from goodarm.factors import NO_FACTORS, Factors
from goodarm.goals import GOALS, Goal
from goodarm.goals.base import ONE_ARM
from goodarm.goals.guards import Guard, Guards, checked_guards, control_of
from goodarm.methods import learning
from goodarm.methods.base import Method
from goodarm.methods.registry import resolve
from goodarm.outcomes import OUTCOMES, Outcome
from goodarm.wording import marked, quote, setting

_STAGGER = 16
_GUARDED = ("auto", "uniform")  # the methods that can follow several metrics


@dataclass(frozen=True)
class Question:
    """What is asked and how it is to be answered. It is plain data, so it can be stored or sent to a worker.

    `priors` and `design` are for the rules. The other settings are public, with `auto` resolved.
    """

    goal: Goal
    outcome: Outcome
    method: Method
    stopping: str
    delta: float
    budget: int | None
    max_arms: int
    priors: Priors = PRIORS
    design: Design = Independent()  # noqa: RUF009
    costs: Mapping[str, float] | None = None
    max_cost: float | None = None
    factors: Factors = field(default=NO_FACTORS, compare=False, repr=False)
    guards: tuple[Guard, ...] = ()

    @property
    def control_name(self) -> str | None:
        """The arm that the goal or a guard compares the others with, if there is one."""
        return control_of(self.goal, self.guards)

    @property
    def metrics(self) -> list["Question"]:
        """The goal and each guard, as a question by itself."""
        if not self.guards:
            return [self]
        own = replace(self, guards=())
        return [own, *map(own._about, self.guards)]

    def _about(self, guard: Guard) -> "Question":
        design = self.design
        if isinstance(design, Blocks):
            design = _design(design.size or True, None, guard.goal)
        elif isinstance(design, Items):
            design = replace(design, history=None)  # it is of the goal's scores
        priors = evidence_for(guard.goal, guard.outcome, design).priors(
            self.priors._replace(reserve=0.0, following=0.0)
        )
        method = resolve("auto", guard.goal.kind, design.name, guard.outcome.evidence)
        return replace(self, goal=guard.goal, outcome=guard.outcome, design=design, priors=priors, method=method)

    @property
    def text(self) -> str:
        """The question in words."""
        return f"{self.goal.question.removesuffix('?')}{self.outcome.scope}?"

    @property
    def scale(self) -> Scale:
        """The map from the user's outcomes to the rules' outcomes."""
        return self.metric.scale

    @property
    def metric(self) -> Metric:
        """What the evidence needs of it."""
        return Metric(self.goal, self.outcome, self.design, self.priors)

    @property
    def evidence(self) -> type[Evidence]:
        """The kind of evidence that answers it."""
        return evidence_for(self.goal, self.outcome, self.design)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the numbers that each result has besides its value."""
        return *self.outcome.columns, *(guard.name for guard in self.guards)

    @property
    def bounds_stand_alone(self) -> bool:
        """Whether an arm's bounds rest on its own results only, so that they can be followed over time."""
        has_bounds = self.design.has_items or self.parts.lows is not None or self.evidence.replays
        return has_bounds and not (self.design.blocked or self.outcome.pooled)

    @property
    def parts(self) -> Stopping:
        """The parts of the stopping rule."""
        kind = {"by_bounds": self.method.stops_by_bounds, "following": self.priors.following > 0}
        return stopping_for(self.stopping, self.goal, self.outcome, self.design, **kind)

    def steering(self, problem: Problem) -> Method:
        """Return what chooses the trials: the method, with a model across arms before it if there are many."""
        return learning.steering(self.method, self.factors, problem)

    def problem(self, names: Sequence[str], order: Ints) -> Problem:
        """Return the question as the rules see it, where their arm i is `names[order[i]]`.

        Retired arms are left out of the order. A control comes first in it before any rule is run.
        """
        goal, scale, retired = self.goal, self.scale, len(names) - len(order)
        costs = np.ones(len(order)) if self.costs is None else np.array([self.costs[name] for name in names])[order]
        sigmas = self.outcome.sigmas(names)[order] / abs(scale.unit)
        needs_all = goal.label_all or goal.wanted > 1
        problem = Problem(
            arms=len(order),
            max_arms=self.max_arms,
            pairs=goal.pairs(self.max_arms, retired),
            bounds=goal.bounds(self.max_arms, retired),
            wanted=goal.wanted,
            budget=self.budget or 0,
            most_trials=self.design.most_trials,
            delta=self.delta,
            origin=abs(scale.origin / scale.unit),
            unit=abs(scale.unit),
            ranks=goal.ranks,
            label_all=goal.label_all,
            bounded=self.outcome.is_bounded,
            spread_known=not np.isnan(sigmas[0]),
            heuristic=self.stopping == "heuristic",
            sigmas=sigmas,
            positions=order,
            costs=costs,
            tiers=np.unique(costs, return_inverse=True)[1].astype(float) * goal.cheapest,
            max_cost=self.max_cost or math.inf,
            control=-1 if goal.control_name is None else names.index(goal.control_name),
            zero=to_core(scale, 0.0),
            cheapest=goal.cheapest,
            pooled=self.outcome.pooled,
            blocked=self.design.blocked,
            retired=retired,
            modelled=learning.modelled_trials(self.method, len(order), ranks=goal.ranks, needs_all=needs_all),
            reserve=self.priors.following,
            stagger=self.priors.stagger,
            **goal.translated(scale),
        )
        return self.evidence.adapted(problem)


def pose(
    names: Sequence[str],
    *,
    goal: Goal,
    outcome: Outcome,
    method: object,
    stopping: str,
    confidence: float | None,
    delta: float | None,
    budget: int | None,
    max_arms: int | None = None,
    blocks: bool | int = False,
    costs: Costs = None,
    max_cost: float | None = None,
    items: Items | None = None,
    one_look: bool = False,
    factors: Factors = NO_FACTORS,
    guards: Guards = None,
) -> Question:
    """Check settings, alone and against each other."""
    _check_kind(goal, GOALS, "goal")
    _check_kind(outcome, OUTCOMES, "outcome")
    arms = checks.arm_count(len(names))
    goal.check_arms(names)
    design, prices = _design(blocks, items, goal), checked_costs(costs, names)
    if goal.cheapest and prices is None:
        mend = f"Give {setting('costs')}, or a table with a column of costs."
        raise InputError(f"To find the cheapest, each arm needs the price of a trial. {mend}")
    in_all = f"With {setting('max_arms')}, the number of arms"
    question = Question(
        goal=goal,
        outcome=outcome,
        method=resolve(method, goal.kind, design.name, outcome.evidence),
        stopping=resolved(stopping),
        delta=checks.risk(confidence, delta),
        budget=None if budget is None else checks.whole(budget, "The budget"),
        max_arms=arms if max_arms is None else checks.whole(max_arms, in_all, least=arms, most=checks.MOST_ARMS),
        design=design,
        costs=prices,
        max_cost=checked_limit(max_cost, prices),
        factors=factors,
    )
    if goal.ranks and question.max_arms > arms:
        # An arm that is the best may later be outdone by an added one. So each of its bounds may come to matter, and
        # stakes have no one opponent.
        question = replace(question, priors=PRIORS._replace(sides=1 + (outcome.evidence == "unknown"), reserve=0.0))
    question = replace(question, priors=question.evidence.priors(question.priors))
    if one_look:
        question = replace(question, priors=question.priors._replace(reserve=0.0))
    stopping_for(question.stopping, goal, outcome, question.design)
    problem = question.problem(names, np.arange(arms))
    if not outcome.is_bounded:
        outcome.check(goal.tolerance, "The tolerance")
    goal.check(outcome, problem)
    name = quote(str(question.method))
    if problem.label_all and not question.method.labels_all:
        raise InputError(f'The method {name} cannot label every arm. Use "auto", or leave out {setting("label_all")}.')
    if not design.is_independent and question.method.waits:
        raise InputError(f'The method {name} plans its own rounds, which take no heed of {design.name}. Use "auto".')
    if (designs := question.method.designs) and design.name not in designs:
        raise InputError(f'The method {name} is for a study with {" or ".join(designs)}. Use "auto".')
    if question.method.needs_budget and budget is None:
        raise InputError(f'The method {name} plans for a fixed number of trials. Give a budget, or use "auto".')
    question = _for_many_arms(question, problem) if problem.modelled and not one_look else question
    return _with_guards(question, checked, names) if (checked := checked_guards(guards)) else question


def _with_guards(question: Question, guards: tuple[Guard, ...], names: Sequence[str]) -> Question:
    """Check guards against the other settings. All metrics share the trials, so all arms begin at the first item."""
    goal, outcome = question.goal, question.outcome
    control_of(goal, guards)
    if goal.wanted > 1:
        raise InputError(f"With guards, only one arm can be near the best. Leave out {setting('top')}.")
    if question.stopping not in (*OURS, "none"):
        raise InputError(f'The stopping rule {quote(question.stopping)} is for one metric. With guards, use "auto".')
    if question.method not in (resolve(name, goal.kind, question.design.name, outcome.evidence) for name in _GUARDED):
        raise InputError(f'The method {quote(str(question.method))} steers by one metric. With guards, use "auto".')
    question = replace(question, guards=guards, priors=question.priors._replace(stagger=0))
    for guard in guards:
        try:
            if guard.name in outcome.columns:
                raise InputError("The outcome has a column of that name. Give it another.")
            guard.goal.check_arms(names)
            own = question._about(guard)
            stopping_for(own.stopping, own.goal, own.outcome, own.design)
            own.goal.check(own.outcome, own.problem(names, np.arange(len(names))))
        except InputError as error:
            raise InputError(f"The guard {quote(guard.name)}: {marked(error)}") from None
    return question


def _for_many_arms(question: Question, problem: Problem) -> Question:
    """Let δ follow a search for one good arm, and let each arm begin at an item of its own."""
    priors, design = question.priors, question.design
    if design.is_independent and question.parts.rule in FOLLOWING and good_share(problem):
        priors = priors._replace(following=reserve_for(question.max_arms))
    # An arm that is added later must be kept from the items shown so far, which have to be the first in its order.
    if design.has_items and question.goal.claims == ONE_ARM and question.max_arms == problem.arms:
        priors = priors._replace(stagger=min(design.most_trials, _STAGGER))
    return replace(question, priors=priors)


def _design(blocks: object, items: Items | None, goal: Goal) -> Design:
    if items is not None and blocks:
        raise InputError(f"All arms meet the same items, so each is a block already. Leave out {setting('blocks')}.")
    if isinstance(blocks, Design):  # the rounds of a timed search
        return blocks
    is_flag = isinstance(blocks, bool | np.bool_)
    size = bool(blocks) if is_flag else checks.whole(blocks, "blocks, if it is not True or False,", least=2)
    return next(filter(None, (kind.chosen(size, items, compares=goal.claims != ONE_ARM) for kind in DESIGNS[::-1])))


def _check_kind(given: object, kinds: Sequence[type[Goal | Outcome]], what: str) -> None:
    if not isinstance(given, tuple(kinds)):
        *others, last = (kind.usage for kind in kinds)
        raise InputError(f"The {what} is {quote(given)}. Give {', '.join(others)} or {last}.")
