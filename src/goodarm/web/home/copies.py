"""Copying a study with other settings: its page, GET /api/studies/NAME/settings and POST /api/studies/NAME/copy."""

import hashlib
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse
from pydantic import ConfigDict, Field

from goodarm.errors import InputError
from goodarm.settings import GoalSettings, OutcomeSettings, declared
from goodarm.storage import open_log
from goodarm.study.catalog import Catalog, NoStudyError
from goodarm.study.copies.making import copy_study
from goodarm.study.copies.posing import Changes, blocks_of
from goodarm.study.queries import Queries
from goodarm.study.study import commands_of
from goodarm.web.api import json_router
from goodarm.web.documents import Error, Key, check_block_size
from goodarm.web.flat import flat_goal, flat_outcome, flat_question, overlaid
from goodarm.web.home.new import Made
from goodarm.web.questions import QuestionBody, with_fields
from goodarm.web.refusals import refusal
from goodarm.web.shells import shell
from goodarm.web.wording import API, PAGE
from goodarm.wording import Wording, quote

_OTHERS = ("blocks", "generalize", "max_arms", "costs")
_NONE: dict[int | str, dict[str, Any]] = {404: {"model": Error, "description": "There is no such study."}}
_TAKEN = _NONE | {409: {"model": Error, "description": "The name is taken. That study is left as it is."}}


class Copy(with_fields(*_OTHERS), QuestionBody):  # type: ignore[misc]
    """The settings that differ. Another kind of goal or outcome begins afresh, and `guards` replaces them all."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"name": "ligands 2", "tolerance": 2}]})

    name: str = Field(description="The copy's.")
    key: Key | None = Field(None, description="Makes a retry safe: the same body is answered as it was the first time.")

    def changes(self, original: Queries) -> Changes:
        """Return what it changes in a study."""
        given, question = {name: getattr(self, name) for name in self.model_fields_set}, original.question
        check_block_size(self.blocks)
        changes = {name: given.get(name) for name in (*_OTHERS, "confidence")}
        if given.keys() & declared(GoalSettings):
            changes["goal"] = overlaid(GoalSettings, flat_goal(question.goal), given).required()
        if given.keys() & declared(OutcomeSettings):
            changes["outcome"] = overlaid(OutcomeSettings, flat_outcome(question.outcome), given).required()
        if "guards" in given:  # any goal and outcome will do beside them
            changes["guards"] = QuestionBody(above=0, normal=True, guards=self.guards).keywords()["guards"]
        return Changes(**changes)


class _Copier:
    """Makes copies one at a time. A copy keeps a hash of its request, so a retry is known after a restart too."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._lock = catalog, threading.Lock()

    @contextmanager
    def _reading(self, name: str) -> Iterator[Queries]:
        with self._catalog.using(name, self._catalog.place(name)) as opened:
            yield commands_of(opened.study).queries

    def settings(self, name: str) -> Response:
        try:
            with self._reading(name) as original:
                return JSONResponse(_settings(original))
        except NoStudyError as error:
            return refusal(404, API(error))

    def copy(self, name: str, body: Copy, wording: Wording) -> Response:
        new = unicodedata.normalize("NFC", body.name)  # as the catalog will list it
        request = body.key and hashlib.sha256(repr((name, body.model_dump(exclude_unset=True))).encode()).hexdigest()
        try:
            with self._lock, self._reading(name) as original:
                taken = next((each for each in self._catalog.names() if each.casefold() == new.casefold()), None)
                if taken is None:
                    copy_study(original, body.changes(original), self._catalog.storage(new), request)
                elif not request or self._request_of(taken) != request:
                    return refusal(409, f"There is already a study called {quote(taken)}. Choose another name.")
        except NoStudyError as error:
            return refusal(404, API(error))
        except InputError as error:
            return refusal(400, f"{wording(error)} No copy was made.")
        return JSONResponse({"name": new}, 201)

    def _request_of(self, name: str) -> object:
        with closing(open_log(self._catalog.storage(name), create=False)) as log:
            return (log.header() or {}).get("origin", {}).get("request")


def _settings(original: Queries) -> dict[str, Any]:
    result, names = original.shared_result(), original.names()
    question = result.question
    return {
        "settings": flat_question(question)
        | {"blocks": blocks_of(question.design), "max_arms": question.max_arms, "costs": question.costs}
        | ({"generalize": question.design.generalize} if question.design.has_items else {}),
        "arms": names,
        "controls": [name for name in original.index.journal.settings.names if name not in result.retired],
        "results": result.trials,
        "pending": result.pending,
        "reported_costs": result.prices if result.prices != question.costs else None,
    }


def router(catalog: Catalog) -> APIRouter:
    """Return the routes, which must come before those of a study's own app."""
    routes, pages, api, copier = APIRouter(), APIRouter(prefix="/studies/{name}"), json_router(), _Copier(catalog)

    @api.get("/studies/{name}/settings", responses=_NONE)
    def study_settings(name: str) -> Response:
        """Read the `settings` that a copy can change, and which arms could be its control."""
        return copier.settings(name)

    @api.post("/studies/{name}/copy", status_code=201, response_model=Made, responses=_TAKEN)
    def copy(name: str, body: Copy) -> Response:
        """Make a study with other settings and the same trials. The results must not be why the settings differ."""
        return copier.copy(name, body, API)

    @pages.post("/page/copy")
    def copy_from_the_page(name: str, body: Copy) -> Response:
        return copier.copy(name, body, PAGE)

    pages.add_api_route("/page/copy", copier.settings)
    pages.add_api_route("/copy", lambda: shell("copy", root="../../"))
    routes.include_router(api)
    routes.include_router(pages, include_in_schema=False)
    return routes
