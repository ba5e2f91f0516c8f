"""The options that give a live study its arms and its test set, which only a command takes as files."""

from dataclasses import asdict, dataclass
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

from goodarm.cli.guards import GuardOptions, guards_of
from goodarm.cli.options import option
from goodarm.cli.output import show_warning
from goodarm.errors import InputError
from goodarm.settings import SearchSettings, StudySettings, given, only_one, refuse_without
from goodarm.settings.search import ARMS, ITEMS


@dataclass(frozen=True, kw_only=True)
class StudyOptions:
    """All that `new` and `run` say of a study."""

    arms: Annotated[str | None, option("--arms", "A,B,C", "The arms' names.", ARMS)] = None
    arms_file: Annotated[
        Path | None, option("--arms-file", "FILE", "One name a line, or a table with --arm-column.", ARMS)
    ] = None
    grid: Annotated[
        list[str] | None,
        option("--grid", "NAME=A,B", "A factor and its levels. Repeat it: each combination is an arm.", ARMS),
    ] = None
    arm_column: str | None = None
    cost_column: str | None = None
    search: SearchSettings
    guards: GuardOptions = None
    items: Annotated[
        str | None, option("--items", "FILE|N", "One item a line, JSONL or a table; or how many there are.", ITEMS)
    ] = None
    item_column: Annotated[
        str | None, option("--item-column", "COL", "The column or JSON key that holds the items' ids.", ITEMS)
    ] = None
    weight_column: Annotated[
        str | None, option("--weight-column", "COL", "The column or JSON key with how much each item counts.", ITEMS)
    ] = None
    macro: Annotated[
        str | None, option("--macro", "COL", "The column or JSON key of subjects, which each count the same.", ITEMS)
    ] = None
    generalize: bool | None = None
    study: StudySettings

    def keywords(self) -> dict[str, Any]:
        """Return the arguments of `Study`."""
        arms, costs = self._arms()
        question = {"arms": arms, "goal": self.search.goal.required(), "outcome": self.search.outcome.required()}
        return (
            question
            | {"guards": guards_of(self.guards)}
            | self._items()
            | self.search.keywords(costs)
            | asdict(self.study)
        )

    def _arms(self) -> tuple[list[str] | dict[str, Any], dict[str, float] | None]:
        only_one(given(self, "arms", "arms_file", "grid"))
        if self.arms_file is not None:
            from goodarm.tables import read_arms

            return read_arms(self.arms_file, arm_column=self.arm_column, cost_column=self.cost_column)
        refuse_without("--arms-file", given(self, "arm_column", "cost_column"))
        if self.grid:
            from goodarm.grids import typed_grid

            return typed_grid(self.grid), None
        if not self.arms:
            raise InputError("There are no arms. Give --arms a,b,c, --arms-file FILE or --grid NAME=a,b.")
        return [name.strip() for name in self.arms.split(",")], None

    def _items(self) -> dict[str, Any]:
        if self.items is None:
            refuse_without("--items", given(self, "generalize", "item_column", "weight_column", "macro"))
            return {}
        if self.items.removeprefix("-").isdecimal():
            refuse_without("a file of --items", given(self, "item_column", "weight_column", "macro"))
            return {"items": int(Decimal(self.items)), "generalize": self.generalize}
        from goodarm.tables import read_items

        items, notes = read_items(self.items, item_column=self.item_column)
        for note in notes:
            show_warning(note)
        weighing = {name: column for name in ("weight_column", "macro") if (column := getattr(self, name)) is not None}
        return {"items": items, "generalize": self.generalize, **weighing}
