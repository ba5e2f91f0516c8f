"""What a request names and says, checked against the state and made into an event. Nothing changes here."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from goodarm import checks
from goodarm.designs import Items
from goodarm.errors import BudgetError, InputError, nothing_recorded
from goodarm.study.ledger import PENDING
from goodarm.study.log.events import Amended, Ask, Recorded, Retired, Told
from goodarm.study.log.settings import AbsentMethod
from goodarm.study.log.state import StudyState
from goodarm.study.score import Cached, Closing, Given, Score, Substitute, checked_score, is_same, shown
from goodarm.study.trial import Trial, trial_seed
from goodarm.wording import action, counted, plain, quote, setting, suggest, term

# What a change does to the verdict: there is none yet, it stands, or it is to be proven anew.
VerdictEffect = Literal["undecided", "stands", "reopens"]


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


def item_number(design: Items, id_: object) -> int:
    """Return the number of the item with that id, or refuse."""
    if (item := design.number_of(id_)) is None:
        raise InputError(f"The study has no item {quote(id_)}. Its ids are such as {quote(design.id_of(0))}.")
    return item


def row_of(state: StudyState, trial: object) -> int:
    """Return the ledger's row for a trial or its id."""
    id_ = trial.id if isinstance(trial, Trial) else checks.whole(trial, "The trial's id", least=0)
    if not 1 <= id_ <= len(state.ledger.arms):
        ids = f"Ids run from 1 to {len(state.ledger)}." if len(state.ledger) else "Ask for one first."
        raise InputError(f"There is no trial {id_}. {ids}")
    if isinstance(trial, Trial) and (
        trial.seed != trial_seed(state.seed, id_) or trial.arm != state.names[state.ledger.arms[id_ - 1]]
    ):
        raise InputError(f"Trial {id_} of {quote(trial.arm)} is from another study. Tell the study that asked for it.")
    return id_ - 1


def held_in(state: StudyState, row: int) -> Score:
    """Return the numbers that the ledger holds in a row, whether they count or not."""
    return Score(state.ledger.values[row], columns=state.ledger.columns_of(row))


def result_of(state: StudyState, row: int) -> Given | None:
    """Return what became of a trial, or None while it is pending."""
    known = state.disposition_of(row)
    return Closing(known) if isinstance(known, str) else None if known is None else held_in(state, row)


def limit_reached(state: StudyState) -> tuple[Literal["budget", "max_cost"] | None, str]:
    """Say why a study has no room for a trial: the setting that would make some, if any would, and a sentence."""
    question = state.question
    if question.max_cost and state.limit == "max_cost":
        limit = plain(question.max_cost)
        return "max_cost", f"The spending limit of {limit} cannot pay for another trial of the dearest arm."
    if state.engine.is_exhausted:
        return None, "Every item that could change the answer has been asked for."
    return "budget", f"The budget of {counted(question.budget or 0, 'trial')} is used up."


def asking(state: StudyState, count: int, worker: str | None = None, *, sheet: bool = False) -> Ask:
    """Return the request for up to `count` trials."""
    question = state.question
    if (room := state.room) <= 0:
        limit, cause = limit_reached(state)
        raising = action("set_budget") if limit == "budget" else action("set_max_cost")
        raise BudgetError(f"{cause} Raise it {raising}." if limit else f"{cause} See the study's result.")
    if question.design.blocked and count < 2:
        raise InputError("Each batch is a block, and one trial alone compares nothing. Ask for a whole plate or day.")
    if type(question.method) is AbsentMethod:
        raise InputError(
            f"This study chooses by your own method {quote(str(question.method))}. Only a program that has it can "
            f"ask for trials, by passing it to Study with {setting('resume', True)}."
        )
    return Ask(count if count <= room else int(room), worker, sheet)


def add_result(state: StudyState, news: dict[int, Given], row: int, given: Given, *, rounded: bool = False) -> None:
    """Add what became of a trial to a batch, by its id, if that is new. One that differs from the known is refused."""
    if state.ledger.statuses[row] == PENDING and row + 1 not in news:
        news[row + 1] = given
    elif not is_same(known := news.get(row + 1) or result_of(state, row), given, rounded=rounded):
        old, new = (shown(each, question=state.question) for each in (known, given))
        if row + 1 in news:
            raise InputError(f"Trial {row + 1} is there twice, as {old} and {new}. Keep one.")
        was = "was already marked as" if isinstance(known, str) else "already has the result"
        raise InputError(f"Trial {row + 1} {was} {old}. To change that, correct it {action('amend')}.")


def telling(news: Mapping[int, Given]) -> Told:
    """Return the event that gives these ids their checked results, or closes them."""
    given = list(news.values())
    told = Told(tuple(news), tuple(each.value if isinstance(each, Score) else str(each) for each in given))
    told.substituted = [id_ for id_, each in news.items() if isinstance(each, Substitute)] or None
    told.cached = [id_ for id_, each in news.items() if isinstance(each, Cached)] or None
    _add_details(told, given)
    return told


def _add_details(event: Told | Recorded, results: Sequence[Given]) -> None:
    """Give an event what its results have beside their values, with None where one has nothing."""
    scores = [each if isinstance(each, Score) else Score(0) for each in results]
    if not any(score.cost is not None or score.info or score.columns for score in scores):
        return

    def by_name(rows: list[Any]) -> Any:
        names = dict.fromkeys(name for row in rows for name in row or ())
        return {name: [(row or {}).get(name) for row in rows] for name in names} or None

    event.costs = [score.cost for score in scores] if any(score.cost is not None for score in scores) else None
    event.columns, event.extra = by_name([each.columns for each in scores]), by_name([each.info for each in scores])


def recording(state: StudyState, arm: object, values: object, items: Sequence[object] = ()) -> Recorded:
    """Return the event for an arm's results that nobody asked for. `items` has their ids, unless a mapping does."""
    number, name, design = arm_number(state, arm), quote(arm), state.question.design
    if design.cancels_levels:
        raise InputError(
            "Arms are compared within blocks, so one arm's results alone count for nothing. "
            f"Record a table that has a column of blocks, {action('record_file')}."
        )
    if isinstance(values, Mapping) and design.has_items:
        items, values = list(values), list(values.values())
    if isinstance(values, Mapping | set | frozenset):
        raise InputError(f"The results of {name} are a {type(values).__name__}. Give a list of numbers.")
    many: Any = values if checks.is_many(values) else [values]
    listed = list(many)
    strata = [0] * len(listed) if design.blocked else None
    with nothing_recorded():
        if isinstance(design, Items):
            if not len({*(strata := [item_number(design, id_) for id_ in items])}) == len(items) == len(listed):
                raise InputError(
                    f"Each result of {name} belongs to an item of its own, and this names "
                    f"{counted(len({*strata}), 'item')} for {counted(len(listed), 'result')}. Give {term('item_ids')}, "
                    f"or record a table that has a column of items, {action('record_file')}."
                )
        elif items:
            raise InputError("This study has no items. Give the results alone.")
        scores = [
            checked_score(
                value,
                state.question,
                f"The result of item {quote(items[at])}" if items else f"Result {at + 1} of {name}",
            )
            for at, value in enumerate(listed)
        ]
    event = Recorded([number] * len(scores), [score.value for score in scores], strata=strata)
    _add_details(event, scores)
    return event


def check_unmet(state: StudyState, event: Recorded) -> None:
    """Refuse results on items that their arm has met."""
    if isinstance(design := state.question.design, Items) and event.strata is not None:
        for arm, item in zip(event.arms, event.strata, strict=True):
            if state.is_taken(arm, item):
                raise InputError(
                    f"{quote(state.names[arm])} has met the item {quote(design.id_of(item))} already, and no arm "
                    "meets one twice. Leave it out, or give or correct the result of its trial. Nothing was recorded."
                )


def amending(state: StudyState, row: int, given: Given) -> Amended | None:
    """Return the event that gives a row another checked result, or closes it another way."""
    known, is_count = result_of(state, row), state.ledger.is_count(row)
    if known in ("replaced", "undone"):
        raise InputError(f"Result {row + 1} was {known}, and no longer counts. Undo that change {action('undo')}.")
    if given in ("failed", "cancelled") and state.ledger.indices[row] < 0:
        raise InputError(f"Result {row + 1} was recorded, so it has no trial to close. Drop it instead.")
    if known is None:
        raise InputError(
            f"Trial {row + 1} is still pending, so there is nothing to correct. Give its result {action('tell')}."
        )
    if is_count and given not in ("dropped", held_in(state, row)):
        what = "a summary" if row in state.ledger.sds else "one of a row of counts"
        raise InputError(
            f"Result {row + 1} is {what}, so it has no value of its own to correct. Drop it, which "
            "drops the whole row, and record that row's right numbers from a file."
        )
    if (known == given and row not in state.substituted) or (given == "dropped" and isinstance(known, str)):
        return None
    return (
        Amended(row + 1, str(given)) if isinstance(given, str) else Amended(row + 1, given.value, given.columns or None)
    )


def retiring(state: StudyState, name: object) -> Retired | None:
    """Return the event that retires an arm. A verdict that does not select it stands."""
    arm, goal = arm_number(state, name), state.question.goal
    if (name := state.names[arm]) in state.retired:
        return None
    if name == state.question.control_name:
        raise InputError(f"{quote(name)} is the control, and every comparison needs it. Start a study with another.")
    if len(state.names) - len(state.retired) <= goal.wanted + (state.question.control_name is not None):
        raise InputError(
            f"Without {quote(name)}, too few arms are left for an answer. Add another first, or stop here."
        )
    stands = state.is_decided and arm not in state.answer.arms
    return Retired(name, answer=state.answer if stands else None)


def effect_of(state: StudyState, retired: str | None) -> VerdictEffect:
    """Say what retiring an arm would do to the verdict, or with None, adding one."""
    if retired is None:
        stands = state.question.goal.outlasts_new_arm(state.answer)
    else:
        stands = (event := retiring(state, retired)) is None or event.answer is not None
    return "undecided" if not state.is_decided else "stands" if stands else "reopens"
