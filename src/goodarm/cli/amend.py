"""`goodarm amend`."""

from typing import TYPE_CHECKING, Annotated

import typer

from goodarm.cli.changes import change, read_disposition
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
    from goodarm.study.desk import Desk

    arms, limits = {"--add-arm": add_arm, "--retire-arm": retire_arm}, {"--budget": budget, "--max-cost": max_cost}
    what = only_one({"ID": trial, "--undo": undo, **arms, **limits, "--split": split, "--blanks": blanks})
    if add_arm is None:
        refuse_without("--add-arm", {"--cost": cost})
    how = only_one({"VALUE": value, "--drop": drop, "--failed": failed, "--cancel": cancel})
    if what is None or (what == "ID") != (how is not None):
        raise InputError(
            "Say what to amend with one of: ID VALUE, ID --drop, --undo CHANGE, --add-arm NAME, "
            "--retire-arm NAME, --budget N, --max-cost X, --split SHARES or --blanks skip."
        )

    def amending(study: "Study") -> str:
        if undo is not None:
            return Desk(study).undo(undo)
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
        closing = "failed" if failed else "cancelled" if cancel else None
        number = closing if value is None else read_disposition(value, study, f"The result of trial {trial}")
        return Desk(study).amend(trial, number)

    change(storage, amending, as_json=as_json, short=short)
