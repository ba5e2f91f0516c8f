"""How often weighted items prove a gain, or one that is not there, beside a weighted paired z-test.

python benchmarks/weights.py [RUNS]
"""

import math
import sys

import numpy as np

from goodarm.core.arrays import Floats
from goodarm.designs.items import Items, ItemTable
from goodarm.designs.weights import by_number
from goodarm.evidence import over_items, weighted_bets
from goodarm.evidence.weighted import Weighted
from goodarm.goals import Beats
from goodarm.outcomes import Binary
from goodarm.question import pose

DELTA, Z, Z_OF_POWER, DISAGREE = 0.05, 1.645, 1.282, 0.25


def by_subject(sizes: Floats) -> Floats:
    """Return the weights of subjects of about these sizes."""
    counts = sizes.astype(int)
    return np.repeat(1 / counts, counts)


def rates(weights: Floats, runs: int) -> list[float]:
    """Return the shares of runs that our test and the z-test pass with a gain, and then without one."""
    count, rng, shares = len(weights), np.random.default_rng(0), weights / weights.sum()
    design = Items(count, weights=by_number(weights.tolist(), range(count)).weights)
    usual = {"method": "auto", "stopping": "auto", "confidence": None, "budget": None}
    question = pose(["old", "new"], goal=Beats("old"), outcome=Binary(), delta=DELTA, items=design, **usual)
    problem = question.problem(["old", "new"], np.arange(2))
    table = ItemTable(count)
    state, claim = over_items.new_weighing(problem, question.priors, table), over_items.ItemClaim(1, 0, 1, 1, 1, True)
    # Light items favour the new arm, and heavy ones the old.
    tilt = np.where(weights < np.median(weights), 0.05, 0.0)
    passed = np.zeros((2, 2))
    for row, gain in enumerate(((Z + Z_OF_POWER) * math.sqrt(DISAGREE * shares @ shares), 0.0)):
        for run in range(runs):
            draws, wins = rng.random(count), (DISAGREE + gain + tilt - shares @ tilt) / 2
            new, old = 1.0 * (draws < wins), 1.0 * ((draws >= wins) & (draws < DISAGREE))
            order, mean = design.order(run), shares @ (new - old)
            ordered = Weighted(design, order)
            bets = weighted_bets.plan(ordered.classes, ordered.of_classes, is_table=True)
            ours = mean > 0 and weighted_bets.on_a_sample(state, bets, claim, new[order], old[order], -math.log(DELTA))
            passed[row] += ours, mean > Z * np.linalg.norm(shares * (new - old - mean))
    return list(passed.ravel() / runs)


def main(runs: int = 500) -> None:
    """Print a row for each kind of weights."""
    cases = {
        "14 subjects of 350 to 1,300": by_subject(np.linspace(350, 1300, 14)),
        "57 subjects of 100 to 600": by_subject(np.geomspace(100, 600, 57)),
        "5 subjects of 20 to 300": by_subject(np.geomspace(20, 300, 5)),
        "30 subjects of 8 to 37": by_subject(np.arange(8, 38.0)),
        "1,000 items of weight 1, 2 or 5": np.repeat([1.0, 2, 5], [600, 300, 100]),
        "1,000 items, all of different weights": np.linspace(1, 10, 1000),
    }
    print("Weights | Found | By the z-test | Found with no gain | By the z-test")
    for name, weights in cases.items():
        print(name, *(f"{rate:.1%}" for rate in rates(weights, runs)), sep=" | ")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
