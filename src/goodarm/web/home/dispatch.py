"""Hands a request to its study's own app, at the path that it has when the study is served alone."""

import asyncio
import math
from contextlib import ExitStack
from weakref import WeakKeyDictionary, WeakValueDictionary

import anyio
from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from goodarm.storage.site import Place
from goodarm.study.catalog import Catalog, Opened
from goodarm.web.app import study_app

_MOST_AT_ONCE = 16  # requests for one study. More wait without a thread


class Dispatcher:
    """An app for every route that belongs to one study. A request that names none is for the site's default."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._apps: WeakKeyDictionary[Opened, FastAPI] = WeakKeyDictionary()
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    def routes(self) -> list[Route]:
        """Return the routes that lead here. They must come after all others."""
        paths = ["/api/studies/{name}/{api:path}", "/studies/{name}/page/{page:path}"]
        paths += ["/api/{api}"] * (self._catalog.site.default is not None)
        return [Route(path, self) for path in paths]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = scope["path_params"]
        name = given.get("name", self._catalog.site.default)
        path = f"/api/{given['api']}" if "api" in given else f"/page/{given['page']}"
        # Threads are rationed by study. Under one limit for all, a few locked studies would take every thread.
        anyio.to_thread.current_default_thread_limiter().total_tokens = math.inf
        async with self._turns.setdefault(name, asyncio.Semaphore(_MOST_AT_ONCE)):
            place = await run_in_threadpool(self._catalog.place, name)
            stack = ExitStack()
            try:
                app = await run_in_threadpool(self._app, name, place, stack)
                await app({**scope, "path": path, "path_params": {}}, receive, send)
            finally:
                await run_in_threadpool(stack.close)

    def _app(self, name: str, place: Place, stack: ExitStack) -> FastAPI:
        opened = stack.enter_context(self._catalog.using(name, place))
        return self._apps.get(opened) or self._apps.setdefault(opened, study_app(opened.study, name))
