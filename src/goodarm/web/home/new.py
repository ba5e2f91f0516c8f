"""Making a study: the page at /new, what it asks on the way, and POST /api/studies."""

import threading
import unicodedata
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from goodarm.errors import InputError
from goodarm.study import Study
from goodarm.study.catalog import Catalog
from goodarm.tables import Upload
from goodarm.tables.arm_list import ListShape, read_arm_list
from goodarm.web.api import json_router
from goodarm.web.documents import Error
from goodarm.web.home.drafts import Draft, NewStudy
from goodarm.web.home.faults import part_at_fault
from goodarm.web.home.forecasts import Forecasts
from goodarm.web.home.guesses import Guessed
from goodarm.web.refusals import refusal
from goodarm.web.shells import shell
from goodarm.web.wording import PAGE
from goodarm.wording import quote


class Made(BaseModel):
    """The study is on disk. Its routes lie under /api/studies/NAME/."""

    name: str


class _ArmChoices(BaseModel):
    """A file's name, and the choices that someone has made of how to read its arms."""

    name: str
    shape: ListShape | None = None
    heading: bool | None = None
    sheet: str | None = None
    arm_columns: list[str] = Field(default_factory=list)
    cost_column: str | None = None


class _Maker:
    """Makes studies one at a time, and knows a request with a key when it comes again."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock = catalog, threading.Lock()
        self._digests: dict[str, str] = {}

    def objection(self, name: str) -> str | None:
        """Say so if a study has this name, in any case, and refuse a name that none can have."""
        for other in self._catalog.names():
            if other.casefold() == name.casefold():
                return f"There is already a study called {quote(other)}. Choose another name."
        self._catalog.storage(name)
        return None

    def make(self, new: NewStudy) -> Response:
        """`Study` checks every setting before it touches the storage, and refuses one that holds a study."""
        name = unicodedata.normalize("NFC", new.name)  # as the catalog will list it
        with self._lock:
            if (objection := self.objection(name)) is None:
                Study(**new.keywords(), split=new.split, seed=new.seed, storage=self._catalog.storage(name)).close()
                self._digests[name] = new.digest()
            elif new.key is None or self._digests.get(name) != new.digest():
                return refusal(409, objection)
        return JSONResponse({"name": name}, 201)


def router(catalog: Catalog) -> APIRouter:
    """Return the routes."""
    routes, maker = APIRouter(), _Maker(catalog)
    api = json_router()

    @api.post(
        "/studies",
        status_code=201,
        response_model=Made,
        responses={409: {"model": Error, "description": "The name is taken. That study is left as it is."}},
    )
    def create(body: NewStudy) -> Response:
        """Make a study. The fields are named as the options of `goodarm new`."""
        return maker.make(body)

    routes.include_router(api)
    routes.include_router(_page_router(maker), include_in_schema=False)
    return routes


def _page_router(maker: _Maker) -> APIRouter:
    routes, forecasts = APIRouter(), Forecasts()

    @routes.get("/new")
    def page() -> Response:
        return shell("new")

    @routes.get("/page/new/name")
    def check_name(name: str) -> None:
        if objection := maker.objection(name):
            raise InputError(objection)

    @routes.post("/page/new/arms")
    async def read_arms(request: Request, how: Annotated[_ArmChoices, Query()]) -> Response:
        upload = Upload(how.name, await request.body())

        def reading() -> Response:
            read = read_arm_list(upload, **how.model_dump(exclude={"name"}))
            read.notes, read.refusal = [*map(PAGE, read.notes)], read.refusal and PAGE(read.refusal)
            return JSONResponse(vars(read) | {"arms": list(read.arms.items())})  # JavaScript would sort numbered keys

        return await run_in_threadpool(reading)

    @routes.post("/page/new/sentence")
    def sentence(draft: Draft) -> dict[str, str]:
        try:
            return {"sentence": draft.sentence()}
        except InputError as error:
            return {"refusal": PAGE(error), "beside": part_at_fault(draft, error)}

    @routes.post("/page/new/forecast")
    def forecast(guessed: Guessed) -> dict[str, Any]:
        from goodarm.web.home.estimates import first_figure

        estimate = guessed.estimate()
        answer = first_figure(estimate) | forecasts.of(guessed.digest(), estimate)
        worded = {name: PAGE(answer[name]) for name in ("advice", "refusal") if name in answer}
        return answer | worded | {"caveats": [*map(PAGE, answer["caveats"])]}

    routes.add_api_route("/page/new/study", maker.make, methods=["POST"])
    return routes
