"""Renaming, archiving and removing a study, and the bin."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, ConfigDict, Field

from goodarm.study.catalog import Catalog
from goodarm.study.study import commands_of
from goodarm.web.api import json_router
from goodarm.web.documents import Error

_Id = Annotated[
    str | None,
    Query(description="The study's, from the list. With it, a repeat is safe, and no later holder of the name is met."),
]
_REFUSALS: dict[int | str, dict[str, Any]] = {
    404: {"model": Error, "description": "There is no such study."},
    409: {"model": Error, "description": "The name is taken, or the study is in use. Nothing was changed."},
}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Renaming(_Body):
    """The new name, which no other study or file may have in any case."""

    name: str


class Archiving(_Body):
    """False brings the study back."""

    archived: bool = True


class Restoring(_Body):
    """By default, the study gets the name that it had."""

    name: str | None = None


class Named(BaseModel):
    """The study's routes now lie under /api/studies/NAME/."""

    name: str


class Binned(BaseModel):
    """A study in the bin."""

    id: str = Field(description="It is restored by this, since several may have had one name.")
    name: str
    removed: datetime


class Bin(BaseModel):
    """The removed studies, the latest first."""

    studies: list[Binned]


def router(catalog: Catalog) -> APIRouter:
    """Return the routes."""
    routes, api = APIRouter(), json_router()

    @api.post("/studies/{name}/rename", responses=_REFUSALS)
    def rename(name: str, body: Renaming, id: _Id = None) -> Named:
        """Rename a study and its file."""
        return Named(name=catalog.rename(name, body.name, id))

    @api.post("/studies/{name}/archive", responses=_REFUSALS)
    def archive(name: str, body: Archiving | None = None, id: _Id = None) -> Archiving:
        """Fold a study away on the home page, or bring it back. It keeps its name and its routes."""
        body = body or Archiving()
        catalog.archive(name, id, archived=body.archived)
        return body

    @api.delete("/studies/{name}", responses=_REFUSALS)
    def remove(name: str, id: _Id = None) -> Binned:
        """Move a study's file to the bin inside its folder."""
        return Binned(**catalog.remove(name, id)._asdict())

    @api.get("/bin")
    def removed() -> Bin:
        """List the studies in the bin."""
        return Bin(studies=[Binned(**each._asdict()) for each in catalog.site.removed()])

    @api.post("/bin/{id}/restore", responses=_REFUSALS)
    def restore(id: str, body: Restoring | None = None) -> Named:
        """Take a study out of the bin. Asking again changes nothing."""
        return Named(name=catalog.restore(id, body.name if body else None))

    @routes.get("/studies/{name}/page/former-names", include_in_schema=False)
    def former_names(name: str) -> dict[str, object]:
        """Say under which addresses a browser may have kept entries for this study."""
        place = catalog.place(name)
        with catalog.using(name, place) as opened:
            mark = commands_of(opened.study).queries.mark
        # A copy of the file has the same mark, and what was typed at its address is its own.
        copies = {other for other, there in catalog.places().items() if there.birth == place.birth}
        return {"study": mark, "names": [former for former in place.former_names if former not in copies]}

    routes.include_router(api)
    return routes
