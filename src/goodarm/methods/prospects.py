"""What each of many arms promises, by the model across arms, and which to try next (docs/many-arms.md)."""

import math
from typing import NamedTuple

import numpy as np

from goodarm.core.answers import NO_ARM, UNLABELLED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.levels import arm_level, pair_level
from goodarm.core.problem import CONTROL, Problem, first_place
from goodarm.core.ranking import Ranking, best, new_ranking, rank, rank_all
from goodarm.core.scans import At, Each, argmax, fill, larger, reduced, root, smaller, where
from goodarm.core.standing import TINY, replicates, target
from goodarm.core.tally import Tally
from goodarm.factors import Factors
from goodarm.methods import item_luck, model
from goodarm.methods.model import ASKED, HEARD, LEVEL, LINE, MEAN, NOISE, OWN, Fit, new_fit
from goodarm.methods.terms import Terms, terms_of

_REFIT, _ARMS_PER_TRIAL = 1.1, 8192  # a refit waits for a tenth more trials or results, and until its cost is spread
_SWEEPS, _SWEEPS_TO_GUESS, _FEWEST_TO_FIT = 2, 12, 8
_OPTIMISM, _PATIENCE = 1.5, 50.0  # the bonus is 1.5 √(1 + log(1 + t/50)) posterior spreads
# The arms' variance is at least a share of the noise, 0.15/√(1 + t/100), and puts the line within two of their spreads.
_LEAST_SHARE, _FADING, _WITHIN = 0.15, 100.0, 2.0
_FIRST_ITEMS = 4  # that a compared arm meets at once. All begin with the same one, which may tell them nothing
_UNEXPLAINED = 0.5  # the share of an arm's variance over items that is taken to be left, once their ease is allowed for
_OVERHEAD = 1.5  # the log evidence that a mixture costs, beyond its level
# Places in the clock: when the next refit is due, the bonus, the sum of the demands, and how many arms were tried.
_TRIALS, _RESULTS, _BONUS, _DEMAND, _TRIED = range(5)
# Rows of notes: whether an arm is listed as tried, and its N², which the control's must match in sum (Dunnett). On
# items, its results and their sum when it was last seen.
_LISTED, _DEMANDS, _SEEN, _SUM = range(4)


class Prospects(NamedTuple):
    """The model, and the arms in order of their promise."""

    terms: Terms
    fit: Fit
    guess: Fit  # a fit of its own, so that asking for the best guess changes no trial
    tried: Ints  # the arms that have been asked for, but for a control
    means: Floats  # without the luck of their items
    notes: Floats
    luck: Floats
    indices: Ranking
    needed: float  # the z²/2 of a label
    clock: Floats


def new_prospects(problem: Problem, factors: Factors) -> Prospects:
    """Allocate them, with no arm tried."""
    arms, terms = problem.arms, terms_of(factors, problem.arms + problem.retired)
    needed = (pair_level(problem) if problem.control >= 0 else arm_level(problem)) + _OVERHEAD
    fit, guess, luck = new_fit(terms, arms), new_fit(terms, arms), item_luck.new_luck()
    tried, means, notes = np.zeros(arms, np.int64), np.zeros(arms), np.zeros((4, arms))
    return Prospects(terms, fit, guess, tried, means, notes, luck, new_ranking(arms), needed, np.zeros(5))


def _worth(trials: Each, items: int) -> Each:
    """Return how many independent results so many are worth. The last of a set of items leave no doubt of its mean."""
    return trials / larger(1 - trials * (1 / items if items else 0.0), 0.01)


def _precision(at: At, trials: Ints, arms: Ints, sigmas: Floats, noise: float, items: int) -> Each:
    return _worth(trials[arms[at]], items) / _noise(arms[at], sigmas, noise)


def _noise(at: At, sigmas: Floats, noise: float) -> Each:
    """Return the variance of one result: the common one, or the arm's own if that is 0."""
    return where(noise > 0, noise, sigmas[at] * sigmas[at])


def _known(at: At, means: Floats, results: Ints) -> Each:
    return where(results[at] > 0, means[at], 0.0)


def _moment(at: At, means: Floats, results: Ints, arms: Ints, centre: float, power: int) -> Each:
    return (results[arms[at]] > 0) * (means[arms[at]] - centre) ** power


def _room(at: At, means: Floats, results: Ints, arms: Ints) -> Each:
    """Return the squared deviations that an arm's results would have if each were 0 or 1."""
    mean, count = means[arms[at]], results[arms[at]]
    return where(count > 1, count * larger(mean * (1 - mean), 0.0), 0.0)


def _without_luck(at: At, luck: Floats, notes: Floats, results: Ints, positions: Ints, stagger: int) -> Each:
    first = first_place(stagger, positions[at])
    return notes[_SUM][at] / (results[at] + 1e-9) - item_luck.of_run(luck, first, results[at])


def _refit(state: Prospects, fit: Fit, problem: Problem, tally: Tally, sweeps: int) -> None:
    """Fit the model, with the noise as it is near the line. Without a threshold or a control, that is the level."""
    size, numbers, results = int(state.clock[_TRIED]), fit.numbers, tally.results
    some, arms, centre, items = max(size, 1), state.tried, 0.0, problem.most_trials
    if not problem.stagger:  # in blocks and on items, one arm's results move the others' means
        fill(state.means, _known, (tally.means, results))
    heard = reduced(np.add, some, _moment, (state.means, results, arms, centre, 0))
    centre = reduced(np.add, some, _moment, (state.means, results, arms, centre, 1)) / max(heard, 1.0)
    scatter = reduced(np.add, some, _moment, (state.means, results, arms, centre, 2)) / max(heard - 1, 1.0)
    line = centre if problem.ranks else target(problem, tally.means[CONTROL] if results[CONTROL] else centre)
    noise = (tally.residuals[0] + 0.5 * scatter) / (tally.residuals[1] + 1) + TINY
    if problem.bounded:
        edge = 1 / (results[CONTROL] + 3) if problem.control >= 0 else 1 / (heard + 3) if problem.ranks else 0.0
        rate, squares = min(max(line, edge), 1 - edge), reduced(np.add, some, model.taken, (tally.squares, arms))
        room = reduced(np.add, some, _room, (tally.means, results, arms))
        noise = rate * (1 - rate) * min((squares + 0.1) / (room + 0.1), 1.0)
    elif problem.spread_known:
        noise = problem.sigmas[0] * problem.sigmas[0]
    noise *= _UNEXPLAINED if items else 1.0
    numbers[LINE], numbers[NOISE] = line, noise
    if not heard or not numbers[OWN]:
        numbers[LEVEL] = line
    short = 0.0 if problem.ranks else max(line - numbers[LEVEL], 0.0) / _WITHIN
    least = max(_LEAST_SHARE * noise / math.sqrt(1 + tally.total[0] / _FADING), short * short)
    if heard < _FEWEST_TO_FIT or not numbers[OWN]:
        model.suppose(fit, state.terms.shares, max(noise, scatter, least))
    fill(fit.places[0][:size], model.taken, (problem.positions, arms))
    fill(fit.tried[MEAN][:size], model.taken, (state.means, arms))
    for row in (HEARD, ASKED):
        trials = results if row == HEARD else tally.counts
        fill(fit.tried[row][:size], _precision, (trials, arms, problem.sigmas, _common(fit, problem), items))
    model.refit(fit, state.terms, np.asarray(problem.positions), size, least, sweeps)


def _common(fit: Fit, problem: Problem) -> float:
    return 0.0 if problem.spread_known and not problem.bounded else float(fit.numbers[NOISE])


def _rate(lead: Each, noise: Each, line: float, bounded: bool, spread_known: bool) -> Each:
    """Return about how much log evidence a result brings. However steady they are, a bet wins no more than its odds."""
    rate = 0.5 * lead * lead / noise
    if bounded:
        return smaller(rate, np.log1p(0.9 * lead / max(line, 1e-9)))
    return rate if spread_known else 0.5 * np.log1p(2 * rate)


def _index(at: At, state: Prospects, problem: Problem, tally: Tally) -> Each:
    """Return an arm's optimistic distance from the line, raised where little evidence is lacking."""
    fit, results, counts = state.fit, tally.results[at], tally.counts[at]
    noise, own = _noise(at, problem.sigmas, _common(fit, problem)), fit.numbers[OWN]
    heard, asked = _worth(results, problem.most_trials) / noise, _worth(counts, problem.most_trials) / noise
    distance = model.posterior_mean(fit.expected[at], own, state.means[at], heard) - fit.numbers[LINE]
    spread = root(model.posterior_variance(fit.doubts[at], own, asked))
    index = (distance + state.clock[_BONUS] * spread) / math.sqrt(fit.numbers[NOISE])
    if not problem.ranks:
        rate = _rate(larger(distance, 0.0), noise, fit.numbers[LINE], problem.bounded, problem.spread_known)
        rate = rate / 2 if problem.control >= 0 else rate
        index = where(index > 0, index / larger(state.needed - rate * results, 1.0), index)
        # Where pending trials should settle an arm, the rest of a batch goes elsewhere.
        is_settled = (counts > 1.25 * results + tally.failures[at]) & (rate * counts > 1.25 * state.needed)
        index = where(is_settled, -1e3 - counts, index)
    if problem.control >= 0 and problem.most_trials:
        index = where((counts > 0) & (counts < _FIRST_ITEMS), 1e3, index)
    if problem.cheapest:
        index = index / (2 + 2 * abs(index)) - problem.tiers[at]
    return where(tally.eligible[at] & (tally.labels[at] == UNLABELLED), index, -math.inf)


def choose(state: Prospects, problem: Problem, tally: Tally) -> int:
    """Return the arm of the largest index, or the control if it is behind, or NO_ARM."""
    clock, results, gap = state.clock, tally.residuals[1] + tally.heard[0], problem.arms // _ARMS_PER_TRIAL
    if tally.total[0] >= clock[_TRIALS] or results >= clock[_RESULTS]:
        clock[_TRIALS], clock[_RESULTS] = _REFIT * tally.total[0] + gap + 1, _REFIT * results + gap + 1
        clock[_BONUS] = _OPTIMISM * math.sqrt(1 + math.log1p(tally.total[0] / _PATIENCE))
        if problem.stagger:
            item_luck.refit(state.luck, problem.most_trials)
            fill(
                state.means, _without_luck, (state.luck, state.notes, tally.results, problem.positions, problem.stagger)
            )
        _refit(state, state.fit, problem, tally, _SWEEPS)
        rank_all(state.indices, problem.arms, _index, (state, problem, tally))
        if problem.control >= 0:
            rank(state.indices, CONTROL, -math.inf)
    arm = best(state.indices)
    if state.indices.scores[1] == -math.inf:
        return NO_ARM
    if problem.control < 0 or not tally.eligible[CONTROL]:
        return arm
    if problem.most_trials and tally.counts[CONTROL] <= tally.counts[arm]:  # they are compared on items that both have
        return CONTROL
    return CONTROL if replicates(problem, tally, CONTROL) ** 2 < max(clock[_DEMAND], 1.0) else arm


def observe(state: Prospects, problem: Problem, tally: Tally, arm: int) -> None:
    """Catch up with an arm."""
    notes, fit, clock, results = state.notes, state.fit, state.clock, tally.results[arm]
    if problem.control >= 0 and arm == CONTROL:
        return
    if tally.counts[arm] and not notes[_LISTED, arm]:
        state.tried[int(clock[_TRIED])], notes[_LISTED, arm] = arm, 1.0
        clock[_TRIED] += 1
    if not problem.stagger:
        state.means[arm] = _known(arm, tally.means, tally.results)
    elif results > notes[_SEEN, arm]:
        seen, total, first = int(notes[_SEEN, arm]), results * tally.means[arm], problem.positions[arm]
        if fit.numbers[OWN]:
            first, precision = first_place(problem.stagger, first), seen / fit.numbers[NOISE]
            excess = (total - notes[_SUM, arm]) / (results - seen)
            excess -= model.posterior_mean(fit.expected[arm], fit.numbers[OWN], state.means[arm], precision)
            item_luck.note(state.luck, problem.most_trials, first + seen, first + results, excess)
        notes[_SEEN, arm], notes[_SUM, arm] = results, total
        state.means[arm] = _without_luck(arm, state.luck, notes, tally.results, problem.positions, problem.stagger)
    if problem.control >= 0:
        demand = float(replicates(problem, tally, arm) ** 2) if tally.labels[arm] == UNLABELLED else 0.0
        clock[_DEMAND] += demand - notes[_DEMANDS, arm]
        notes[_DEMANDS, arm] = demand
    if tally.total[0] < problem.modelled and fit.numbers[OWN]:
        rank(state.indices, arm, float(_index(arm, state, problem, tally)))


def _mean_if_heard(at: At, fit: Fit, means: Floats, results: Ints, sigmas: Floats, noise: float, items: int) -> Each:
    precision = _worth(results[at], items) / _noise(at, sigmas, noise)
    mean = model.posterior_mean(fit.expected[at], fit.numbers[OWN], means[at], precision)
    return where(results[at] > 0, mean, -math.inf)


def best_guess(state: Prospects, problem: Problem, tally: Tally) -> int:
    """Return the arm of the largest posterior mean, among those with results."""
    _refit(state, state.guess, problem, tally, _SWEEPS_TO_GUESS)
    known = state.guess, state.means, tally.results, problem.sigmas, _common(state.guess, problem), problem.most_trials
    return argmax(_mean_if_heard, problem.arms, NO_ARM, known)
