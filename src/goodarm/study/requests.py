"""From what a user says to an event. Everything is checked here, before anything changes."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from goodarm import checks
from goodarm.costs import checked_cost, checked_limit
from goodarm.designs import Items
from goodarm.errors import BudgetError, InputError, WaitError, nothing_recorded
from goodarm.outcomes.typed import CLOSINGS
from goodarm.premises.counts import checked_split
from goodarm.study.log.events import Amended, ArmAdded, Ask, BudgetSet, Declared, Disposition, Recorded, Retired, Told
from goodarm.study.log.settings import AbsentMethod, storable
from goodarm.study.log.state import StudyState
from goodarm.study.score import Score, Substitute, checked_score
from goodarm.study.trial import Trial, trial_seed
from goodarm.wording import plain, quote, suggest


def named_arms(arms: object) -> dict[str, Any]:
    """Return each arm's config by name, from a list of names or a mapping."""
    if isinstance(arms, str | bytes | set | frozenset) or not isinstance(arms, Iterable):
        raise InputError(
            f"The arms are {quote(arms)}. Give a list of names, or a mapping from each name to its config."
        )
    configs: dict[str, Any] = {}
    for name in arms:
        if checks.arm_name(name) in configs:
            raise InputError(f"The arm {quote(name)} is listed twice. Give each arm a name of its own.")
        configs[str(name)] = arms[name] if isinstance(arms, Mapping) else None
        checks.arm_count(len(configs))
    return configs


def arm_number(state: StudyState, name: object) -> int:
    """Return the number of a named arm."""
    if not isinstance(name, str) or name not in state.numbers:
        raise InputError(f"There is no arm {quote(name)}. {suggest(str(name), state.names)}")
    return state.numbers[name]


def row_of(state: StudyState, trial: object) -> int:
    """Return the ledger's row for a trial or its id."""
    id_ = trial.id if isinstance(trial, Trial) else checks.whole(trial, "The trial's id", least=0)
    if not 1 <= id_ <= len(state.ledger.arms):
        ids = f"Ids run from 1 to {len(state.ledger)}." if len(state.ledger) else "Ask for one first."
        raise InputError(f"There is no trial {id_}. {ids}")
    if isinstance(trial, Trial):
        ours = state.names[state.ledger.arms[id_ - 1]], trial_seed(state.seed, id_)
        if (trial.arm, trial.seed) != ours:
            raise InputError(
                f"Trial {id_} of {quote(trial.arm)} is from another study. Tell the study that asked for it."
            )
    return id_ - 1


def asking(state: StudyState, count: int, worker: str | None = None, *, sheet: bool = False) -> Ask:
    """Return the request for up to `count` trials."""
    question = state.question
    if (room := state.room) <= 0:
        if question.max_cost and not state.spending.allows(question.max_cost, 1 + question.design.blocked):
            cause = f"The max_cost of {plain(question.max_cost)} cannot pay for another trial of the dearest arm"
            raise BudgetError(f"{cause}. Raise it with amend --max-cost or set_budget.")
        if state.engine.is_exhausted:
            raise BudgetError("Every item that could change the answer has been asked for. See the study's result.")
        raise BudgetError(
            f"The budget of {question.budget:,} trials is used up. Raise it with amend --budget or set_budget."
        )
    if question.design.blocked and count < 2:
        raise InputError("Each batch is a block, and one trial alone compares nothing. Ask for a whole plate or day.")
    if type(state.question.method) is AbsentMethod:
        name = quote(str(state.question.method))
        raise InputError(f"This study chooses by your own method {name}. To ask, pass it to Study with resume=True.")
    return Ask(int(min(count, room)), worker, sheet)


def must_wait(state: StudyState) -> WaitError:
    """Return the error for a request that came to no trial."""
    name = quote(str(state.question.method))
    return WaitError(f"The method {name} needs the pending results to go on. Tell them, then ask again.")


def telling(state: StudyState, dispositions: Iterable[tuple[int, Disposition]]) -> Told | None:
    """Return the event that closes these rows, leaving out what is already known, or None if all is."""
    news: dict[int, Disposition] = {}
    for row, disposition in dispositions:
        add_disposition(state, news, row, disposition)
    return _told(news)


def _told(news: dict[int, Disposition]) -> Told | None:
    return Told(tuple(news), tuple(news.values())) if news else None


def scoring(state: StudyState, scores: list[tuple[int, Score]]) -> Told | None:
    """Return the event that gives these rows their checked scores. A trial keeps the cost and info first told."""
    news: dict[int, Disposition] = {}
    is_plain = True
    for row, score in scores:
        add_disposition(state, news, row, score.value)
        is_plain = (
            is_plain and score.cost is None and not (score.info or score.columns) and not isinstance(score, Substitute)
        )
    if (told := _told(news)) is None or is_plain:
        return told
    by_row = dict(reversed(scores))
    new = [by_row[id_ - 1] for id_ in told.ids]
    if any(score.cost is not None for score in new):
        told.costs = [score.cost for score in new]
    told.columns = {name: [(score.columns or {})[name] for score in new] for name in state.question.columns} or None
    columns = dict.fromkeys(key for score in new for key in score.info or ())
    told.extra = {key: [(score.info or {}).get(key) for score in new] for key in columns} or None
    told.substituted = [id_ for id_ in told.ids if isinstance(by_row[id_ - 1], Substitute)] or None
    return told


def add_disposition(
    state: StudyState, news: dict[int, Disposition], row: int, disposition: Disposition, *, rounded: bool = False
) -> None:
    """Add a trial's disposition to a batch, if it is new. One that differs from the known is refused."""
    known = news.get(row + 1, state.disposition_of(row))
    if known is None:
        news[row + 1] = disposition
    elif not is_same(known, disposition, rounded=rounded):
        if row + 1 in news:
            raise InputError(
                f"Trial {row + 1} is there twice, as {known!r} and {disposition!r}. Keep one. Nothing was recorded."
            )
        was = f"was {known}" if isinstance(known, str) else f"already has the result {known!r}"
        raise InputError(f"Trial {row + 1} {was}. To change that, use amend. Nothing was recorded.")


def is_same(known: Disposition, given: Disposition, *, rounded: bool) -> bool:
    """Say whether a disposition repeats the known one. It may be `rounded` to the 15 digits that spreadsheets keep."""
    if isinstance(known, str) or isinstance(given, str):
        return known == given or (known, given) == ("dropped", "failed")
    return known == given or (rounded and given in (float(f"{known:.15g}"), float(f"{known:.16g}")))


def checked_result(state: StudyState, trial: object, value: object) -> tuple[int, Score]:
    """Return a trial's row and its score."""
    row = row_of(state, trial)
    try:
        return row, checked_score(value, state.question, f"The result of trial {row + 1}")
    except InputError as error:
        raise InputError(f"{error} Nothing was recorded.") from None


def checked_value(state: StudyState, trial: object, value: object) -> tuple[int, float]:
    """Return a trial's row and its bare value."""
    row, score = checked_result(state, trial, value)
    return row, score.value


def checked_results(state: StudyState, results: object) -> list[tuple[int, Score]]:
    """Return the rows and values of a batch of (trial, value) pairs, or of a mapping from trials to values."""
    pairs = results.items() if isinstance(results, Mapping) else results
    if not isinstance(pairs, Iterable):
        raise InputError(f"The batch is {quote(results)}. Give (trial, value) pairs.")
    checked = []
    for place, pair in enumerate(pairs, 1):
        with nothing_recorded(f"Row {place} of the batch: "):
            if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
                raise InputError(f"It is {quote(pair)}. Give (trial, value) pairs.")
            checked.append(checked_result(state, *pair))
    return checked


def recording(state: StudyState, arm: object, values: object) -> Recorded | None:
    """Return the event for an arm's results that nobody asked for."""
    number = arm_number(state, arm)
    if state.question.design.cancels_levels:
        raise InputError(
            "Arms are compared within blocks, so one arm's results alone count for nothing. "
            "Record a table that has a column of blocks (record --file FILE --block-column COL)."
        )
    if isinstance(state.question.design, Items):
        return _recording_items(state, number, values, state.question.design)
    if isinstance(values, Mapping | set | frozenset):
        raise InputError(f"The results of {quote(arm)} are a {type(values).__name__}. Give a list of numbers.")
    listed: Any = values if checks.is_many(values) else [values]
    name = quote(arm)
    with nothing_recorded():
        scores = [checked_score(value, state.question, f"Result {at} of {name}") for at, value in enumerate(listed, 1)]
    return _recorded(state, number, scores, [0] * len(scores) if state.question.design.blocked else None)


def _recorded(state: StudyState, arm: int, scores: list[Score], strata: list[int] | None) -> Recorded | None:
    if any(score.cost is not None or score.info for score in scores):
        raise InputError("Only a trial that was asked for keeps a cost and info. Leave them out. Nothing was recorded.")
    columns = {name: [(score.columns or {})[name] for score in scores] for name in state.question.columns}
    event = Recorded([arm] * len(scores), [score.value for score in scores], strata=strata, columns=columns or None)
    return event if scores else None


def _recording_items(state: StudyState, arm: int, values: object, design: Items) -> Recorded | None:
    name = quote(state.names[arm])
    if not isinstance(values, Mapping):
        raise InputError(
            f"Each result of {name} belongs to an item. Give a mapping from items' ids to results, or record a table "
            "that has a column of items (record --file FILE --item-column COL)."
        )
    with nothing_recorded():
        scores = [checked_score(values[id_], state.question, f"The result of item {quote(id_)}") for id_ in values]
        items = new_items(state, design, [arm] * len(scores), values)
    return _recorded(state, arm, scores, items)


def item_number(design: Items, id_: object) -> int:
    """Return the number of the item with that id, or refuse."""
    if (item := design.number_of(id_)) is None:
        raise InputError(f"The study has no item {quote(id_)}. Its ids are such as {quote(design.id_of(0))}.")
    return item


def new_items(state: StudyState, design: Items, arms: Iterable[int], ids: Iterable[object]) -> list[int]:
    """Return the numbers of the items with these ids, if each is one of the set and new to its arm."""
    met: dict[tuple[int, int], None] = {}
    for arm, id_ in zip(arms, ids, strict=True):
        item = item_number(design, id_)
        if (arm, item) in met or state.is_taken(arm, item):
            raise InputError(
                f"{quote(state.names[arm])} has met the item {quote(id_)} already, and no arm meets one twice. "
                "Leave it out, or tell or amend its trial."
            )
        met[arm, item] = None
    return [item for _, item in met]


def amending(state: StudyState, trial: object, value: object) -> Amended | None:
    """Return the event that corrects a result, drops it if `value` is None, or closes its trial another way."""
    closing = "dropped" if value is None else CLOSINGS.get(value) if isinstance(value, str) else None
    if isinstance(value, Score) and (value.cost is not None or value.info or not value.columns):
        raise InputError("An amendment corrects a value, and keeps the trial's cost and info. Give the value alone.")
    row, columns = row_of(state, trial), None
    kept = {name: column[row] for name, column in state.ledger.columns.items() if not math.isnan(column[row])}
    disposition: Disposition | None = closing
    if disposition is None:
        given = Score(value.value, columns={**kept, **(value.columns or {})}) if isinstance(value, Score) else None
        _, score = checked_result(state, trial, given or Score(value, columns=kept))  # type: ignore[arg-type]
        disposition, columns = score.value, None if (score.columns or {}) == kept else score.columns
    known = state.disposition_of(row)
    if known in ("replaced", "undone"):
        raise InputError(f"Result {row + 1} was {known}, and no longer counts. See history for the change to undo.")
    if closing in CLOSINGS and state.ledger.indices[row] < 0:
        raise InputError(f"Result {row + 1} was recorded, so it has no trial to close. Drop it instead.")
    if known is None:
        raise InputError(f"Trial {row + 1} is still pending, so there is nothing to amend. Use tell.")
    if value is not None and state.ledger.is_count(row) and disposition != state.ledger.values[row]:
        what = "a summary" if row in state.ledger.sds else "one of a row of counts"
        raise InputError(
            f"Result {row + 1} is {what}, so it has no value of its own to amend. Drop it, which "
            "drops the whole row, and record that row's right numbers from a file."
        )
    is_known = known == disposition and row not in state.substituted and not columns
    return None if is_known or (value is None and isinstance(known, str)) else Amended(row + 1, disposition, columns)


def adding(state: StudyState, name: object, config: object, cost: object = None) -> ArmAdded:
    """Return the event that adds an arm."""
    name = checks.arm_name(name)
    if name in state.numbers:
        raise InputError(f"There is already an arm {quote(name)}. Give the new arm a name of its own.")
    if len(state.names) >= state.question.max_arms:
        raise InputError(
            f"The study has all of its {state.question.max_arms:,} arms, and its proof allows for no more. "
            "Start a new study, with room in max_arms for every arm that you may add."
        )
    state.question.outcome.check_new_arm(state.names, name)
    if (cost is None) != (state.question.costs is None):
        mend = "has no costs. Leave the cost out" if cost is not None else "has a cost for each arm. Give the new arm's"
        raise InputError(f"This study {mend}.")
    return ArmAdded(name, storable(config), None if cost is None else checked_cost(cost, name))


def retiring(state: StudyState, name: object) -> Retired | None:
    """Return the event that retires an arm. A verdict that does not select it stands."""
    arm, goal = arm_number(state, name), state.question.goal
    if (name := state.names[arm]) in state.retired:
        return None
    if name == goal.control_name:
        raise InputError(f"{quote(name)} is the control, and every comparison needs it. Start a study with another.")
    if len(state.names) - len(state.retired) <= goal.wanted + (goal.control_name is not None):
        raise InputError(
            f"Without {quote(name)}, too few arms are left for an answer. Add another first, or stop here."
        )
    stands = state.is_decided and arm not in state.answer.arms
    return Retired(name, answer=state.answer if stands else None)


def declaring(state: StudyState, split: object, blanks: object) -> Declared | None:
    """Return the event that says what the checks may take for granted, unless that has been said."""
    if blanks not in (None, "skip"):
        raise InputError(
            f'blanks is {quote(blanks)}. For a study\'s trials it can only be "skip": amend those that have a value.'
        )
    shares, skips = checked_split(split, state.names), blanks is not None and not state.skips_blanks
    event = Declared(None if shares == state.split else shares, "skip" if skips else None)
    return event if event.split or event.blanks else None


def budgeting(state: StudyState, budget: object, max_cost: object = None) -> BudgetSet | None:
    """Return the event that changes the budget or `max_cost`. The budget cannot fall below what was asked for."""
    question, limit = state.question, checked_limit(max_cost, state.question.costs)
    trials = None if budget is None and limit else checks.whole(budget, "The budget", least=max(1, state.spent))
    is_known = trials in (None, question.budget) and limit in (None, question.max_cost)
    return None if is_known else BudgetSet(trials, limit)
