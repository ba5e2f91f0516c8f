"""Results with covariates, played through a study's engine without its checks."""

import numpy as np

import goodarm as ga
from goodarm.core.answers import FOUND
from goodarm.core.groups import NO_STRATUM
from goodarm.core.records import Records
from goodarm.question import pose
from goodarm.study.engine import Engine


def bell(rng, means, correlation):
    """Normal results with a spread of 1. The covariate has a scale of its own."""
    before, noise = rng.normal(size=(2, len(means)))
    return means + correlation * before + np.sqrt(1 - correlation**2) * noise, 50 + 7 * before


def skewed(rng, means, correlation):
    before, noise = rng.exponential(size=(2, len(means))) - 1
    return means + correlation * before + np.sqrt(1 - correlation**2) * noise, before


def curved(rng, means, correlation):
    """Normal results, and a covariate with a long tail that no line fits."""
    values, before = bell(rng, means, correlation)
    return values, np.exp((before - 50) / 4)


def passes(rng, means, correlation):
    """Passes and fails. The covariate is an earlier one, at a rate of a half."""
    level, other, chance = rng.random((3, len(means)))
    before = np.where(chance < abs(correlation), level, other) < 0.5
    return (level < means).astype(float), (before != (correlation < 0)).astype(float)


def scores(rng, means, correlation):
    """Scores from 0 to 1 with a spread of 0.12, and earlier ones."""
    values, before = bell(rng, np.zeros(len(means)), correlation)
    return (means + 0.12 * values).clip(0, 1), (0.5 + 0.12 * (before - 50) / 7).clip(0, 1)


def evenly(told, arms, size):
    return np.arange(size) % arms


def chasing(told, arms, size):
    """Give nine trials in ten to whichever arm looks worst, so that a lucky one keeps its luck."""
    if not told.results.all():
        return evenly(told, arms, size)
    return np.where(np.arange(size) % 10 < 9, told.means.argmin(), (told.total[0] // size) % arms)


def played(goal, outcome, draw, means, correlation, seed, *, most, size=10, choose=evenly):
    """Return whether a run found an arm, and after how many trials. `means` go by the engine's slots."""
    rng, names = np.random.default_rng(seed), [*"abcdefgh"[: len(means)]]
    settings = {"method": "uniform", "stopping": "auto", "confidence": None, "delta": None, "budget": None}
    engine = Engine(pose(names, goal=goal, outcome=outcome, **settings), names, 0)
    for trials in range(size, most + 1, size):
        slots = choose(engine.evidence.proof, len(means), size)
        values, covariates = draw(rng, np.array(means, float)[slots], correlation)
        columns = {"covariate": covariates} if outcome.covariate else {}
        if status := engine.look(Records.of(engine.problem.positions[slots], values, 1, NO_STRATUM, columns)).status:
            return status == FOUND, trials
    return False, most


# Each outcome, how its results are drawn, and two means that take about a thousand trials to tell apart.
CASES = {
    "Normal()": (ga.Normal(), bell, (0, 0.3)),
    "Normal(pooled=True)": (ga.Normal(pooled=True), bell, (0, 0.3)),
    "Number()": (ga.Number(), skewed, (0, 0.16)),
    "Binary()": (ga.Binary(), passes, (0.5, 0.58)),
    "Bounded(0, 1)": (ga.Bounded(0, 1), scores, (0.5, 0.53)),
}


def mean_trials(case, correlation, runs, size=20):
    """Return the mean trials to a verdict, without a covariate if the correlation is None."""
    outcome, draw, means = CASES[case]
    outcome = outcome.with_covariate(correlation is not None)
    ends = (
        played(ga.Beats("a"), outcome, draw, means, correlation or 0, seed, most=10**5, size=size)
        for seed in range(runs)
    )
    return np.mean([trials for _, trials in ends])


def wrong_rate(outcome, draw, level, correlation, runs, *, margin=0.0, relative=False, most=600, size=20):
    """Return how often an arm a hair short of its margin is found, when the allocation chases its luck."""
    goal = ga.Beats("a", by=margin, relative=relative)
    means = level, (level * (1 + margin) if relative else level + margin) - 1e-9
    play = {"most": most, "size": size, "choose": chasing}
    return np.mean(
        [played(goal, outcome.with_covariate(), draw, means, correlation, seed, **play)[0] for seed in range(runs)]
    )
