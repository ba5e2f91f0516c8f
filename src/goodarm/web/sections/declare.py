"""Saying what was intended, where a verdict is withheld for want of that."""

from fastapi import APIRouter

from goodarm.results import Result
from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.web.documents import Declare
from goodarm.web.forms import Said, changing
from goodarm.wording import settings_named


def router(study: Study, desk: Desk) -> APIRouter:
    """Return the route that declares a split, or that trials without a result are like the rest."""
    routes = changing(desk)

    @routes.post("/declare")
    def declare(body: Declare) -> Said:
        study.declare(split=body.split, blanks=body.blanks)
        still = ["The verdict is still withheld, for the cause above."] * bool(study.result().withheld)
        return {"said": ["Declared. The History tab can undo that.", *still]}

    return routes


def to_declare(result: Result) -> str | None:
    """Return "split" or "blanks", if the mend of a withheld verdict names that."""
    return next((name for name in settings_named(result.withheld) if name in ("split", "blanks")), None)
