"""The options that give a study its test set."""

from dataclasses import dataclass
from typing import Annotated, Any

from goodarm.choices import refuse_without
from goodarm.cli.options import Generalize, option
from goodarm.cli.output import show_warning

_ITEMS = "Items: a fixed test set"


@dataclass(frozen=True)
class ItemOptions:
    items: Annotated[
        str | None, option("--items", "FILE|N", "One item a line, JSONL or a table; or how many there are.", _ITEMS)
    ] = None
    item_column: Annotated[
        str | None, option("--item-column", "COL", "The column or JSON key that holds the items' ids.", _ITEMS)
    ] = None
    generalize: Generalize = None

    def keywords(self) -> dict[str, Any]:
        if self.items is None:
            given = {"--generalize": self.generalize, "--no-generalize": self.generalize is False}
            refuse_without("--items", {**given, "--item-column": self.item_column})
            return {}
        if self.items.removeprefix("-").isdecimal():
            refuse_without("a file of --items", {"--item-column": self.item_column})
            return {"items": int(self.items), "generalize": self.generalize}
        from goodarm.tables import read_items

        items, notes = read_items(self.items, item_column=self.item_column)
        for note in notes:
            show_warning(note)
        return {"items": items, "generalize": self.generalize}
