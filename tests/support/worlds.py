"""Draws from a simulated world without a run."""

import numpy as np

from goodarm.question import pose
from goodarm.simulation.simulator import task_of
from goodarm.simulation.world import renew


def world_of(instance, *, spread=0, **settings):
    """Return the true means of one run, and what gives an arm's result in a stratum, both in the user's order."""
    usual = {"outcome": instance.outcome, "method": "auto", "stopping": "auto"}
    question = pose(instance.names, confidence=None, delta=None, budget=None, **usual | settings)
    task, rng = task_of(instance, question, 0, spread), np.random.default_rng(0)
    world, problem = task.staged()
    renew(world, problem, rng, rng)
    task.strata.renew(world, problem, rng)
    slots = np.argsort(problem.positions)
    return world.means[slots], lambda arm, stratum: task.strata.draw(world, problem, slots[arm], stratum, rng)
