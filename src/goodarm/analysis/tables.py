"""A verdict on results that were collected elsewhere."""

import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from goodarm import checks
from goodarm.analysis.item_tables import empty_cells, item_table, on_other_items, with_absent_items
from goodarm.analysis.units import by_units, scope_of
from goodarm.core.answers import STATUS_WORDS, Answer
from goodarm.costs import Costs
from goodarm.designs.items import ItemTable, item_set
from goodarm.errors import GoodarmWarning, InputError
from goodarm.goals import Goal
from goodarm.goals.base import ONE_ARM
from goodarm.goals.guards import Guard, Guards, checked_guards
from goodarm.outcomes import Number, Outcome, Ratio
from goodarm.premises.counts import Split
from goodarm.question import Question, pose
from goodarm.results import Result
from goodarm.settings import Columns, Reading, given, only_one
from goodarm.study.diagnostics.drift import check_shares, uneven_shares
from goodarm.study.log.applying import apply
from goodarm.study.log.events import Recorded
from goodarm.study.log.settings import new_settings
from goodarm.study.log.state import StudyState
from goodarm.study.premises.tables import batches_of, is_export, table_split, withheld
from goodarm.study.summary import summarise
from goodarm.tables import Observations, Source, read_several
from goodarm.tables.trace import ReadingTrace
from goodarm.wording import marked, setting


def analyze(
    table: Source | Sequence[Source],
    *,
    goal: Goal,
    outcome: Outcome,
    guards: Guards = None,
    costs: Mapping[str, float] | None = None,
    stopping: str = "auto",
    confidence: float | None = None,
    delta: float | None = None,
    max_arms: int | None = None,
    final: bool = False,
    generalize: bool | None = None,
    weights: Mapping[Any, float] | None = None,
    split: Split = None,
    per_column: str | None = None,
    **columns: Unpack[Columns],
) -> Result:
    """Weigh a table of results as one look, and say which arms to try next if that gives no verdict.

    The order of the rows makes no difference, unless it is all that numbers the items. The guarantee holds however
    the trials were chosen, provided that every arm that was tried is there with all of its rows, and that the number
    of arms was settled beforehand. What the reader picked or passed over comes as warnings, and is in `notes`.

    Args:
        table: A file, a pandas or Polars frame, or a mapping from each arm to its results. Or a list of files:
            where they have no column of arms, each is one arm.
        goal, outcome, costs, stopping, confidence, delta: As for `Study`.
        guards: As for `Study`. Each name is a column of the table.
        max_arms: If you may try more arms and analyze again, how many there may be in the end.
        final: The allocation and the number of trials were fixed beforehand, and this is the only look. The classical
            tests then apply, such as Dunnett's, which need fewer trials. Analyzing again with more data voids them.
        generalize: With `item_column`, the verdict is by default about items like these, whose number was settled
            beforehand. With False it is about these scores alone, and is exact.
        weights: With `item_column`, how much each item counts, by its id.
        split: The intended shares of the trials, in the arms' order or by name, or "any". A comparison on thousands
            of trials in unequal shares needs it.
        per_column: With `Number()`, the metric is the sum of the results over the sum of this column, as with `Ratio`.
        columns: How to read the table, where more than one reading is possible: `arm_column`, `value_column`,
            `successes_column`, `total_column`, `counts`, `wide`, `ignore`, `where`, `fill_down`, `cumulative`,
            `summary_rows`, `sheet`, `encoding`, `percent`, `decimal`, `missing`, `values`, `similar_names` and `clip`.
            `blanks` is "skip", or the value that an empty result counts as. `cost_column` gives the costs.
            With `block_column`, arms are compared within its blocks only, and a threshold speaks of a typical block.
            With `item_column`, arms are paired by item, and `reduce` makes one score of an arm's repeats of an item:
            "mean", which is the default, "max", "min" or "pass@K". `weight_column` holds the items' weights, or
            `macro` their subjects, which then count the same.
            With `unit_column`, the rows of one user or plot make one result: `per_unit` is "mean", "sum" or "any".
            If every unit meets several arms, as a site or a passage does, they are paired by it.
            With `covariate_column`, arms are compared on what that number does not predict of their results.
            With `mean_column`, `sd_column` and `total_column`, each row is a summary of some results.

    >>> import goodarm as ga
    >>> ga.analyze({"old": [0, 1] * 20, "new": [1] * 40}, goal=ga.Above(0.7), outcome=ga.Binary()).arm
    'new'
    """
    if per_column is not None and outcome != Ratio(per_column):
        if outcome != Number():
            raise InputError(f"{setting('per_column')} needs {setting('number', True)} as the outcome.")
        outcome = Ratio(per_column)
    proof = {"stopping": stopping, "confidence": confidence, "delta": delta, "max_arms": max_arms}
    look = {"final": final, "generalize": generalize, "weights": weights, "split": split}
    settings: dict[str, Any] = {"goal": goal, "outcome": outcome, "guards": guards, "costs": costs, **proof, **look}
    result = analysis(table, Reading(**columns), **settings)
    for note in [f"The verdict is withheld. {marked(result.withheld)}"] * bool(result.withheld) + result.notes:
        warnings.warn(GoodarmWarning(note), stacklevel=2)
    return result


def analysis(
    table: Source | Sequence[Source],
    reading: Reading,
    *,
    trace: ReadingTrace | None = None,
    final: bool = False,
    generalize: bool | None = None,
    weights: object = None,
    split: Split = None,
    **settings: Any,
) -> Result:
    """Do the work of `analyze`, without its warnings."""
    if reading.covariate_column is not None and isinstance(settings["outcome"], Outcome):
        settings["outcome"] = settings["outcome"].with_covariate()
    outcome, settings["blocks"] = settings["outcome"], reading.block_column is not None
    # Mistakes in the settings are found before a large file is read.
    _check_settings(**settings)
    if checks.flag(final, "final"):
        _check_final(**settings)
    only_one({"weights": weights, **given(reading, "weight_column", "macro")})
    guards = checked_guards(settings.get("guards"))
    seen = read_for(settings["goal"], outcome, table, reading, trace, guards)
    if final and is_export(seen):
        raise InputError(
            f"{seen.place} is a study's export. A study chooses its trials by the results so far, and a final look "
            "does not hold for those. Use the study's own verdict. If all trials were fixed beforehand, delete the "
            'column "asked_at".'
        )
    if seen.units is not None:
        seen, changed = by_units(seen, settings["goal"], outcome, guards)
        settings |= changed
        outcome = settings["outcome"]
    final = final and seen.items is None  # items get one paired look in any case
    if seen.items is None:
        item_set(None, generalize=generalize, weights=weights)
    elif outcome.columns:
        raise InputError(f"{seen.place} has items, and its results have further columns. Record it in a study.")
    elif not seen.items.ids:
        raise InputError(f"{seen.place} has no item with a result. Give a table with results.")
    else:
        about = True if generalize is None else generalize
        seen, settings["items"] = item_table(seen, weights, macro=reading.macro is not None, generalize=about)
        seen = with_absent_items(seen, reading.blanks, outcome)
    if seen.costs is not None:
        only_one({setting("costs"): settings.get("costs"), setting("cost_column"): True})
        settings["costs"] = seen.costs
    order = sorted(range(len(seen.names)), key=lambda arm: _natural(seen.names[arm]))
    names = [seen.names[arm] for arm in order]
    question = pose(names, method="auto", budget=None, one_look=True, factors=seen.factors(names), **settings)
    shares, notes = table_split(split, seen, names), [*seen.notes, *uneven_shares(seen)]
    seen = seen._replace(names=names, arms=np.argsort(order)[seen.arms], blanks=seen.blanks[order], notes=notes)
    result = replace(_verdict(question, seen, final=final), _scope=scope_of(seen, question.design))
    if question.stopping == "none":
        return result
    found = [] if result.arm is None else result.good if question.goal.ranks or final else [result.arm]
    answer = Answer(
        STATUS_WORDS.index(result.verdict), tuple(map({n: at for at, n in enumerate(names)}.__getitem__, found))
    )
    if question.goal.claims == ONE_ARM and seen.blocks is None and (batches := batches_of(seen)) is not None:
        result = replace(result, batches=len(np.unique(batches[np.isin(seen.arms, answer.arms[:1] or seen.arms)])))
    return result._withholding(withheld(question, seen, answer, shares, reading.ignore))


def _verdict(question: Question, seen: Observations, *, final: bool) -> Result:
    names, arms, notes = seen.names, seen.arms, list(seen.notes)
    if final:
        from goodarm.analysis.final.guarded import guarded_result  # SciPy is slow to load
        from goodarm.analysis.final.look import final_result

        return (guarded_result if question.guards else final_result)(question, seen)
    event = Recorded(arms, seen.values, seen.times, seen.items.numbers if seen.items else seen.blocks, seen.sds)
    event.columns = seen.columns
    state = _weighed(question, names, event)
    if isinstance(design := question.design, ItemTable):
        notes += empty_cells(names, arms, design.count, generalize=design.generalize, is_decided=state.is_decided)
        if state.is_decided and not design.generalize:
            general = replace(question, design=replace(design, generalize=True))
            notes.append(on_other_items(state, _weighed(general, names, event)))
    ids = seen.items.ids if seen.items else None
    return summarise(state, ids=ids, ordered=False, notes=notes, missing=seen.missing, read=seen.read)


def read_for(
    goal: Goal | None,
    outcome: Outcome | None,
    table: Source | Sequence[Source],
    reading: Reading,
    trace: ReadingTrace | None,
    guards: Sequence[Guard] = (),
) -> Observations:
    """Read a table, and refuse one that would mislead, as far as the question is known."""
    seen = read_several(table, reading, outcome=outcome, guards=guards, trace=trace)
    for each in filter(None, (goal, *(guard.goal for guard in guards))):
        check_shares(seen, each)
    return seen


def _weighed(question: Question, names: Sequence[str], event: Recorded) -> StudyState:
    state = StudyState(new_settings(question, dict.fromkeys(names), 0, auto=True), watched=False)
    apply(state, event)
    return state


def _check_settings(goal: Any, outcome: Any, costs: Costs = None, **settings: Any) -> None:
    arms = outcome.example_arms() if isinstance(outcome, Outcome) else ["arm"]
    if isinstance(goal, Goal) and arms == ["arm"]:
        arms = goal.example_arms() or arms
    checked_guards(settings.pop("guards", None))
    pose(arms, goal=goal, outcome=outcome, costs=dict.fromkeys(arms, 1), method="auto", budget=None, **settings)


def _check_final(stopping: str = "auto", max_arms: int | None = None, **_: Any) -> None:
    final = setting("final")
    if max_arms is not None:
        raise InputError(f"With {final}, no more arms can follow. Leave out {setting('max_arms')}, or {final}.")
    if stopping != "auto":
        raise InputError(f"{final} uses a classical test, and no stopping rule. Leave out {setting('stopping')}.")


def _natural(name: str) -> tuple[str, str]:
    """Sort "arm 2" before "arm 10"."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name.casefold()), name
