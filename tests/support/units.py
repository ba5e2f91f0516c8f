"""Tables in which no arm is better for a typical unit, though their rows say otherwise."""

import numpy as np
import polars as pl

from goodarm.analysis.tables import analysis
from goodarm.settings import Reading


def heavy_users(rng, users=300):
    """Sessions of users who each have a rate of their own. A few have hundreds."""
    sessions = np.minimum(rng.pareto(1.1, users) + 1, 500).astype(int)
    user = np.repeat(np.arange(users), sessions)
    arms, rates = rng.choice(["a", "b"], users), rng.beta(0.5, 1.5, users)
    return pl.DataFrame({"user_id": user, "arm": arms[user], "y": 1 * (rng.random(len(user)) < rates[user])})


def passages(rng, count=40, questions=25):
    """Two models on the same questions. Each happens to suit some passages."""
    passage, question, arm = np.indices((count, questions, 2)).reshape(3, -1)
    passed = rng.random(len(arm)) < rng.beta(1, 1, (count, 2))[passage, arm]
    ids = {"passage": passage, "question": passage * questions + question}
    return pl.DataFrame({**ids, "arm": np.array(["a", "b"])[arm], "y": 1 * passed})


def shuffled_within_sites(table, rng):
    """Give the varieties of a sorghum trial each other's names, anew at each site."""
    names = table["gen"].unique().sort().to_list()
    sites = table.partition_by("env")
    return pl.concat(site.with_columns(pl.col("gen").replace(names, rng.permutation(names))) for site in sites)


def found_rate(tables, *, goal, outcome, final=False, **columns):
    """Return the share of tables with a winner."""
    settings = {"goal": goal, "outcome": outcome, "stopping": "auto", "confidence": None, "delta": None, "final": final}
    return float(np.mean([analysis(table, Reading(**columns), **settings).arm is not None for table in tables]))


def found_while_growing(rows, rng, looks, **settings):
    """Say whether any of some exports has a winner, where each adds rows to users who are there already."""
    rows = rows[rng.permutation(len(rows))]
    return found_rate((rows[: look * len(rows) // looks] for look in range(1, looks + 1)), **settings) > 0
