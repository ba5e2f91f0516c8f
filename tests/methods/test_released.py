"""A method's name fixes its trials for ever. released.tsv was written by the release that introduced each row."""

import csv
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.methods.registry import METHODS
from tests.support.pinned import OUTCOMES, fingerprint

GOALS = {
    "above": ga.Above(0.5),
    "below": ga.Below(0.35, tolerance=0.05),
    "label-all": ga.Above(0.5, label_all=True),
    "near-best": ga.NearBest(0.15),
    "lowest": ga.NearBest(0, minimize=True),
    "beats": ga.Beats("a", 0.05),
    "lift": ga.Beats("a", -0.1, relative=True, label_all=True),
    "top": ga.NearBest(0.2, top=2),
}
ROWS = list(csv.DictReader(Path(__file__).with_name("released.tsv").read_text().splitlines(), delimiter="\t"))


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row['method']} {row['goal']}")
@pytest.mark.slow
def test_a_named_method_chooses_as_it_did_when_it_was_released(row):
    settings = {"goal": GOALS[row["goal"]], "method": row["method"], "stopping": "mixture", "delta": 0.2, "seed": 7}
    for name, outcome in OUTCOMES.items():
        study = ga.Study(list("abcde"), outcome=outcome, budget=200, max_arms=6, **settings)
        assert fingerprint(study, name) == row[name], name


def test_every_method_has_a_row():
    """One that needs a design is pinned by the stored studies that have it."""
    assert {kind.name for kind in METHODS if not kind.designs} <= {row["method"] for row in ROWS}
