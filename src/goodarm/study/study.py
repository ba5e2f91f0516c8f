"""The public face of a live study."""

import dataclasses
import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from goodarm import checks
from goodarm.contents import fingerprint
from goodarm.costs import Costs
from goodarm.designs.history import whole_rows
from goodarm.designs.items import check_copies, item_set
from goodarm.errors import GoodarmWarning
from goodarm.factors import fields_of, telling
from goodarm.goals import Goal
from goodarm.goals.guards import Guards
from goodarm.grids import warn_of_lists
from goodarm.methods import Method
from goodarm.outcomes import Outcome
from goodarm.premises.counts import Split, checked_split
from goodarm.question import Question, pose
from goodarm.results import Result
from goodarm.storage.request import one_request
from goodarm.study import history, requests
from goodarm.study.commands import Commands
from goodarm.study.files.receipt import Receipt
from goodarm.study.log.journal import Journal
from goodarm.study.log.opening import opened, started
from goodarm.study.log.resuming import COMMAND, pinning
from goodarm.study.log.settings import new_settings, storable
from goodarm.study.queries import Queries
from goodarm.study.score import Closing, Score
from goodarm.study.trial import Trial

if TYPE_CHECKING:
    import polars

    from goodarm.settings.reading import Columns, Meanings, Missing, Where
    from goodarm.tables import Source


def _gathered(items: object) -> object:
    """Run a generator to its end. It may be slow, or use the study, so that must not happen under the log's lock."""
    return list(items) if isinstance(items, Iterator) else items


class CommandArms(dict[str, Any]):
    """Arms whose trials all run one command, which is therefore part of what each of them is."""

    def __init__(self, arms: Iterable[str] | Mapping[str, Any], command: Sequence[object]) -> None:
        super().__init__(requests.named_arms(arms))
        self.command = command


class Study:
    """Says what to try next, takes results in any order, and knows when an answer is proven. Threads may share one.

    Args:
        arms: The options' names, or a mapping from each name to a config that its trials carry, as `grid` gives.
            The fields of configs are factors, which help to choose trials. No verdict rests on them.
        goal: `Above(threshold)`, `Below(threshold)`, `Beats(control)` or `NearBest(tolerance)`.
        outcome: `Binary()`, `Bounded(low, high)`, `Normal(sigma)`, `Normal()` or `Normal(pooled=True)`.
        guards: Further metrics that a good arm must pass, each as `name: (goal, outcome)`. A result is then a
            `Score` with its `guards`. A control, of the goal or of a guard, is never the answer.
        items: A fixed test set: a list, a mapping from ids to items, or a count. All arms go through it in one seeded
            order. Only the ids are stored.
        generalize: By default the verdict holds for items like these, and for a model that samples. Give False only
            if a score never changes and these items alone matter: the verdict is then that of running everything.
        weights: How much each item counts, in the items' order or by id. By default they count the same.
        weight_column, macro: In place of `weights`, the items' field that holds their weight, or their subject. Each
            subject then counts the same.
        blocks: Whether each batch is a plate, a day or a site. Arms are then compared within blocks only, and a
            threshold speaks of a typical block. A number also says how many trials `find` puts in one.
        split: The intended shares of the results that are recorded, in the arms' order or by name, or "any".
        costs: The price of one trial of each arm, by name or in order.
        max_cost: Stop asking once a trial of the dearest arm could take the cost beyond this.
        method: A name, a name with parameters, or an object from `goodarm.methods`.
        stopping: "auto", "stakes", "mixture", "glr", "glr-tables", "heuristic" or "none".
        confidence: The chance that no wrong verdict is ever given; 0.95 by default.
        delta: 1 − confidence. Give one of the two at most.
        budget: The most trials to ask for, failed ones included. By default there is no limit.
        max_arms: How many arms there may be in the end. By default, none can be added.
        storage: An SQLite file's path or a PostgreSQL URL. Each call then returns once its work is on disk, and
            other processes can share the study. By default it lives in memory.
        resume: Carry on if the storage already holds this study. A larger `budget` raises the stored one.
        seed: The same seed and the same asks and tells give the same trials.

    >>> import goodarm as ga
    >>> study = ga.Study(["old", "new"], goal=ga.Above(0.5), outcome=ga.Binary(), seed=0)
    >>> while not study.done:
    ...     trial = study.ask()
    ...     study.tell(trial, trial.arm == "new")
    >>> study.result().arm
    'new'

    A batch, a typo and its mend:

    >>> study = ga.Study(["XPhos"], goal=ga.Above(40), outcome=ga.Bounded(0, 100))
    >>> plate = study.ask_batch(2)
    >>> study.tell_batch(zip(plate, [52, 4.8]))
    >>> study.amend(plate[1], 48)
    >>> study.export()["value"].to_list(), [change.kind for change in study.changes()]
    ([52.0, 48.0], ['tell', 'amend'])
    """

    def __init__(
        self,
        arms: Iterable[str] | Mapping[str, Any],
        *,
        goal: Goal,
        outcome: Outcome,
        guards: Guards = None,
        items: Iterable[Any] | Mapping[Any, Any] | int | None = None,
        generalize: bool | None = None,
        weights: Iterable[float] | Mapping[Any, float] | None = None,
        weight_column: str | None = None,
        macro: str | None = None,
        blocks: bool | int = False,
        split: Split = None,
        costs: Costs = None,
        max_cost: float | None = None,
        method: str | Method = "auto",
        stopping: str = "auto",
        confidence: float | None = None,
        delta: float | None = None,
        budget: int | None = None,
        max_arms: int | None = None,
        storage: str | os.PathLike[str] | None = None,
        resume: bool = False,
        seed: int | None = None,
    ) -> None:
        command = arms.command if isinstance(arms, CommandArms) else None
        self._configs = requests.named_arms(arms)
        names = list(self._configs)
        weighing = {"weights": weights, "weight_column": weight_column, "macro": macro}
        item_design, own_items = item_set(items, generalize=generalize, **weighing)
        warn_of_lists(self._configs)
        fields = fields_of(list(self._configs.values()))
        configs = {name: config for name, config in self._configs.items() if config is not None}
        if item_design is not None and (configs or command):
            salt = int(fingerprint([{name: fingerprint(config) for name, config in configs.items()}, command]), 16)
            item_design = dataclasses.replace(item_design, salt=salt)
        if item_design is not None and item_design.history and (item_design.generalize or seed is not None):
            item_design = dataclasses.replace(item_design, history=whole_rows(item_design.history))
        checked_split(split, names)
        question = pose(
            names,
            goal=goal,
            outcome=outcome,
            guards=guards,
            method=method,
            stopping=stopping,
            confidence=confidence,
            delta=delta,
            budget=budget,
            max_arms=max_arms,
            items=item_design,
            blocks=blocks,
            costs=costs,
            max_cost=max_cost,
            factors=telling(fields),
        )
        auto = isinstance(method, str) and method.strip().lower() == "auto"
        settings = new_settings(question, self._configs, checks.seed_or_random(seed), auto=auto, fields=fields)
        resume = checks.flag(resume, "resume")
        left = {"seed": seed is None, "max_arms": max_arms is None, "stopping": stopping == "auto"}
        unstated = [key for key, is_left in (left | {"generalize": generalize is None}).items() if is_left]
        check_new = partial(check_copies, question.design, own_items)
        self._attach(started(storage, settings, resume=resume, unstated=unstated, check_new=check_new), own_items)
        unstored = (
            name for name, kept in zip(names, settings.configs, strict=True) if kept is None and name in configs
        )
        contents = {name: fingerprint(configs[name]) for name in unstored}
        self._pin(contents | ({COMMAND: fingerprint(command)} if command else {}))
        if split is not None:
            self.declare(split=split)

    def _attach(self, journal: Journal, items: Sequence[Any] | None) -> None:
        self._journal, self._queries = journal, Queries(journal, self._configs, items)
        self._commands = Commands(self._queries)

    def _pin(self, contents: Mapping[str, str]) -> None:
        if contents and self._journal.stored:
            self._journal.write(lambda state: pinning(state, contents, self._journal.log.name))

    @classmethod
    def open(cls, storage: str | os.PathLike[str]) -> Self:
        """Return the study at `storage`, a path or a URL. Items, and configs that JSON cannot carry, are None."""
        study = cls.__new__(cls)
        study._configs = {}
        study._attach(opened(storage), None)
        return study

    def ask(self) -> Trial:
        """Return the next trial to run. Pending trials are taken into account.

        Raises:
            BudgetError: The budget is used up.
            WaitError: The method needs the pending results first.
        """
        return self._commands.ask(1, warn=True)[0]

    def ask_batch(self, n: int, *, out: str | os.PathLike[str] | None = None) -> list[Trial]:
        """Return `n` trials to run together, or fewer if the budget or the method allows no more.

        In a study with `blocks` they are one block, in a random order in which to lay them out.
        With `out`, also write them to a new .xlsx, .csv or .jsonl sheet, to be filled in and given to `tell_file`.
        """
        n = checks.whole(n, "The size of the batch", most=checks.LARGEST_BATCH)
        if out is None:
            return self._commands.ask(n, warn=True)
        from goodarm.study.files.sheets import write_sheet
        from goodarm.tables.write import check_new_table

        check_new_table(out)
        with one_request():
            trials = self._commands.ask(n, sheet=True, warn=True)
            try:
                write_sheet(self._queries.index, [trial.id for trial in trials], out)
            except BaseException:  # nobody has seen these trials, so they would hold up every later result
                self._commands.tell([(trial, Closing("cancelled")) for trial in trials])
                raise
        return trials

    def shares(self, floor: float = 0.1) -> dict[str, float]:
        """Return how to split the next traffic, as each arm's share. It changes nothing in the study.

        The control, and each arm that is neither ruled out nor retired, gets at least `floor`. To record such traffic,
        give the study `split="any"` and, if results drift, `blocks=True`. A warning says if either is missing.
        """
        shares, notes = self._queries.shares(floor)
        for note in notes:
            warnings.warn(GoodarmWarning(note), stacklevel=2)
        return shares

    def pending(self, *, out: str | os.PathLike[str] | None = None) -> list[Trial]:
        """Return the trials that were asked for and not yet told, oldest first. `out` is as for `ask_batch`."""
        ids = self._queries.pending()
        if out is not None:
            from goodarm.study.files.sheets import write_sheet

            write_sheet(self._queries.index, ids, out)
        return self._queries.trials(ids)

    def tell(self, trial: Trial | int, value: float | Score) -> None:
        """Give the `value` of a `trial`, or of its id. Telling the same value again changes nothing."""
        self._commands.tell_one(trial, value)

    def tell_batch(self, results: Iterable[tuple[Trial | int, float | Score]] | Mapping[Any, float | Score]) -> None:
        """Give `results`, pairs of a trial and its value, as one look. One bad pair refuses them all."""
        self._commands.tell(_gathered(results), "Row {} of the batch: ")

    def record(self, arm: str, values: float | Score | Iterable[float | Score] | Mapping[Any, float | Score]) -> None:
        """Give `values` of an `arm` that nobody asked for, as one look. They must not be picked by their values.

        With `items`, give a mapping from the items' ids to the results.
        """
        self._commands.record(arm, _gathered(values))

    def tell_file(
        self,
        table: "Source",
        *,
        value_column: str | None = None,
        sheet: str | None = None,
        percent: str | None = None,
        decimal: str | None = None,
        clip: bool = False,
        encoding: str | None = None,
        missing: "Missing" = None,
        values: "Meanings" = None,
        arm: str | None = None,
        where: "Where" = None,
    ) -> Receipt:
        """Tell the filled rows of a sheet from `ask_batch`, as one look. It can be told again with more rows filled.

        "spoiled" or "not run" in place of a result closes that trial.

        Args:
            table: The filled sheet, or an evaluation tool's log, whose rows are matched to trials by arm and item.
            arm: The arm that a log is of, if it does not name it.
            where: Which rows of a log to keep, as for `analyze`.
            value_column, sheet, percent, decimal, clip, encoding, missing, values: As for `analyze`.
        """
        from goodarm.study.files.submission import Submission

        cells = {"value_column": value_column, "percent": percent, "decimal": decimal, "clip": clip}
        words = {"sheet": sheet, "encoding": encoding, "missing": missing, "values": values}
        return self._commands.upload(Submission(table, True, {**cells, **words, "arm": arm, "where": where}))

    def record_file(
        self,
        table: "Source",
        *,
        key_column: str | None = None,
        replace: bool = False,
        replaces: str | int | None = None,
        update: bool = False,
        new: bool = False,
        split: Split = None,
        **columns: "Unpack[Columns]",
    ) -> Receipt:
        """Record a table of results that nobody asked for, as one look. A table like the last is read as that was.

        Where the study has results, its keys, days or blocks must show which rows are new, or you must say what it is.

        Args:
            table, columns: As for `analyze`.
            key_column: What tells an arm's rows apart, so that only the new ones count.
            replace: It takes the place of the last table of its series, but for the days that it does not cover.
            replaces: The name of another file to replace, or its change's number.
            update: The rows with its keys are replaced or added, and the others stay.
            new: These are other results, however much they look like earlier ones.
            split: As for `declare`.
        """
        from goodarm.study.files.submission import Submission
        from goodarm.tables.sources import rereadable

        table = rereadable(table)
        keywords = {"key_column": key_column, "replace": replace, "replaces": replaces, "update": update, "new": new}
        return self._commands.upload(Submission(table, False, {**keywords, **columns}, recall=True), split)

    def declare(self, *, split: Split = None, blanks: str | None = None) -> None:
        """Say what the checks may take for granted. That can release a verdict that was withheld.

        Args:
            split: The intended shares of the results that are recorded, in the arms' order or by name, or "any".
            blanks: "skip", if whether a trial fails has nothing to do with what its result would have been.
        """
        self._commands.declare(split, blanks)

    def fail(self, trial: Trial | int) -> None:
        """Close a `trial` that ran and gave no result. The guarantee assumes that this is unrelated to its outcome."""
        self._commands.tell([(trial, Closing("failed"))])

    def cancel(self, trial: Trial | int) -> None:
        """Close a `trial` that was never run. It goes back into the budget."""
        self._commands.tell([(trial, Closing("cancelled"))])

    def amend(self, trial: Trial | int, value: float | Score | str | None) -> None:
        """Give a `trial` a corrected `value`, or None to drop it. That may withdraw a verdict.

        Every look is weighed again. "failed" or "cancelled" closes the trial that way instead. A table's row of counts
        can only be dropped, and goes whole. Amending it to its old value brings it back.
        """
        self._commands.amend(trial, value)

    def changes(self) -> list[history.Change]:
        """Return each tell, upload and amendment, oldest first."""
        return [change.summed_up() for change in self._queries.changes()]

    def undo(self, change: history.Change | int) -> None:
        """Take back a `change`, or its number. Trials that it told are pending again, and every look is weighed anew.

        Undo mistakes only. Taking back results because of how they turned out voids the guarantee.
        """
        self._commands.undo(change.change if isinstance(change, history.Change) else change)

    def add_arm(self, name: str, *, config: Any = None, cost: float | None = None) -> None:
        """Add an arm, up to `max_arms`. That reopens any verdict that speaks of all the arms.

        For `NearBest`, the guarantee needs the new arm not to be designed from the results so far.

        Args:
            name, config: As in the study's `arms`.
            cost: The price of one trial, which a study with `costs` needs.
        """
        with self._journal.lock, one_request():
            self._commands.add_arm(name, config, cost)
            self._configs[name] = config
            self._pin({name: fingerprint(config)} if config is not None and storable(config) is None else {})

    def retire(self, arm: str) -> None:
        """Ask for no more of an `arm`, as when its reagent is gone. Its results stay; a verdict is on the rest."""
        self._commands.retire(arm)

    def set_budget(self, budget: int | None = None, *, max_cost: float | None = None) -> None:
        """Change `budget`, the most trials to ask for in all, or `max_cost`, the most to spend."""
        self._commands.set_budget(budget, max_cost)

    @property
    def done(self) -> bool:
        """Whether a verdict is given or withheld, or all that the budget or the items allow has been asked for."""
        return self._queries.is_done()

    @property
    def question(self) -> Question:
        """The settings: `goal`, `outcome`, `method`, `stopping`, `delta`, `budget`, `max_arms`, `costs`, `max_cost`."""
        return self._queries.question

    def result(self) -> Result:
        """Return what is known now. Looking costs nothing in confidence."""
        return self._queries.result()

    def export(self, out: str | os.PathLike[str] | None = None) -> "polars.DataFrame":
        """Return a row for each trial and recorded result, and write them to `out`, a new file, if that is given."""
        table = self._queries.export()
        if out is not None:
            _write(table, out)
        return table

    def close(self) -> None:
        """Let go of the storage's connection. Nothing depends on it: every call has already saved its work."""
        with self._journal.lock:
            self._journal.log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def commands_of(study: Study) -> Commands:
    """Return a study's commands, and with them its queries, which can do more than a program needs."""
    return study._commands


def _write(table: "polars.DataFrame", out: str | os.PathLike[str]) -> None:
    from goodarm.tables.write import write_table

    write_table(table, out)
