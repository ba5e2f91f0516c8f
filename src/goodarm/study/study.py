"""The public face of a live study."""

import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from goodarm import checks
from goodarm.core.problem import UNDECIDED
from goodarm.errors import BudgetError, GoodarmWarning, WaitError, quote
from goodarm.goals import Goal
from goodarm.methods import Method
from goodarm.outcomes import Outcome
from goodarm.question import Question, pose
from goodarm.results import Result
from goodarm.study import cautions, entries
from goodarm.study.state import Entry, Header, State
from goodarm.study.summary import summarise
from goodarm.study.trial import Trial, trial_seed

_LARGEST_BATCH = 1_000_000


class Study:
    """Says what to try next, takes results in any order, and knows when an answer is proven. Threads may share one.

    Args:
        arms: The options' names, or a mapping from each name to a config that its trials carry.
        goal: `Above(threshold)`, `Below(threshold)` or `NearBest(tolerance)`.
        outcome: `Binary()`, `Bounded(low, high)`, `Normal(sigma)` or `Normal()`.
        method: A name, a name with parameters, or an object from `goodarm.methods`.
        stopping: "mixture", "glr", "glr-tables", "heuristic" or "none".
        confidence: The chance that no wrong verdict is ever given; 0.95 by default.
        delta: 1 − confidence. Give one of the two at most.
        budget: The most trials to ask for, failed ones included. By default there is no limit.
        max_arms: How many arms there may be in the end. By default, none can be added.
        seed: The same seed and the same asks and tells give the same trials.

    >>> import goodarm as ga
    >>> study = ga.Study(["old", "new"], goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    >>> while not study.done:
    ...     trial = study.ask()
    ...     study.tell(trial, trial.arm == "new")
    >>> study.result().arm
    'new'
    """

    def __init__(
        self,
        arms: Iterable[str] | Mapping[str, Any],
        *,
        goal: Goal,
        outcome: Outcome,
        method: str | Method = "auto",
        stopping: str = "mixture",
        confidence: float | None = None,
        delta: float | None = None,
        budget: int | None = None,
        max_arms: int | None = None,
        seed: int | None = None,
    ) -> None:
        self._configs = entries.named_arms(arms)
        names = list(self._configs)
        question = pose(
            names,
            goal=goal,
            outcome=outcome,
            method=method,
            stopping=stopping,
            confidence=confidence,
            delta=delta,
            budget=budget,
            max_arms=max_arms,
        )
        self._header = Header(question, names, checks.seed_or_random(seed))
        self._log: list[Entry] = []
        self._state: State | None = State(self._header)
        self._lock = threading.RLock()

    def _current(self) -> State:
        if self._state is None:
            self._state = State.replayed(self._header, self._log)
        return self._state

    def _write(self, make: Callable[[State], Entry | None]) -> None:
        """Log and apply one entry. The state is set aside meanwhile, so an interrupt leaves it to be rebuilt."""
        with self._lock:
            state = self._current()
            if (entry := make(state)) is not None:
                self._state = None
                self._log.append(entry)
                if entry["kind"] != "amend":
                    state.apply(entry, {})
                    self._state = state

    def ask(self) -> Trial:
        """Return the next trial to run. Pending trials are taken into account.

        Raises:
            BudgetError: The budget is used up.
            WaitError: The method needs the pending results first.
        """
        return self._ask(1)[0]

    def ask_batch(self, n: int) -> list[Trial]:
        """Return `n` trials to run together, or fewer if the budget or the method allows no more."""
        return self._ask(checks.whole(n, "The size of the batch", most=_LARGEST_BATCH))

    def _ask(self, count: int) -> list[Trial]:
        with self._lock:
            state = self._current()
            if state.room <= 0:
                raise BudgetError(f"The budget of {state.question.budget:,} trials is used up. Raise it to go on.")
            if state.verdict != UNDECIDED:
                warnings.warn("The study has its verdict, so it needs no more trials.", GoodarmWarning, stacklevel=3)
            self._state = None
            if rows := state.ask(int(min(count, state.room))):
                self._log.append({"kind": "ask", "arms": [state.ledger.arms[row] for row in rows]})
            self._state = state
            if not rows:
                name = quote(str(state.question.method))
                raise WaitError(f"The method {name} needs the pending results to go on. Tell, fail or cancel them.")
            return [self._trial(state, row) for row in rows]

    def _trial(self, state: State, row: int) -> Trial:
        name = state.names[state.ledger.arms[row]]
        return Trial(row + 1, name, self._configs[name], state.ledger.indices[row], trial_seed(state.seed, row + 1))

    def tell(self, trial: Trial | int, value: float) -> None:
        """Give the result of a trial, or of its id. Telling the same value again changes nothing."""
        self._write(lambda state: entries.telling(state, [entries.checked_result(state, trial, value)]))

    def tell_batch(self, results: Iterable[tuple[Trial | int, float]] | Mapping[Any, float]) -> None:
        """Give (trial, value) pairs as one look at the evidence. One bad pair refuses them all."""
        self._write(lambda state: entries.telling(state, entries.checked_results(state, results)))

    def record(self, arm: str, values: float | Iterable[float]) -> None:
        """Give an arm's results that nobody asked for, as one look. They must not be picked by their values."""
        self._write(lambda state: entries.recording(state, arm, values))

    def fail(self, trial: Trial | int) -> None:
        """Close a trial that ran and gave no result. The guarantee assumes that this is unrelated to its outcome."""
        self._write(lambda state: entries.telling(state, [(entries.row_of(state, trial), "failed")]))

    def cancel(self, trial: Trial | int) -> None:
        """Close a trial that was never run. It goes back into the budget."""
        self._write(lambda state: entries.telling(state, [(entries.row_of(state, trial), "cancelled")]))

    def amend(self, trial: Trial | int, value: float | None) -> None:
        """Correct a result, or drop it with None. Every look is weighed again, which may withdraw a verdict."""
        self._write(lambda state: entries.amending(state, trial, value))

    def add_arm(self, name: str, *, config: Any = None) -> None:
        """Add an arm, up to `max_arms`. That reopens any verdict that speaks of all the arms."""
        with self._lock:
            self._write(lambda state: entries.adding(state, name))
            self._configs[name] = config

    @property
    def done(self) -> bool:
        """Whether there is a verdict, or the whole budget has been asked for."""
        with self._lock:
            state = self._current()
            return state.verdict != UNDECIDED or state.room <= 0

    @property
    def _question(self) -> Question:
        with self._lock:
            return self._current().question

    @property
    def _stalled(self) -> str | None:
        """Why more trials will bring no verdict, if that is so."""
        with self._lock:
            return cautions.stalled(self._current())

    def result(self) -> Result:
        """Return what is known now. Looking costs nothing in confidence."""
        with self._lock:
            return summarise(self._current())
