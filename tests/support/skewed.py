"""Skewed results with known means, and how often `Number()` errs on them a hair from the margin."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import goodarm as ga
from goodarm.analysis.final.cells import CellMatrix
from goodarm.analysis.final.large_sample import ratio_cells
from goodarm.analysis.final.look import weigh
from goodarm.core.answers import FOUND
from goodarm.core.groups import NO_STRATUM
from goodarm.core.records import Records
from goodarm.question import pose
from goodarm.study.engine import Engine

HAIR = 1e-9
NAMES = ["old", "new"]
SPLITS = {"one arm": 0, "equal": 1, "90/10": 9}  # the control's results for each of the other arm's


class Law(NamedTuple):
    """Results that are 0, but for a `share` of them. By `enough` of an arm's results, most studies have started."""

    draw: Callable
    mean: float
    enough: int
    share: float = 1.0

    def rows(self, rng, arm, size):
        values = self.draw(rng, rng.binomial(size, self.share))
        rows = (
            np.full(len(values) + 1, arm),
            np.append(values, 0.0),
            np.append(np.ones(len(values)), size - len(values)),
        )
        return [each[rows[2] > 0] for each in rows]


def lognormal(sigma, enough, share=1.0):
    return Law(lambda rng, size: rng.lognormal(0, sigma, size), share * math.exp(sigma**2 / 2), enough, share)


def penalties(path):
    """The WMT scores, negated so that the long tail is the upper one, as in the other laws."""
    cells = [line.split()[1] for line in path.read_text().splitlines()[1:]]
    values = -np.array([float(cell) for cell in cells if cell != "None"])
    return Law(lambda rng, size: rng.choice(values, size), float(values.mean()), 300)


LAWS = {
    "lognormal": lognormal(1, 1000),
    "5% stalls": Law(lambda rng, size: rng.normal(1, 0.03, size) + 2 * (rng.random(size) < 0.05), 1.1, 800),
    "99% zeros": lognormal(1, 50_000, 0.01),
}


def question_of(law, split, *, lower, names):
    """Ask for a gain that is just not there. `lower` is the side on which a missing tail misleads."""
    goal = ga.Below(law.mean - HAIR) if lower else ga.Above(law.mean + HAIR)
    goal = ga.Beats("old", HAIR, minimize=lower) if split else goal
    settings = {"method": "uniform", "stopping": "auto", "confidence": None, "delta": 0.05, "budget": None}
    return pose(names, goal=goal, outcome=ga.Number(), **settings)


def _drawn(law, rng, split, size):
    parts = [law.rows(rng, 0, split * size), law.rows(rng, 1, size)] if split else [law.rows(rng, 0, size)]
    return Records.of(*map(np.concatenate, zip(*parts, strict=True)), NO_STRATUM)


def anytime_errors(law, split, runs, *, lower=True, looks=20):
    """Count wrong verdicts, with looks up to three times `enough`."""
    names, rng, errors = NAMES if split else NAMES[1:], np.random.default_rng(0), 0
    question = question_of(law, split, lower=lower, names=names)
    steps = np.diff(np.geomspace(max(100, law.enough / 20), 3 * law.enough, looks).astype(int), prepend=0)
    for run in range(runs):
        engine = Engine(question, names, run)
        errors += any(engine.look(_drawn(law, rng, split, step)).status == FOUND for step in steps)
    return errors


def final_errors(law, split, runs, size, *, lower=True):
    """Count wrong verdicts of one look at `size` results of the smaller arm."""
    names, rng, errors = NAMES if split else NAMES[1:], np.random.default_rng(0), 0
    question = question_of(law, split, lower=lower, names=names)
    for _ in range(runs):
        cells = CellMatrix.of(len(names), *_drawn(law, rng, split, size)[:3], None)
        errors += weigh(question, names, cells)[1].answer.status == FOUND
    return errors


def heavy_users(rng, size):
    """Return each user's clicks and sessions. A few have most of the sessions, and those click more."""
    sessions = np.ceil(rng.lognormal(0.5, 1.2, size))
    return rng.binomial(sessions.astype(int), rng.beta(1 + np.log(sessions), 6)).astype(float), sessions


def ratio_errors(split, runs, sizes, *, lower, final):
    """Count wrong verdicts between two equal arms of heavy users, with a look at each of these sizes."""
    settings = {"method": "uniform", "stopping": "auto", "confidence": None, "delta": 0.05, "budget": None}
    question = pose(NAMES, goal=ga.Beats("old", HAIR, minimize=lower), outcome=ga.Ratio("sessions"), **settings)
    rng, errors = np.random.default_rng(0), 0

    def drawn(size):
        clicks, sessions = heavy_users(rng, (split + 1) * size)
        return Records.of(np.repeat([0, 1], [split * size, size]), clicks, 1, NO_STRATUM, {"sessions": sessions})

    for run in range(runs):
        if final:
            errors += weigh(question, NAMES, ratio_cells(2, drawn(sizes[-1]), "sessions"))[1].answer.status == FOUND
        else:
            engine = Engine(question, NAMES, run)
            errors += any(engine.look(drawn(step)).status == FOUND for step in np.diff(sizes, prepend=0))
    return errors
