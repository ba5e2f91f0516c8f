"""The labels of a plate's wells, and their key."""

import random

import pytest
from rich.cells import cell_len

from goodarm.web.well_labels import Room, well_labels

ROOMS = [Room(13, 4), Room(11, 4), Room(9, 3), Room(5, 2)]
WORDS = [
    "Staurosporine",
    "Staurosporone",
    "10",
    "100",
    "1000000",
    "nM,",
    "/",
    "#1",
    "#",
    "1",
    "",
    "試験試験試験",
    "a\nb",
    "x" * 40,
]


@pytest.mark.parametrize("room", ROOMS[:3])
@pytest.mark.parametrize("tail", ["", ", in serum-free medium, from the second lot"])
def test_the_dose_is_kept(room, tail):
    doses = {f"Staurosporine {dose} nM, 24 h{tail}": dose for dose in ("10", "100", "1000")}
    lines = well_labels([*doses, "DMSO"], room).lines
    assert all(dose in " ".join(lines[arm]).split() for arm, dose in doses.items())
    assert lines["DMSO"] == ["DMSO"]


def test_a_grids_levels_have_a_line_each_and_only_long_ones_are_in_the_key():
    halides = [f"1-{x}-4-{y}benzene" for x in ("bromo", "iodo") for y in ("ethyl", "methoxy")]
    labels = well_labels([f"{ligand} / MTBD / {x}" for ligand in ("XPhos", "SPhos") for x in halides], Room(11, 4))
    assert sorted(labels.key.values()) == halides
    assert all(" / ".join(labels.key.get(line, line) for line in lines) == arm for arm, lines in labels.lines.items())


@pytest.mark.parametrize("room", ROOMS)
def test_any_labels_fit_differ_and_are_explained(room):
    draws = random.Random(0)
    for _ in range(60):
        names = {" ".join(draws.choices(WORDS, k=draws.randint(1, 7))) for _ in range(draws.randint(1, 20))}
        labels = well_labels(arms := sorted(filter(str.strip, names)), room)
        assert len({"".join("".join(lines).split()) for lines in labels.lines.values()}) == len(arms)
        for arm, lines in labels.lines.items():
            assert len(lines) <= room.lines
            assert max(map(cell_len, lines)) <= room.letters
            rest = " ".join(lines).replace("/", " ")
            for short in sorted(labels.key, key=len, reverse=True):
                rest = rest.replace(short, " ")
            assert set(rest.split()) <= set(arm.replace("\n", r"\n").split())
