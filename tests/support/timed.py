"""Searches in rounds on simulated times, which drift and stall."""

import numpy as np

import goodarm as ga
from goodarm.designs.rounds import rounds_for

# How slow the machine is at a run's place in the search.
DRIFTS = {
    "steady": lambda run: 1.0,
    "slows by 20%": lambda run: 1.2 if run > 60 else 1.0,
    "drifts": lambda run: 1 + run / 500,
    "alternates": lambda run: 1.3 if run % 2 else 1.0,  # the first of each two runs is slow
}
NO_SLOWER = ga.Beats("old", by=-0.02, relative=True, minimize=True)


def in_rounds(arms, goal, q=0.5, **settings):
    rounds = rounds_for(q, compares=goal.centre is None)
    return ga.Study(arms, goal=goal, outcome=ga.Quantile(q), blocks=rounds, method="uniform", **settings)


def run_rounds(study, seconds):
    while not study.done:
        study.tell_batch([(trial, seconds(trial)) for trial in study.ask_batch(10)])
    return study.result()


def timed(usual, goal, drift, seed, *, q=0.5, **settings):
    """Search among commands with these usual times and 3% noise, of whose runs one in 50 takes five times as long."""
    rng = np.random.default_rng(seed)

    def seconds(trial):
        return usual[trial.arm] * DRIFTS[drift](trial.id) * rng.normal(1, 0.03) * (5 if rng.random() < 0.02 else 1)

    return run_rounds(in_rounds(list(usual), goal, q, seed=seed, **settings), seconds)
