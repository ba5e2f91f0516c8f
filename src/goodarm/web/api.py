"""The JSON interface."""

import json
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.routing import APIRoute
from starlette.datastructures import MutableHeaders

from goodarm.errors import InputError
from goodarm.study.commands import Commands
from goodarm.study.score import Score
from goodarm.web import documents
from goodarm.web.documents import Error, ResultDocument, check_json
from goodarm.web.latest import Latest
from goodarm.web.wording import API
from goodarm.wording import quote

_REFUSALS = {
    400: "The body is not JSON, or the study refuses it. Nothing was changed.",
    401: "The token is missing or wrong.",
    403: "The request came from another site.",
    413: "The body is too large.",
    422: "The body has the wrong shape. Nothing was changed.",
    503: "The study's storage cannot be read or written.",
}
LARGEST_JSON = 4_000_000  # bytes
_NO_TRIALS = "The budget is used up, or the method needs the pending results first."

Short = Annotated[bool, Query(description="Leave `arms` out of the answer, which is far smaller with many arms.")]
Floor = Annotated[float, Query(description="The least share of the control, and of each arm that is not ruled out.")]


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
        max_body_size=LARGEST_JSON,
        responses={status: {"model": Error, "description": text} for status, text in _REFUSALS.items()},
        generate_unique_id_function=lambda route: route.name,
    )


def router(commands: Commands) -> APIRouter:
    """Return the routes under /api."""
    routes, queries = json_router(), commands.queries

    def document(short: bool) -> str:
        return json.dumps(
            queries.shared_result().worded(API).to_dict(short=short), allow_nan=False, separators=(",", ":")
        )

    latest = {short: Latest(queries, partial(document, short), "application/json") for short in (False, True)}

    @routes.post("/ask", responses={409: {"model": Error, "description": _NO_TRIALS}}, response_model_exclude_none=True)
    def ask(body: documents.AskBody | None = None) -> documents.Trials:
        """Say what to try next. The trials are pending until they are told. Without a key, a repeat makes more."""
        body = body or documents.AskBody()
        trials = commands.ask(body.n or queries.batch_size(), key=body.key)
        return documents.Trials(trials=[documents.TrialDocument(**trial.to_dict()) for trial in trials])

    @routes.post("/tell", response_model=ResultDocument)
    def tell(body: Annotated[documents.Telling, Body()], short: Short = False) -> Response:
        """Give the result of a trial, or of several. Telling the same again changes nothing."""
        commands.tell([(told.id, told.given) for told in getattr(body, "results", [body])])
        return latest[short].response()

    @routes.post("/record", response_model=ResultDocument)
    def record(body: documents.RecordBody, short: Short = False) -> Response:
        """Add results that nobody asked for, as one look. Without a key, a repeat adds them again."""
        commands.record(body.arm, [getattr(each, "given", each) for each in body.values], body.items or (), body.key)
        return latest[short].response()

    @routes.post("/amend", response_model=ResultDocument)
    def amend(body: documents.Amend, short: Short = False) -> Response:
        """Correct or drop a result. The evidence is weighed again, which may withdraw a verdict."""
        score = None if body.value is None else Score(body.value, columns=body.columns, guards=body.guards)
        commands.amend(body.id, score)
        return latest[short].response()

    @routes.post("/declare", response_model=ResultDocument)
    def declare(body: documents.Declare, short: Short = False) -> Response:
        """Say what was intended, which can release a withheld verdict. Saying the same again changes nothing."""
        commands.declare(body.split, body.blanks)
        return latest[short].response()

    @routes.get("/shares")
    def shares(floor: Floor = 0.1) -> documents.SharesDocument:
        """Say how to split the next traffic. It changes nothing."""
        split, notes = queries.shares(floor)
        return documents.SharesDocument(shares=split, notes=[*map(API, notes)])

    @routes.get("/result", response_model=ResultDocument)
    def result(short: Short = False) -> Response:
        """Say what is known now. Looking costs nothing in confidence."""
        return latest[short].response()

    return routes
