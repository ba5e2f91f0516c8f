"""Studies on items that begin with a history, as a cache gives them one."""

from dataclasses import replace

import numpy as np

import goodarm as ga
from goodarm.designs.history import packed
from goodarm.designs.items import item_set


def with_history(count, own, others=(), *, generalize=False):
    """Return items whose history has these scores, from 0 to 1."""
    items = item_set(count, generalize=generalize)
    text = packed({arm: np.array(row, float) for arm, row in own.items()}, list(np.array(others, float)), 0, 1)
    return items._replace(design=replace(items.design, history=text))


def searched(table, items, goal, **settings):
    """Return a study that was run to its end on a table of scores."""
    study = ga.Study(list(table), goal=goal, outcome=ga.Bounded(0, 1), items=items, **settings)
    while not study.done:
        trial = study.ask()
        study.tell(trial, table[trial.arm][trial.item_id])
    return study
