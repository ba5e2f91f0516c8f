"""Every write to a study. Each is checked under the log's lock, and bad input changes nothing.

A write that could count twice takes a retry key. With the same content, the key is answered as it was the first time.
With other content it is refused. A write that takes `seen` holds only if the study still stands as its sender saw it.
"""

import math
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec

import numpy as np

from goodarm import checks
from goodarm.costs import checked_cost, checked_limit
from goodarm.errors import GoodarmWarning, InputError, WaitError, nothing_recorded
from goodarm.factors import levels_of
from goodarm.outcomes.typed import CLOSINGS
from goodarm.premises.counts import Split, checked_split
from goodarm.storage.request import one_request
from goodarm.study import requests
from goodarm.study.copies.fit import check_fit
from goodarm.study.files.receipt import Receipt
from goodarm.study.ledger import PENDING
from goodarm.study.log.events import ArmAdded, Ask, Asked, BudgetSet, Declared, Event, Recorded, Told
from goodarm.study.log.settings import storable
from goodarm.study.log.state import StudyState
from goodarm.study.queries import Queries
from goodarm.study.score import Closing, Given, Score, checked_score, further_of, stamp
from goodarm.study.trial import Trial
from goodarm.views.news import IS_WITHHELD, NEEDS_NO_MORE
from goodarm.wording import action, marked, quote, setting

if TYPE_CHECKING:
    from goodarm.study.files.submission import Submission

_Arguments = ParamSpec("_Arguments")


def _command(
    make: Callable[Concatenate["Commands", StudyState, _Arguments], Event | None],
) -> Callable[Concatenate["Commands", _Arguments], bool]:
    """Have a method write the event that it returns for the current state, and say whether there was one."""

    @wraps(make)
    def write(self: "Commands", /, *given: _Arguments.args, **named: _Arguments.kwargs) -> bool:
        return self._journal.write(lambda state: make(self, state, *given, **named)) is not None

    return write


class Commands:
    """What `Study`, the command line, the HTTP interface and the page change a study with."""

    def __init__(self, queries: Queries) -> None:
        self.queries, self._index, self._journal = queries, queries.index, queries.index.journal

    def _once(
        self,
        key: str | None,
        make: Callable[[StudyState], Any],
        is_same: Callable[[StudyState, Any], bool],
        arm: str | None = None,
    ) -> Any:
        """Write what `make` returns, which bears the key, unless the key has an event already. Return either."""
        if key is None:
            return self._journal.write(make)
        earlier = None

        def making(state: StudyState) -> Any:
            nonlocal earlier
            with self._index.reading():
                earlier = self._index.keyed(key, None if arm is None else requests.arm_number(state, arm))
            if earlier is not None and not is_same(state, earlier):
                raise InputError(
                    f"The key {quote(key)} was sent before, with other values. Give a new request a new key, "
                    f"or correct the earlier results {action('amend')}. Nothing was recorded."
                )
            return make(state) if earlier is None else None

        with self._index.reading():
            self._index.keyed(key)  # the slow part, before other writers are kept waiting
        return self._journal.write(making) or earlier

    def ask(self, count: int, *, key: str | None = None, sheet: bool = False, warn: bool = False) -> list[Trial]:
        """Return up to `count` new trials. They may go out on a `sheet`, and may `warn` that they are needless."""

        def asking(state: StudyState) -> Ask:
            request = requests.asking(state, count, sheet=sheet)
            if warn and state.is_over:
                warnings.warn(NEEDS_NO_MORE if state.is_decided else IS_WITHHELD, GoodarmWarning, stacklevel=5)
            if key is not None:
                request.key, request.wanted = key, count
            return request

        event = self._journal.write(asking) if key is None else self._once(key, asking, partial(_asked_for, count))
        if event is None:
            name = quote(str(self.queries.question.method))
            raise WaitError(f"The method {name} needs the pending results to go on. Give them, then ask again.")
        return self.queries.trials(event.ids)

    def tell(self, results: object, place: str = "") -> None:
        """Give trials or ids their results or a `Closing`, as one look. `place` words the number of a bad pair."""
        self._journal.write(lambda state: _telling(state, results, place))

    def tell_one(self, trial: Trial | int, value: object) -> None:
        """Do as `tell`, and sooner where a pending trial gets a bare value that is plainly allowed."""

        def telling(state: StudyState) -> Told | None:
            row, outcome = requests.row_of(state, trial), state.question.outcome
            is_open = state.ledger.statuses[row] == PENDING and not state.ledger.columns
            if is_open and isinstance(value, (float, int)) and abs(value) < math.inf and outcome.accepts(value):
                return Told((row + 1,), (float(value),))
            return _telling(state, [(trial, value)], "")

        self._journal.write(telling)

    def record(self, arm: str, values: object, items: Sequence[object] = (), key: str | None = None) -> None:
        """Add an arm's results that nobody asked for, as one look."""

        def recording(state: StudyState) -> Recorded | None:
            requests.check_unmet(state, event := requests.recording(state, arm, values, items))
            return replace(event, key=key) if event.size else None

        def is_same(state: StudyState, earlier: Recorded) -> bool:
            return replace(earlier, key=None, answer=None, time=None) == requests.recording(state, arm, values, items)

        self._once(key, recording, is_same, arm)

    def upload(self, file: "Submission", split: Split = None, key: str | None = None) -> Receipt:
        """Take what is new in a file, as one look. With the key of a preview, make just that change, or refuse."""

        def write(make: Callable[[StudyState], Any]) -> Any:
            making = make if key is None else lambda state: file.as_previewed(make, state, key)
            return self._once(key, making, lambda *_: file.has_key(key))

        checked_split(split, self.queries.names())
        with one_request():
            receipt = file.taken(self._index, write)
            if split is not None:
                self.declare(split)
        return receipt

    @_command
    def amend(self, state: StudyState, trial: object, value: object, seen: str | None = None) -> Event | None:
        """Correct a result, close its trial another way, or drop it with None. Columns that are not given stay."""
        row = requests.row_of(state, trial)
        if value is None or (isinstance(value, str) and value in CLOSINGS):
            value = Closing("dropped" if value is None else CLOSINGS[value])
        elif not isinstance(value, Closing):
            score: Any = value if isinstance(value, Score) else Score(value)  # type: ignore[arg-type]
            if score.cost is not None or score.info:
                raise InputError("An amendment keeps the trial's cost and info. Give the value alone.")
            held = requests.held_in(state, row).columns.items()
            kept = {name: cell for name, cell in held if not math.isnan(cell)}
            value = Score(score.value, columns=kept | further_of(score, "The result"))
        with nothing_recorded():
            given = _checked(state, row, value)
        if seen is not None and stamp(known := requests.result_of(state, row)) != seen and known != given:
            raise InputError(f"Someone else has changed result {row + 1} meanwhile. Yours was not saved.")
        event = requests.amending(state, row, given)
        if event is not None and state.ledger.is_count(row):
            self._check_inherited(event)
        return event

    def _check_inherited(self, revision: Event) -> None:
        """Refuse to bring back what a copy's original had set aside, if the copy's question cannot take it."""
        if (settings := self._journal.settings).origin is not None:
            try:
                check_fit(settings.question, settings.names, [*self._journal.history()[1], revision])
            except InputError as error:
                raise InputError(f"This copy cannot take what that would bring back: {marked(error)}") from None

    @_command
    def undo(self, state: StudyState, change: object, seen: int | None = None) -> Event | None:
        """Take back a change. For someone who has `seen` that many, it does no harm if that was done meanwhile."""
        with (index := self._index).reading():
            if (position := index.position_of(change)) in index.undone and seen is not None:
                return None
            for later in reversed([] if seen is None else self.queries.changes(seen + 1)):
                if later.event.revises or isinstance(later.event, BudgetSet):
                    raise InputError(
                        f"Someone made change {later.number} meanwhile, which may bear on this one. "
                        "Nothing was undone: look at the history again."
                    )
            if obstacle := index.obstacle(state, position, index.event_at(position)):
                raise InputError(obstacle)
            self._check_inherited(event := index.undoing(position))
            return event

    @_command
    def add_arm(
        self, state: StudyState, name: object, config: object, cost: object, seen: requests.VerdictEffect | None = None
    ) -> Event:
        """Add an arm."""
        name, question = checks.arm_name(name), state.question
        if name in state.numbers:
            raise InputError(f"There is already an arm {quote(name)}. Give the new arm a name of its own.")
        if len(state.names) >= question.max_arms:
            raise InputError(
                f"The study has all of its {question.max_arms:,} arms, and its proof allows for no more. "
                f"Start a new study, with room in {setting('max_arms')} for every arm that you may add."
            )
        question.outcome.check_new_arm(state.names, name)
        if (cost is None) != (question.costs is None):
            mend = "has a cost for each arm. Give the new arm's" if cost is None else "has no costs. Leave the cost out"
            raise InputError(f"This study {mend}.")
        _check_effect(state, None, seen)
        price = None if cost is None else checked_cost(cost, name)
        return ArmAdded(name, storable(config), price, levels_of(config) or None)

    @_command
    def retire(self, state: StudyState, name: str, seen: requests.VerdictEffect | None = None) -> Event | None:
        """Ask for no more of an arm."""
        if (event := requests.retiring(state, name)) is not None:
            _check_effect(state, name, seen)
        return event

    @_command
    def declare(self, state: StudyState, split: object, blanks: object = None) -> Event | None:
        """Say what the checks may take for granted, unless that has been said."""
        if blanks not in (None, "skip"):
            raise InputError(
                f'{setting("blanks")} is {quote(blanks)}. For a study\'s trials it can only be "skip": correct those '
                f"that have a value {action('amend')}."
            )
        shares, skips = checked_split(split, state.names), blanks is not None and not state.skips_blanks
        event = Declared(None if shares == state.split else shares, "skip" if skips else None)
        return event if event.split or event.blanks else None

    @_command
    def set_budget(
        self, state: StudyState, budget: object, max_cost: object, seen: Sequence[float | None] | None = None
    ) -> Event | None:
        """Change those of the two limits that are not None. The budget cannot fall below what was asked for."""
        now, limit = (state.question.budget, state.question.max_cost), checked_limit(max_cost, state.question.costs)
        trials = None if budget is None and limit else checks.whole(budget, "The budget", least=max(1, state.spent))
        changed = [at for at, wanted in enumerate((trials, limit)) if wanted not in (None, now[at])]
        if seen is not None and any(seen[at] != now[at] for at in changed):
            raise InputError("Someone changed this limit meanwhile. Nothing was saved: check it, and save again.")
        return BudgetSet(trials, limit) if changed else None


def _telling(state: StudyState, results: object, place: str) -> Told | None:
    if not isinstance(pairs := results.items() if isinstance(results, Mapping) else results, Iterable):
        raise InputError(f"The batch is {quote(results)}. Give (trial, value) pairs.")
    news: dict[int, Given] = {}
    for number, pair in enumerate(pairs, 1):
        with nothing_recorded(place.format(number)):
            if not isinstance(pair, tuple | list | np.ndarray) or len(pair) != 2:
                raise InputError(f"It is {quote(pair)}. Give (trial, value) pairs.")
            row = requests.row_of(state, pair[0])
            requests.add_result(state, news, row, _checked(state, row, pair[1]))
    return requests.telling(news) if news else None


def _asked_for(count: int, _: StudyState, earlier: Event) -> bool:
    """Say whether an event answers a request for that many trials. Format 2 has only how many that came to."""
    return isinstance(earlier, Asked) and earlier.size <= count and earlier.wanted in (None, count)


def _checked(state: StudyState, row: int, given: object) -> Given:
    return (
        given if isinstance(given, Closing) else checked_score(given, state.question, f"The result of trial {row + 1}")
    )


def _check_effect(state: StudyState, retired: str | None, seen: requests.VerdictEffect | None) -> None:
    if seen is not None and requests.effect_of(state, retired) != seen:
        raise InputError("The verdict has changed meanwhile, so nothing was done. Read what this now means for it.")
