"""The studies in tests/study/format_3, which hold what that format adds.

`python -m tests.support.format_3` stores those that are not there yet. Once the format is released, never delete one.
"""

import enum
import warnings

import goodarm as ga
from goodarm.designs.rounds import PairedRounds, PooledRounds, Rounds
from goodarm.study.copies.making import copy_study
from goodarm.study.copies.posing import Changes
from goodarm.study.log.formats import FORMAT
from goodarm.study.log.opening import opened
from goodarm.study.score import Cached
from goodarm.study.study import commands_of
from tests.support.format_2 import (
    BINARY,
    BOUNDED,
    ITEMS,
    KNOWN,
    MEANS,
    Fixtures,
    go_on,
    in_blocks,
    over_items,
    plain,
    upload,
)
from tests.support.history import with_history

PROMPTS = {arm: f"Answer in the style {arm}." for arm in "abcd"}
STOP_WORDS = {arm: {"stop": frozenset({arm, "END"})} for arm in "abcd"}  # JSON has no sets
FEW_ITEMS = dict(list(ITEMS.items())[:80])  # so that the closing bets begin
Colour = enum.Enum("Colour", "RED BLUE")
BUTTONS = dict(zip("abcd", ga.grid(colour=Colour, size=[1, 4]).values(), strict=True))


def with_a_late_level(study):
    study.add_arm("late", config={"colour": Colour.RED, "size": 2})
    plain(study)


def traffic(*visits):
    rows = (f"{arm},{round(MEANS[arm] * count)},{count}" for arm, count in zip("abcd", visits, strict=True))
    return upload("visits.csv", "arm,sales,visits", *rows)


def with_a_late_config(study):
    study.add_arm("late", config={"stop": frozenset({"late"})})
    plain(study)


def unevenly_split(study):
    study.record_file(
        traffic(4000, 2000, 1000, 1000), arm_column="arm", successes_column="sales", total_column="visits"
    )
    plain(study)


def with_blanks_and_days(study):
    cells = ((day, arm, turn) for day in (1, 2, 3) for arm in "abcd" for turn in range(3))
    rows = (
        f"2024-03-0{day},{arm},{'' if (day, turn) == (2, 0) else round(MEANS[arm] + ((day + turn) % 3 - 1) / 8, 3)}"
        for day, arm, turn in cells
    )
    study.record_file(upload("days.csv", "date,arm,y", *rows), arm_column="arm", value_column="y")
    study.declare(blanks="skip")
    plain(study)


def with_a_series(study):
    """Four growing exports. The rows of two that are undone stay until the last is undone too."""
    for days in (1, 2, 3, 4):
        rows = (f"2024-03-0{day},{arm},{round(MEANS[arm] * 10)},10" for day in range(1, days + 1) for arm in "abcd")
        columns = {"arm_column": "arm", "successes_column": "sales", "total_column": "visits", "key_column": "day"}
        study.record_file(upload("days.csv", "day,arm,sales,visits", *rows), replace=True, **columns)
    for change in (2, 3, 4):
        study.undo(change)
    plain(study)


def of_a_large_sample(study):
    """Enough results to start, of which some are summed up."""
    for arm in "abcd":
        study.record(arm, [round(MEANS[arm] * (turn % 7) ** 2 / 13, 3) for turn in range(160)])
    columns = {"arm_column": "arm", "mean_column": "mean", "sd_column": "sd", "total_column": "n"}
    study.record_file(upload("means.csv", "arm,mean,sd,n", "c,0.1512,0.14,50"), new=True, **columns)
    plain(study)


def of_users(study):
    rows = (
        f"{arm},{round(MEANS[arm] * (1 + user % 5)) + user % 2},{1 + user % 5}" for arm in "abcd" for user in range(150)
    )
    study.record_file(upload("users.csv", "arm,clicks,sessions", *rows), arm_column="arm", value_column="clicks")
    plain(study)


def with_guards(study):
    go_on(study, 4, 5)
    study.amend(2, ga.Score(1, guards={"tar": 0.125}))
    study.ask_batch(2)


def from_a_cache(study):
    study.tell_batch((trial, Cached(1, cost=0.5)) for trial in study.ask_batch(2))
    go_on(study, 10, 4)
    plain(study)


def copied(study):
    """Put in its place a copy of a study that had the wrong control, and no blocks."""
    original = ga.Study(list("abcd"), goal=ga.Beats("b"), outcome=BOUNDED, seed=7)
    plain(original)
    original.amend(3, 0.5)
    study.close()
    (path := FIXTURES.folder / "copy.db").unlink()
    copy_study(commands_of(original).queries, Changes(goal=ga.Beats("a"), blocks=True), path)
    study._attach(opened(path), None)


def timed(rounds, goal, q):
    return in_blocks, {"goal": goal, "outcome": ga.Quantile(q), "blocks": rounds, "method": "uniform"}


EASE = [[item % 2 for item in range(200)], [item % 5 for item in range(200)]]
SUBJECTS = {id_: {"subject": "law" if number % 4 else "maths"} for number, id_ in enumerate(ITEMS)}
ON_ITEMS = {"goal": ga.Beats("a"), "outcome": BINARY}
GUARDS = {"tar": (ga.Below(0.7), BOUNDED), "cost": (ga.Beats("a", by=-0.3, minimize=True), BOUNDED)}
STUDIES = {
    "number": (of_a_large_sample, {"goal": ga.Beats("a"), "outcome": ga.Number()}),
    "ratio": (of_users, {"goal": ga.Beats("a"), "outcome": ga.Ratio("sessions")}),
    "block_means": (in_blocks, {"goal": ga.Above(0.5), "outcome": BOUNDED, "blocks": 3}),
    "salted_items": (over_items, {"arms": PROMPTS, "goal": ga.Beats("a"), "outcome": BINARY, "items": FEW_ITEMS}),
    "pinned": (with_a_late_config, {"arms": STOP_WORDS, "goal": ga.Above(0.6), "outcome": BINARY, "max_arms": 5}),
    "factors": (
        with_a_late_level,
        {"arms": BUTTONS, "goal": ga.Above(0.6), "outcome": BINARY, "max_arms": 5, "method": "uniform"},
    ),
    "covariate": (plain, {"goal": ga.Beats("a"), "outcome": ga.Normal(pooled=True, covariate=True)}),
    "split": (unevenly_split, {"goal": ga.Beats("a"), "outcome": BINARY, "split": [4, 2, 1, 1]}),
    "withheld": (unevenly_split, {"goal": ga.Beats("a"), "outcome": BINARY}),
    "quantile": (plain, {"goal": ga.NearBest(0.02, relative=True), "outcome": ga.Quantile(0.75)}),
    "quantile_items": (over_items, {"goal": ga.Beats("a"), "outcome": ga.Quantile(0.5), "items": FEW_ITEMS}),
    "guards": (with_guards, {"goal": ga.Above(0.5), "outcome": BINARY, "guards": GUARDS}),
    "history": (from_a_cache, {**ON_ITEMS, "items": with_history(200, {"a": EASE[0]}, EASE), "generalize": False}),
    "history_of_a_sample": (from_a_cache, {**ON_ITEMS, "items": with_history(200, {}, EASE, generalize=True)}),
    "weights": (over_items, {**ON_ITEMS, "items": ITEMS, "weights": [1, 2, 5] * 50, "generalize": False}),
    "macro": (over_items, {**ON_ITEMS, "items": SUBJECTS, "macro": "subject", "generalize": False}),
    "weighted_sample": (over_items, {**ON_ITEMS, "items": ITEMS, "weights": [1, 2, 5] * 50}),
    "rounds": timed(Rounds(), ga.Below(0.5), 0.5),
    "paired_rounds": timed(PairedRounds(), ga.Beats("a", minimize=True), 0.5),
    "pooled_rounds": timed(PooledRounds(), ga.Beats("a", minimize=True), 0.75),
    "copy": (copied, {"goal": ga.Beats("a"), "outcome": BOUNDED, "blocks": True}),
    "series": (with_a_series, {"goal": ga.NearBest(0.02), "outcome": BINARY}),
    "blanks_and_batches": (with_blanks_and_days, {"goal": ga.NearBest(0.02), "outcome": KNOWN}),
}
FIXTURES = Fixtures(3, STUDIES)

if __name__ == "__main__":
    assert FIXTURES.format == FORMAT, "This release writes another format."
    warnings.simplefilter("ignore", ga.GoodarmWarning)
    FIXTURES.folder.mkdir(exist_ok=True)
    for name in STUDIES:
        if not (FIXTURES.folder / f"{name}.json").exists():
            FIXTURES.store(name)
