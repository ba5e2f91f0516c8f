"""One study's page and JSON interface, behind their guard."""

from collections.abc import AsyncIterator
from importlib.metadata import version

from fastapi import Depends, FastAPI
from starlette.types import ASGIApp

from goodarm.storage.request import one_request
from goodarm.study import Study
from goodarm.study.study import commands_of
from goodarm.web import api, shells
from goodarm.web.guard import LARGEST_UPLOAD, Guard, Token
from goodarm.web.refusals import answer_errors, refusal
from goodarm.web.sections import SECTIONS
from goodarm.web.sections.routes import PageRoutes

_NO_PLACE = (
    "This server has one study, and no place for a copy. Serve the folder or the database that holds it, and use "
    "POST /api/studies/NAME/copy."
)


async def _as_one_request() -> AsyncIterator[None]:
    with one_request():
        yield


def new_app() -> FastAPI:
    """Return an app with no routes, that words its errors."""
    app = FastAPI(
        title="goodarm",
        summary="Ask what to try next, tell the results, and read the verdict.",
        version=version("goodarm"),
        docs_url=None,  # both of FastAPI's viewers load their scripts from the network
        redoc_url=None,
        redirect_slashes=False,
        dependencies=[Depends(_as_one_request)],
        max_body_size=LARGEST_UPLOAD,
    )
    answer_errors(app)
    return app


def study_app(study: Study, name: str | None = None) -> FastAPI:
    """Return a study's routes under /api and /page, unguarded. By default it is named after its storage."""
    app, commands = new_app(), commands_of(study)
    commands.queries.title = name or commands.queries.title
    page = PageRoutes(commands.queries)
    for section in SECTIONS:
        section.add_routes(page, commands, commands.queries)
    app.include_router(api.router(commands))
    app.include_router(page)
    return app


def guarded(app: FastAPI, token: Token, *, loopback: bool) -> ASGIApp:
    """Add the pages' files, and serve all to whoever has the token. `loopback` refuses other hosts' names."""
    app.include_router(shells.router(), include_in_schema=False)
    description = app.openapi()
    description.setdefault("components", {})["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"token": []}]
    return Guard(app, token, loopback=loopback)


def create_app(study: Study, token: Token, *, loopback: bool = True) -> ASGIApp:
    """Return the app that serves one study."""
    app = study_app(study)
    app.add_api_route("/", lambda: shells.shell("study", has_home=False), include_in_schema=False)
    app.add_api_route("/api/copy", lambda: refusal(409, _NO_PLACE), methods=["POST"], include_in_schema=False)
    return guarded(app, token, loopback=loopback)
