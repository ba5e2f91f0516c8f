"""The home page, and each study under its name."""

from fastapi import FastAPI
from starlette.types import ASGIApp

from goodarm.study.catalog import Catalog
from goodarm.web.app import guarded, new_app
from goodarm.web.guard import Token
from goodarm.web.home import copies, file, life, listing, new
from goodarm.web.home.description import describe_studies
from goodarm.web.home.dispatch import Dispatcher
from goodarm.web.shells import shell


def home_app(catalog: Catalog) -> FastAPI:
    """Return the routes for all the studies of a catalog, unguarded."""
    app = new_app()
    app.include_router(listing.router(catalog))
    app.include_router(life.router(catalog))
    app.include_router(file.router())
    app.include_router(copies.router(catalog))
    app.include_router(new.router(catalog))
    for path in ("/", "/home"):
        app.add_api_route(path, lambda: shell("home"), include_in_schema=False)
    app.add_api_route("/studies/{name}/", lambda: shell("study", root="../../"), include_in_schema=False)
    app.router.routes += Dispatcher(catalog).routes()
    return app


def create_home(catalog: Catalog, token: Token, *, loopback: bool = True) -> ASGIApp:
    """Return the app that serves all the studies of a catalog."""
    app = home_app(catalog)
    guard = guarded(app, token, loopback=loopback)
    describe_studies(app.openapi(), has_default=catalog.site.default is not None)
    return guard
