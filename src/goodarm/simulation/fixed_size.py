"""How many trials a test of one look takes, by the normal approximation that the classical sample sizes use.

Each arm has n results, and its mean is off by a standard normal number of standard errors. Given those numbers, a true
claim passes from some √n on. So one set of draws gives the chance of the verdict at every size.
"""

import math
from typing import cast

import numpy as np

from goodarm.core.arrays import Floats, Ints
from goodarm.errors import InputError
from goodarm.goals.labels import Labelling
from goodarm.outcomes import Binary, Normal, Number
from goodarm.question import Question
from goodarm.simulation.plans import Cost
from goodarm.wording import setting

_NUMBERS, _FEWEST_DRAWS, _MOST_DRAWS = 2_000_000, 100, 200_000
_LEADERS = 8  # distinct means that are tried as a near-best answer


def check_fixed(question: Question, batch: int) -> None:
    """Refuse what a test of fixed size has no use for, or no formula."""
    final = setting("final")
    if not isinstance(question.outcome, Binary | Normal | Number):
        raise InputError(
            f"With {final}, a plan knows the size for rates and means only. Leave it out, to plan a study that "
            f"stops by itself. Or give {setting('normal', True)} and {setting('spread')} for a normal mean's size."
        )
    if question.guards or question.outcome.columns:
        raise InputError(f"With {final}, a plan is of one number for each trial. Plan each metric by itself.")
    if question.design.has_items:
        raise InputError(f"A table of items is weighed as one paired look already. Leave out {final}.")
    if question.design.blocked:
        raise InputError(
            f"With {final}, a plan counts no blocks. Leave out {setting('blocks')}, and take the noise within a block."
        )
    if batch > 1:
        raise InputError(f"With {final}, all trials are fixed beforehand. Leave out {setting('batch')}.")


def fixed_cost(question: Question, names: list[str], means: Floats, spread: float | None) -> Cost:
    """Return the trials, in equal numbers for all arms, at which the right verdict has each chance."""
    goal, outcome, arms = question.goal, question.outcome, len(names)
    draws = int(np.clip(_NUMBERS // arms // goal.wanted, _FEWEST_DRAWS, _MOST_DRAWS))
    luck = np.random.default_rng(0).standard_normal((draws, arms))
    sigmas = np.full(arms, spread or math.nan)
    if isinstance(outcome, Normal) and spread is None:
        sigmas = outcome.sigmas(names)
    test = _Test(question, means, sigmas, luck)
    sizes = np.sort(np.maximum(np.ceil(_by_rank(test) if goal.ranks else _by_labels(test, names)), 2))
    if not math.isfinite(sizes[-1]):
        return Cost(endless=True)
    median, q80, q95 = (int(sizes[math.ceil(share * draws) - 1]) for share in (0.5, 0.8, 0.95))
    price = sum((question.costs or {}).values())
    most = min((question.budget or math.inf) / arms, question.max_cost / price if question.max_cost else math.inf)
    return Cost(
        arms * median,
        arms * q95,
        float((sizes <= most).mean()) if most < math.inf else None,
        runs=draws,
        median_cost=price * median if question.costs else None,
        q95_cost=price * q95 if question.costs else None,
        q80=arms * q80,
    )


class _Test:
    """The supposed arms, and each one's luck in each draw."""

    def __init__(self, question: Question, means: Floats, sigmas: Floats, luck: Floats) -> None:
        self.question, self.means, self.luck = question, means, luck
        self.sigmas = _of_rates(means) if question.outcome.is_binary else sigmas

    def critical(self, claims: int, level: float, shared: float) -> float:
        """Return the bar for claims whose statistics have a `shared` correlation: Dunnett's, or else Bonferroni's."""
        from scipy.optimize import brentq
        from scipy.special import ndtr, ndtri

        alone, most = -float(ndtri(level)), -float(ndtri(level / claims))
        if claims == 1 or self.question.outcome.evidence not in ("known", "pooled"):
            return most
        nodes, weights = np.polynomial.hermite_e.hermegauss(96)

        def excess(bar: float) -> float:
            below = ndtr((bar - math.sqrt(shared) * nodes) / math.sqrt(1 - shared)) ** claims
            return float(weights @ (1 - below) / weights.sum() - level)

        return float(brentq(excess, alone - 1, most + 1))

    def sizes(self, base: tuple[Floats, Floats, Floats], ratio: float, offset: float, sign: int, bar: float) -> Floats:
        """Return the n from which each arm is proven to lie beyond ratio·base + offset, or ∞ if it does not.

        `base` is a mean, its results' spread and its luck. All are 0 for a threshold.
        """
        outcome, (mean, sigma, luck), compares = self.question.outcome, base, self.question.goal.centre is None
        lead = self.means - ratio * mean - offset
        spread = np.hypot(self.sigmas, ratio * sigma)
        if outcome.is_binary:  # the test supposes the nearest rates at which the claim is false
            moved = lead / (1 + compares * ratio)
            spread = np.hypot(_of_rates(self.means - moved), compares * ratio * _of_rates(mean + moved))
        shortfall = np.maximum(bar * spread - sign * (self.sigmas * self.luck - ratio * sigma * luck), 0)
        is_true = sign * lead > 1e-12 * (abs(self.means) + abs(offset))
        # Guenther's correction, for a spread that is estimated.
        extra = {"unknown": 1, "pooled": 1 / len(self.means)}.get(outcome.evidence, 0) * bar**2 / 2
        return np.where(is_true, (shortfall / np.where(is_true, lead, 1)) ** 2 + extra, math.inf)


def _of_rates(rates: Floats) -> Floats:
    return np.sqrt(np.maximum(rates * (1 - rates), 0))


def _by_labels(test: _Test, names: list[str]) -> Floats:
    question, goal = test.question, cast(Labelling, test.question.goal)
    is_control = np.array([name == goal.control_name for name in names])
    base = test.means @ is_control, test.sigmas @ is_control, (test.luck @ is_control)[:, None]
    claims, (ratio, offset) = int((~is_control).sum()), goal.boundary(eased=True)
    bar = test.critical(claims, question.delta, is_control.any() * ratio**2 / (1 + ratio**2))
    good = test.sizes(base, ratio, offset, goal.sign, bar)[:, ~is_control]
    bar = test.critical(1, question.delta / claims / 2, 0)
    bad = test.sizes(base, *goal.boundary(eased=False), -goal.sign, bar)[:, ~is_control]
    sizes: Floats = np.minimum(good, bad).max(axis=1)  # every arm has its label
    if goal.label_all:
        return sizes
    if goal.cheapest and question.costs:
        prices = np.array([question.costs[name] for name in names])[~is_control]
        order = np.argsort(prices)
        labelled = np.maximum.accumulate(np.minimum(good, bad)[:, order], axis=1)
        cheaper = np.searchsorted(prices[order], prices)
        good = np.maximum(good, np.where(cheaper > 0, labelled[:, cheaper - 1], 0))
    least: Floats = np.minimum(sizes, good.min(axis=1))
    return least


def _by_rank(test: _Test) -> Floats:
    """A top few is taken to be the truly best arms, and a single answer any of the leaders. Of equals, the luckiest."""
    question, goal, means = test.question, test.question.goal, test.means
    pairs, slack = max(goal.pairs(len(means), 0), 1), goal.sign * goal.tolerance
    bar = test.critical(pairs, question.delta, 0.5) if goal.wanted == 1 else test.critical(1, question.delta / pairs, 0)
    ratio, offset = (1 / (1 - slack), 0.0) if goal.is_relative else (1.0, slack)

    def size_of(top: Ints) -> Floats:
        sizes = np.zeros(len(top))
        for member in np.hsplit(top, goal.wanted):
            base = means[member], test.sigmas[member], np.take_along_axis(test.luck, member, 1)
            behind = test.sizes(base, ratio, offset, -goal.sign, bar)
            np.put_along_axis(behind, top, 0.0, 1)
            sizes = np.maximum(sizes, behind.max(axis=1))
        return sizes

    ranked = np.lexsort((-goal.sign * test.luck, np.broadcast_to(-goal.sign * means, test.luck.shape)))
    firsts = np.unique(np.sort(-goal.sign * means), return_index=True)[1][: _LEADERS if goal.wanted == 1 else 1]
    least: Floats = np.min([size_of(ranked[:, first : first + goal.wanted]) for first in firsts], axis=0)
    return least
