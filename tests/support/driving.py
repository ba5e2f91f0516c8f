"""Ways to run a study in a test."""

import numpy as np

import goodarm as ga


def names(count):
    return [str(arm) for arm in range(count)]


def normal_arms(means, seed=0, sigma=1):
    rng = np.random.default_rng(seed)
    return lambda trial: means[int(trial.arm)] + sigma * rng.standard_normal()


def binary_arms(rates, seed=0):
    rng = np.random.default_rng(seed)
    return lambda trial: rng.random() < rates[int(trial.arm)]


def drive(study, evaluate, limit=10**6):
    """Run one trial at a time until the study is done. Return each trial's arm number and value."""
    history = []
    while not study.done and len(history) < limit:
        trial = study.ask()
        history.append((int(trial.arm), evaluate(trial)))
        study.tell(trial, history[-1][1])
    return history


def steps(method, means, *, goal, trials=300, seed=0, **settings):
    """Run a method on unit normal arms. After the first round, yield the counts, the means and the arm chosen."""
    settings = {"stopping": "none", **settings}
    study = ga.Study(
        names(len(means)), goal=goal, outcome=ga.Normal(1), method=method, budget=trials, seed=seed, **settings
    )
    counts, sums = np.zeros(len(means)), np.zeros(len(means))
    for arm, value in drive(study, normal_arms(means, seed)):
        if counts.all():
            yield counts.copy(), sums / counts, arm
        counts[arm] += 1
        sums[arm] += value
