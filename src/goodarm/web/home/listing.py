"""The list of studies, for programs and for the home page."""

from datetime import datetime
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from goodarm.study.catalog import Catalog
from goodarm.study.survey import Survey
from goodarm.web.documents import Error
from goodarm.web.home.life import Binned
from goodarm.web.wording import API, PAGE


class Standing(BaseModel):
    """How a study stands. What could not be read is null. Keys may be added."""

    name: str = Field(description="Its routes lie under /api/studies/NAME/, with the name percent-encoded.")
    busy: bool = Field(description="Whether it is locked or slow to open. The rest is then as it was last read.")
    error: str | None = Field(None, description="Why it cannot be read.")
    question: str | None = None
    verdict: Literal["found", "none", "undecided"] | None = None
    proven: bool | None = Field(None, description="Whether the verdict carries the guarantee.")
    withheld: str | None = Field(None, description="Why its verdict is withheld, and what to do. It is then undecided.")
    contradicted: bool | None = Field(None, description="Whether later results prove a label or a verdict wrong.")
    arm: str | None = Field(None, description="The arm that was found.")
    best_guess: str | None = Field(None, description="The recommendation, which is no proof.")
    sentence: str | None = Field(None, description="The verdict in words.")
    arms: int | None = Field(None, description="The number of arms.")
    trials: int | None = Field(None, description="The number of results told.")
    pending: int | None = Field(None, description="The number of trials asked for and not yet told.")
    budget: int | None = Field(None, description="The most trials to ask for, if there is a limit.")
    spent: int | None = Field(None, description="The number of trials that count towards a budget.")
    exhausted: bool | None = Field(None, description="Whether its limits allow no more trials.")
    changed: datetime | None = Field(None, description="When it was last changed.")
    id: str | None = Field(description="It stays the same through a change of name and the bin. Null in a database.")
    group: Literal["needs_work", "waiting", "finished", "damaged"] = Field(
        description="Damaged if it cannot be read, finished with a verdict that stands, and waiting if it is undecided "
        "with trials pending. Any other needs work, as does one whose verdict is withheld or contradicted."
    )
    archived: bool = Field(description="Whether the home page folds it away.")


class Studies(BaseModel):
    """All the studies, in the order of their names."""

    studies: list[Standing]


def router(catalog: Catalog) -> APIRouter:
    """Return the routes that list the studies."""
    routes, survey = APIRouter(), Survey(catalog)
    refusals = {401: "The token is missing or wrong.", 403: "The request came from another site."}
    refusals[503] = "The folder or the database cannot be read."

    @routes.get(
        "/api/studies",
        operation_id="studies",
        responses={status: {"model": Error, "description": text} for status, text in refusals.items()},
    )
    def studies() -> Studies:
        """List the studies. None is waited for longer than two seconds."""
        return Studies(studies=[Standing(**facts) for facts in API.within(survey.listing())])

    @routes.get("/page/studies", include_in_schema=False)
    def home() -> dict[str, object]:
        listed = [Standing(**facts) for facts in PAGE.within(survey.listing())]
        binned = [Binned(**removed._asdict()) for removed in catalog.site.removed()]
        return {"studies": listed, "bin": binned, "default": catalog.site.default}

    return routes
