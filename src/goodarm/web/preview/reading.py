"""How to read a file, as the page's controls say it."""

import math
from collections.abc import Mapping
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from fastapi import Depends, Query, Request
from pydantic import BaseModel, NonNegativeInt

from goodarm.errors import InputError
from goodarm.settings import Reading, UploadSettings, declared
from goodarm.tables import Upload, load_table, shapes
from goodarm.tables.table import expected
from goodarm.tables.vocabulary import Vocabulary
from goodarm.tables.where import conditions
from goodarm.web.questions import with_fields

_LISTS = ("arm_column", "block_column", "item_column", "unit_column", "key_column")
_SINGLES = {
    "value_column": "results",
    "successes_column": "successes",
    "mean_column": "means",
    "sd_column": "standard deviations",
    "total_column": "numbers of trials",
    "cost_column": "costs",
}


class ReadingForm(with_fields(*declared(Reading), "split")):  # type: ignore[misc]
    """The reader's keywords, and the split. An empty name stands for a column that is needed and not chosen yet."""

    def keywords(self) -> dict[str, Any]:
        """Return what was said, or refuse a shape whose columns are still to be chosen."""
        given = self.model_dump(include={*declared(Reading), "key_column"}, exclude_defaults=True)
        for key, held in _SINGLES.items():
            if given.get(key) == "":
                raise InputError(f"Choose the column that holds the {held}.")
        if self.counts == {}:
            raise InputError("Add each column that counts a rating, with the rating's value.")
        # To the reader, an empty list of columns to ignore would vouch for all the others.
        return {key: value for key, value in given.items() if value or key in (*_LISTS, "cumulative", "blanks")}


class UploadReading(with_fields(*declared(UploadSettings)), ReadingForm):  # type: ignore[misc]
    """With what a study needs to know of a file. Until `recalled` is settled, it may be read like the last one."""

    holds: Literal["trials", "log", "others"] | None = None
    arm: str | None = None  # that a log is of
    recalled: bool | None = None

    def recalling(self, last: Mapping[str, Any], file: Upload) -> Self:
        """Add keywords that a study stored, which may be in any form that the reader takes."""
        spelled = {key: value for key, value in last.items() if key in UploadReading.model_fields}
        if spelled:
            names = expected(*(spelled.get(key) for key in (*_LISTS, *_SINGLES)))
            table = load_table(file, sheet=self.sheet, encoding=self.encoding, expect=names)
            spelled |= {key: table.columns(spelled[key]) for key in _LISTS if key in spelled}
            spelled |= {key: table.column(spelled[key]) for key in _SINGLES if key in spelled}
            ignored, vouched = shapes.ignored(table, last.get("ignore"))
            words = Vocabulary.of(Reading(missing=last.get("missing"), values=last.get("values"))).meanings
            parts = {
                "ignore": ignored + [""] * vouched,
                "counts": {table.column(name): value for name, value in shapes.ratings(last.get("counts")).items()},
                "missing": [word for word, value in words.items() if math.isnan(value)],
                "values": {word: value for word, value in words.items() if not math.isnan(value)},
                "where": [
                    f"{column}{'=' if equal else '!='}{value}"
                    for column, equal, values in conditions(table, last.get("where"))
                    for value in values
                ],
            }
            spelled |= {key: part or None for key, part in parts.items()}
        recalled: Self = self.model_copy(update={**spelled, "recalled": bool(spelled)})
        return recalled


class Window(BaseModel):
    """Which rows to show: those of one fate or all, from `start`. With no start, it opens where the trouble is."""

    file: str = ""  # which of several tables
    show: str = ""
    start: int | None = None


async def _sent(request: Request, name: str) -> Upload:
    return Upload(name, await request.body())


async def _several(
    request: Request,
    name: Annotated[list[str], Query()],
    start_of: Annotated[list[NonNegativeInt] | None, Query()] = None,
) -> list[Upload]:
    """Return files that were sent end to end. `start_of` has the first byte of each but the first."""
    content = await request.body()
    cuts = [0, *(start_of or ()), len(content)]
    if len(cuts) != len(name) + 1 or cuts != sorted(cuts):
        raise InputError("The files did not arrive whole. Choose them again.")
    return [Upload(own, content[start:stop]) for own, (start, stop) in zip(name, pairwise(cuts), strict=True)]


Sent = Annotated[Upload, Depends(_sent)]
Several = Annotated[list[Upload], Depends(_several)]
