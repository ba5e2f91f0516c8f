"""The studies in tests/study/format_2: the calls that began them, and how each goes on. Never store them again."""

import json
import random
import warnings
from pathlib import Path
from typing import NamedTuple

import goodarm as ga
from goodarm.study.score import Substitute
from goodarm.tables import Upload

MEANS = {"a": 0.4, "b": 0.85, "c": 0.15, "d": 0.7, "late": 0.5}
COSTS = {"a": 1, "b": 5, "c": 0.5, "d": 2}
ITEMS = {f"q{number}": f"question {number}" for number in range(150)}
BINARY, BOUNDED, KNOWN, POOLED = ga.Binary(), ga.Bounded(0, 1), ga.Normal(0.2), ga.Normal(pooled=True)


def value_of(trial, outcome):
    """Return a result that depends on nothing but the trial."""
    rng, mean = random.Random(trial.seed), MEANS[trial.arm]
    if outcome == BINARY:
        return float(rng.random() < mean)
    level = 0.05 * ((trial.block or 0) % 3 - 1)
    luck = [rng.random() - 0.5 for _ in range(3)]
    value = round(min(1.0, max(0.0, mean + level + sum(luck) / 3)), 3)
    if isinstance(outcome, ga.Ratio):
        return ga.Score(2 * value, columns={outcome.per: rng.randint(1, 3)})
    return ga.Score(value, covariate=round(0.5 + sum(luck[:2]) / 3, 3)) if outcome.covariate else value


def score_of(trial, question):
    """Add a number for each guard, which goes with the value."""
    value = value_of(trial, question.outcome)
    if not question.guards:
        return value
    return ga.Score(value, guards={guard.name: round(value / 2 + trial.seed % 7 / 20, 3) for guard in question.guards})


def go_on(study, batches, size=1):
    """Run that many batches, past any verdict. Return their trials as one text: arms, with items or blocks."""
    question, trials = study.question, []
    with warnings.catch_warnings(action="ignore", category=ga.GoodarmWarning):
        for _ in range(batches):
            batch = study.ask_batch(max(size, 3 if question.design.blocked else 1))
            study.tell_batch((trial, score_of(trial, question)) for trial in batch)
            trials += batch
    return " ".join(f"{trial.arm}{trial.item_id or trial.block or ''}" for trial in trials)


def exported(study):
    """Return the export as JSON would carry it."""
    return json.loads(study.export().write_json())


def upload(name, *lines):
    return Upload(name, "\n".join(lines).encode())


def plain(study):
    """Batches, a failure, a cancellation, and a result that waits for a pending trial."""
    outcome, first = study.question.outcome, study.ask_batch(6)
    study.fail(first[0])
    study.cancel(first[1])
    study.tell_batch((trial, value_of(trial, outcome)) for trial in reversed(first[2:]))
    go_on(study, 4, 5)
    go_on(study, 2)
    last = study.ask_batch(3)[-1]
    study.tell(last, value_of(last, outcome))


def priced(study):
    study.tell(study.ask(), ga.Score(1, cost=0.25, info={"model": "small"}))
    study.tell(study.ask(), Substitute(0))
    study.add_arm("late", config={"dose": 2}, cost=3)
    study.set_budget(900, max_cost=5000)
    plain(study)


def in_blocks(study):
    rows = [f"{day},{arm},{MEANS[arm] + day / 50:.2f}" for day in (1, 2) for arm in "abcd"]
    study.record_file(upload("days.csv", "day,arm,y", *rows), arm_column="arm", value_column="y", block_column="day")
    plain(study)


def summed_up(study):
    rows = "a,0.41,0.15,9", "b,0.8,0.12,7", "c,0.2,0.1,4"
    columns = {"arm_column": "arm", "mean_column": "mean", "sd_column": "sd", "total_column": "n"}
    study.record_file(upload("means.csv", "arm,mean,sd,n", *rows), **columns)
    plain(study)


def over_items(study):
    study.record("c", {"q7": 0, "q70": 1})
    plain(study)


def revised(study):
    go_on(study, 3, 4)
    study.add_arm("late")
    study.retire("d")
    study.undo(study.changes()[-1])
    study.record("c", [0.9, 0.95])
    study.undo(study.changes()[-1])
    study.amend(2, 0.5)
    study.amend(3, None)
    study.amend(4, "failed")
    study.retire("b")
    study.undo(2)
    study.tell_batch((trial, 0.5) for trial in study.pending())
    plain(study)


def uploaded(study):
    def table(*days):
        rows = (f"{day},{arm},{round(MEANS[arm] * 20) + day + more},25" for day, more in days for arm in "abc")
        return upload("visits.csv", "day,arm,sales,visits", *rows)

    columns = {"arm_column": "arm", "successes_column": "sales", "total_column": "visits", "key_column": "day"}
    study.record_file(table((1, 0), (2, 0)), **columns)
    study.record_file(table((1, 0), (2, 1), (3, 0)), replace=True, **columns)
    study.amend(study.export()["id"][-1], None)
    plain(study)


# Each study's life, and the keywords of its call. All leave the method and the stopping rule to `auto`.
STUDIES = {
    "above_binary": (plain, {"goal": ga.Above(0.5), "outcome": BINARY}),
    "below_known": (plain, {"goal": ga.Below(0.5, label_all=True), "outcome": KNOWN}),
    "above_unknown": (plain, {"goal": ga.Above(0.6), "outcome": ga.Normal()}),
    "near_best_binary": (plain, {"goal": ga.NearBest(0.2), "outcome": BINARY}),
    "near_best_bounded": (plain, {"goal": ga.NearBest(0.2), "outcome": BOUNDED}),
    "near_best_known": (plain, {"goal": ga.NearBest(0.02), "outcome": KNOWN}),
    "beats": (plain, {"goal": ga.Beats("a", 0.05), "outcome": BOUNDED}),
    "beats_relative": (plain, {"goal": ga.Beats("a", 0.1, relative=True, minimize=True), "outcome": KNOWN}),
    "top": (plain, {"goal": ga.NearBest(0.05, top=2), "outcome": KNOWN}),
    "cheapest": (
        priced,
        {"goal": ga.Above(0.5, cheapest=True), "outcome": KNOWN, "costs": COSTS, "max_cost": 4000, "max_arms": 5},
    ),
    "pooled": (plain, {"goal": ga.NearBest(0.05), "outcome": POOLED}),
    "pooled_summaries": (summed_up, {"goal": ga.Above(0.6), "outcome": POOLED}),
    "bounded_summaries": (summed_up, {"goal": ga.Beats("a"), "outcome": BOUNDED}),
    "blocks": (in_blocks, {"goal": ga.Beats("a"), "outcome": POOLED, "blocks": 3}),
    "items": (over_items, {"goal": ga.NearBest(0.25), "outcome": BINARY, "items": ITEMS}),
    "items_generalized": (over_items, {"goal": ga.Beats("a"), "outcome": BOUNDED, "items": ITEMS, "generalize": True}),
    "revised": (revised, {"goal": ga.NearBest(0.1), "outcome": KNOWN, "max_arms": 5}),
    "uploads": (uploaded, {"goal": ga.NearBest(0.02), "outcome": BINARY}),
}
BATCHES, SIZE = 40, 3  # with which each goes on


def finish_pending(study):
    study.tell_batch((trial, score_of(trial, study.question)) for trial in study.pending())


def pending_of(study):
    return [[trial.id, trial.arm, trial.index, trial.seed, trial.item_id, trial.block] for trial in study.pending()]


class Fixtures(NamedTuple):
    """One format's studies, each a life and the keywords of its call."""

    format: int
    studies: dict

    @property
    def folder(self):
        return Path(__file__).parents[1] / "study" / f"format_{self.format}"

    def called(self, name, storage, **changes):
        """Begin a study, or resume it by the same call."""
        return ga.Study(
            **{"arms": list("abcd"), **self.studies[name][1], **changes}, seed=7, storage=storage, resume=True
        )

    def store(self, name):
        (path := self.folder / f"{name}.db").unlink(missing_ok=True)
        with self.called(name, path) as study:
            self.studies[name][0](study)
        data = path.read_bytes()
        with study:  # what it must give comes from the study that has lived it, and not from a replay
            expected = {"result": study.result().to_dict(), "pending": pending_of(study), "export": exported(study)}
            finish_pending(study)
            expected |= {"next": go_on(study, BATCHES, SIZE), "then": study.result().to_dict()}
        path.write_bytes(data)
        path.with_suffix(".json").write_text(json.dumps(expected, separators=(",", ":")) + "\n", encoding="utf-8")


FIXTURES = Fixtures(2, STUDIES)
