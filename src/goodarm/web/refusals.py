"""The one place where errors become a status and `{"error": "one line"}`."""

from collections.abc import Mapping
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from goodarm.errors import BudgetError, GoodarmError, StorageError, WaitError
from goodarm.storage.site import ConflictError
from goodarm.study.catalog import NoStudyError
from goodarm.web.documents import SHAPES
from goodarm.web.wording import API, PAGE
from goodarm.wording import printable, quote

_SEE = "/openapi.json describes the interface."


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """Return the answer to a request that was not carried out."""
    return JSONResponse({"error": printable(message)}, status, headers)


def answer_errors(app: FastAPI) -> None:
    """Have every error in the app's routes answered with a refusal."""

    @app.exception_handler(GoodarmError)
    async def ours(request: Request, error: GoodarmError) -> JSONResponse:
        message = PAGE(error) if request.scope["path"].startswith("/page/") else API(error)
        if isinstance(error, StorageError):
            return refusal(503, message)
        if isinstance(error, NoStudyError):
            return refusal(404, message)
        return refusal(409 if isinstance(error, BudgetError | WaitError | ConflictError) else 400, message)

    @app.exception_handler(RequestValidationError)
    async def misshapen(_: Request, error: RequestValidationError) -> JSONResponse:
        return refusal(422, f"{_complaint(error.errors()[0])} Nothing was changed.")

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> JSONResponse:
        message = f"{request.method} {quote(request.scope['path'])}: {error.detail.rstrip('.')}. {_SEE}"
        return refusal(error.status_code, message, error.headers)

    @app.exception_handler(ClientDisconnect)
    async def cut_short(_: Request, error: ClientDisconnect) -> JSONResponse:
        return refusal(400, "The body was cut short. Nothing was changed.")

    @app.exception_handler(Exception)
    async def unexpected(_: Request, error: Exception) -> JSONResponse:
        return refusal(500, f"Unexpected {type(error).__name__}. The server printed a traceback to report.")


def _complaint(error: Mapping[str, Any]) -> str:
    """Word one of Pydantic's errors, with its place as a path such as results[2].value."""
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in error["loc"][1:] if step not in SHAPES]
    place = f"The field {quote(''.join(steps).removeprefix('.'))}" if steps else "The body"
    match error["type"]:
        case "missing":
            return f"{place} is missing. Add it."
        case "extra_forbidden":
            return f"{place} is unknown. Remove it; {_SEE}"
        case "model_type" | "model_attributes_type":
            return f"{place} is {quote(error['input'])}. Give a JSON object."
        case "value_error":
            return f"{place} {error['ctx']['error']}"
        case _:
            return f"{place} is {quote(error['input'])}. {error['msg']}."
