"""`goodarm amend`."""

from typing import TYPE_CHECKING, Annotated

import typer

from goodarm.cli.changes import FurtherColumns, change, columns_of
from goodarm.cli.options import Json, Short, Storage, option
from goodarm.errors import InputError
from goodarm.settings import only_one, refuse_without
from goodarm.settings.search import Shares
from goodarm.wording import plain, quote

if TYPE_CHECKING:
    from goodarm.study import Study


def amend(
    storage: Storage,
    trial: Annotated[int | None, typer.Argument(metavar="ID", help="The id of a result, as export shows it.")] = None,
    value: Annotated[str | None, typer.Argument(metavar="VALUE", help="The right value.")] = None,
    *,
    column: FurtherColumns = None,
    drop: Annotated[bool, option("--drop", "", "Leave the result of ID out.")] = False,
    failed: Annotated[bool, option("--failed", "", "Trial ID ran and gave no result.")] = False,
    cancel: Annotated[bool, option("--cancel", "", "Trial ID was never run.")] = False,
    undo: Annotated[int | None, option("--undo", "CHANGE", "Take back a change, by its number in history.")] = None,
    add_arm: Annotated[str | None, option("--add-arm", "NAME", "Add an arm, up to the study's --max-arms.")] = None,
    cost: Annotated[float | None, option("--cost", "X", "With --add-arm: the price of one trial of it.")] = None,
    retire_arm: Annotated[str | None, option("--retire-arm", "NAME", "Ask for no more of an arm.")] = None,
    budget: Annotated[int | None, option("--budget", "N", "Change the most trials to ask for in all.")] = None,
    max_cost: Annotated[float | None, option("--max-cost", "X", "Change the most to spend in all.")] = None,
    split: Shares,
    blanks: Annotated[str | None, option("--blanks", "skip", "Trials without a result are like the rest.")] = None,
    as_json: Json = False,
    short: Short = False,
) -> None:
    """Correct or drop a result, take back a change, add or retire an arm, or change a limit.

    The evidence is weighed again, which may withdraw a verdict. Example:

    goodarm amend screen.db 3 25.8
    """
    from goodarm.study.score import Closing, Score, shown, typed_result
    from goodarm.study.study import commands_of

    arms, limits = {"--add-arm": add_arm, "--retire-arm": retire_arm}, {"--budget": budget, "--max-cost": max_cost}
    what = only_one({"ID": trial, "--undo": undo, **arms, **limits, "--split": split, "--blanks": blanks})
    if add_arm is None:
        refuse_without("--add-arm", {"--cost": cost})
    corrected = {"VALUE": value} if column is None else {"--column": column}
    how = only_one({**corrected, "--drop": drop, "--failed": failed, "--cancel": cancel})
    if what is None or (what == "ID") != (how is not None):
        raise InputError(
            "Say what to amend with one of: ID VALUE, ID --drop, --undo CHANGE, --add-arm NAME, "
            "--retire-arm NAME, --budget N, --max-cost X, --split SHARES or --blanks skip."
        )

    def amending(study: "Study") -> str:
        if undo is not None:
            study.undo(undo)
            undone = commands_of(study).queries.changes(undo, undo)[0].summed_up()
            source = f" from {quote(undone.source)}" * bool(undone.source)
            again = " What it told is pending again." * (undone.kind == "tell")
            return f"Took back change {undo} ({undone.summary}{source}).{again}"
        if add_arm is not None:
            study.add_arm(add_arm, cost=cost)
            return f"Added the arm {quote(add_arm)}."
        if retire_arm is not None:
            study.retire(retire_arm)
            return f"Retired the arm {quote(retire_arm)}. Its results stay, and a verdict speaks of the other arms."
        if split is not None or blanks is not None:
            study.declare(split=split, blanks=blanks)
            return "The results are checked with that in mind from now on."
        if max_cost is not None:
            study.set_budget(max_cost=max_cost)
            return f"The most to spend is now {plain(max_cost)}."
        if budget is not None:
            study.set_budget(budget)
            return f"The budget is now {budget:,}."
        assert trial is not None
        (row,) = commands_of(study).queries.rows([trial])
        word = "spoiled" if failed else "cancelled" if cancel else value or ""
        typed = word, columns_of(column)[0], study.question, f"The result of trial {trial}", row.result
        now, whose = Closing("dropped") if drop else typed_result(*typed), f"{trial}, of {quote(row.arm)},"
        study.amend(trial, now)
        if row.is_count:
            way_back = f"is dropped. To bring it back, amend that result to {row.held.value:.15g}"
            return f"The whole row of counts that holds result {whose} {way_back if drop else 'counts'}."
        was, new = (shown(given, "{:.15g}".format) for given in (row.result, now))
        if not drop and not isinstance(now, Score):
            return f"Trial {whose} is now {new}."
        before = f" It was {was}." * (isinstance(row.result, Score) and was != new)
        return f"Trial {whose} now has {'no result' if drop else f'the result {new}'}.{before}"

    change(storage, amending, as_json=as_json, short=short)
