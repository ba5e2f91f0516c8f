"""The JSON interface."""

import json
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from goodarm.errors import InputError
from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.web.documents import Amend, Ask, Declare, Error, Record, Result, Telling, Trial, Trials, check_json
from goodarm.web.latest import Latest
from goodarm.wording import quote

_REFUSALS = {
    400: "The body is not JSON, or the study refuses it. Nothing was changed.",
    401: "The token is missing or wrong.",
    403: "The request came from another site.",
    413: "The body is too large.",
    422: "The body has the wrong shape. Nothing was changed.",
    503: "The study's storage cannot be read or written.",
}
_NO_TRIALS = "The budget is used up, or the method needs the pending results first."

Short = Annotated[bool, Query(description="Leave `arms` out of the answer, which is far smaller with many arms.")]


class _JsonRoute(APIRoute):
    """Reads a body as JSON whatever its stated type, since `curl -d` and many clients call everything a form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            for name in request.query_params.keys() - {"token", *(field.name for field in self.dependant.query_params)}:
                raise InputError(f"The address has the parameter {quote(name)}. Give settings in a JSON body.")
            if body := await request.body():
                check_json(body)
                MutableHeaders(raw=request.scope["headers"])["content-type"] = "application/json"
            return await handle(request)

        return handle_json


def json_router() -> APIRouter:
    """Return a router under /api, which reads bodies strictly and describes its refusals."""
    return APIRouter(
        prefix="/api",
        route_class=_JsonRoute,
        responses={status: {"model": Error, "description": text} for status, text in _REFUSALS.items()},
        generate_unique_id_function=lambda route: route.name,
    )


def router(study: Study, desk: Desk) -> APIRouter:
    """Return the routes under /api."""
    routes = json_router()

    def document(short: bool) -> str:
        return json.dumps(study.result().to_dict(short=short), allow_nan=False, separators=(",", ":"))

    latest = {short: Latest(desk, partial(document, short), "application/json") for short in (False, True)}

    @routes.post("/ask", responses={409: {"model": Error, "description": _NO_TRIALS}}, response_model_exclude_none=True)
    def ask(body: Ask | None = None) -> Trials:
        """Say what to try next. Each call makes new trials, which are pending until they are told."""
        trials = study.ask_batch((body or Ask()).n or desk.batch_size)
        return Trials(trials=[Trial(**trial.to_dict()) for trial in trials])

    @routes.post("/tell", response_model=Result)
    def tell(body: Annotated[Telling, Body()], short: Short = False) -> Response:
        """Give the result of a trial, or of several. Telling the same again changes nothing."""
        desk.tell([(told.id, told.disposition) for told in getattr(body, "results", [body])])
        return latest[short].response()

    @routes.post("/record", response_model=Result)
    def record(body: Record, short: Short = False) -> Response:
        """Add results that nobody asked for, as one look. Without a key, a repeat adds them again."""
        desk.record(body.arm, body.values, body.key, body.items)
        return latest[short].response()

    @routes.post("/amend", response_model=Result)
    def amend(body: Amend, short: Short = False) -> Response:
        """Correct or drop a result. The evidence is weighed again, which may withdraw a verdict."""
        study.amend(body.id, body.value)
        return latest[short].response()

    @routes.post("/declare", response_model=Result)
    def declare(body: Declare, short: Short = False) -> Response:
        """Say what was intended, which can release a withheld verdict. Saying the same again changes nothing."""
        study.declare(split=body.split, blanks=body.blanks)
        return latest[short].response()

    @routes.get("/result", response_model=Result)
    def result(short: Short = False) -> Response:
        """Say what is known now. Looking costs nothing in confidence."""
        return latest[short].response()

    return routes
