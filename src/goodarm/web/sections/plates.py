"""A batch as a plate."""

from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import Query
from rich.cells import cell_len

from goodarm.results import Result
from goodarm.study.commands import Commands
from goodarm.study.plates import LARGEST, ROW_NAMES, Plate, plate_shape, well_of
from goodarm.study.queries import Queries, StudyRow
from goodarm.study.score import Score
from goodarm.web.sections.routes import PageRoutes, in_words, trial_texts
from goodarm.web.well_labels import Room, well_labels
from goodarm.wording import plain

SHADES = 6  # as in plates.css
_NEARBY = 100  # the plates on either side that can be chosen at once
_ROOMS = {6: Room(13, 4), 12: Room(11, 4), 24: Room(9, 3), 48: Room(5, 2)}  # by a plate's most columns


def add_routes(page: PageRoutes, commands: Commands, queries: Queries) -> None:
    """Add the route that lays out one plate."""

    @page.get("/plate")
    def plate(number: Annotated[int | None, Query(ge=0)] = None, known: int | None = None) -> dict[str, Any]:
        """Without a number, or if there are more plates than were `known`, it is the newest batch's first."""
        (plates, elsewhere), is_blocked = queries.plates(), queries.question.design.blocked
        shown = {"count": len(plates), "blocked": is_blocked, "elsewhere": elsewhere > 0}
        if not plates:
            return shown
        newest = len(plates) - 1 - _part(plates[-1])
        at = newest if number is None or (known is not None and known < len(plates)) else min(number, len(plates) - 1)
        nearby = sorted({0, newest, *range(max(0, at - _NEARBY), min(len(plates), at + _NEARBY)), len(plates) - 1})
        choices = [{"number": each, "title": _title(plates[each], is_blocked=is_blocked)} for each in nearby]
        layout = _laid_out(queries.shared_result(), plates[at], queries.rows(plates[at].ids))
        return shown | {"number": at, "newest": newest, "choices": choices, **layout}


def _part(plate: Plate) -> int:
    return well_of(plate.ids[0] - plate.batch[0], len(plate.batch)).plate


def _title(plate: Plate, *, is_blocked: bool) -> str:
    part = f", plate {_part(plate) + 1}" * (len(plate.batch) > LARGEST)
    return f"{'Block' if is_blocked else 'Batch'} {plate.number}{part}: trials {plate.ids[0]} to {plate.ids[-1]}"


def _laid_out(result: Result, plate: Plate, trials: Sequence[StudyRow]) -> dict[str, Any]:
    question, (rows, columns) = result.question, plate_shape(len(plate.batch))
    arms = list(dict.fromkeys(trial.arm for trial in trials))
    labels = well_labels(arms, next(room for most, room in _ROOMS.items() if columns <= most))
    values = [trial.result.value for trial in trials if isinstance(trial.result, Score)]
    is_binary = question.outcome.is_binary
    low, high = (0.0, 1.0) if is_binary else (min(values, default=0.0), max(values, default=0.0))

    def figure(value: float) -> str:
        return question.outcome.worded(value, lambda number: _figure(number, high / 2 - low / 2))

    def filled(trial: StudyRow) -> dict[str, Any]:
        well = well_of(trial.id - plate.batch[0], len(plate.batch))
        look: dict[str, Any] = {"status": in_words(trial.result)}
        if isinstance(given := trial.result, Score):
            look = {"status": "told", "figure": figure(given.value), "shade": _shade(given.value, low, high)}
        arm = {"label": labels.lines[trial.arm], "control": trial.arm == question.goal.control_name}
        return trial_texts(trial, question) | {"well": well.name, "row": well.row, "column": well.column} | look | arm

    return {
        "time": plate.time,
        "rows": ROW_NAMES[:rows],
        "columns": columns,
        "wells": [filled(trial) for trial in trials],
        "letters": max(cell_len(line) for lines in labels.lines.values() for line in lines),
        "key": list(labels.key.items()),
        "scale": {
            "ends": [figure(low), figure(high)],
            "shades": [0, SHADES - 1] if is_binary else [SHADES // 2] if low == high else list(range(SHADES)),
        }
        if values
        else None,
    }


def _shade(value: float, low: float, high: float) -> int:
    """Return which of equal steps from `low` to `high` holds a value. Halves cannot overflow."""
    span = high / 2 - low / 2
    return min(SHADES - 1, int((value / 2 - low / 2) / span * SHADES)) if span else SHADES // 2


def _figure(value: float, half_span: float) -> str:
    """Write a value as it was given if that fits a well, and else to the digits that tell this plate's wells apart."""
    if len(text := plain(value)) <= 6:
        return text
    digits = 3
    while digits < 14 and abs(float(f"{value:.{digits}g}") - value) > half_span / 50 > 0:
        digits += 1
    return plain(float(f"{value:.{digits}g}"))
