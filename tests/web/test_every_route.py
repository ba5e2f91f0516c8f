"""The guard stands before every route that the apps have, whoever added it."""

import re
from importlib.resources import files
from itertools import product

import pytest
from fastapi import Response
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

import goodarm as ga
from goodarm.study.catalog import Catalog
from goodarm.web.app import create_app, study_app
from goodarm.web.home.app import create_home

TOKEN = {"Authorization": "Bearer the-token"}
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
FOREIGN = [{"Origin": "https://other.example"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "other.example"}]


def paths_of(app):
    return {route.path for route in iter_route_contexts(app.routes)}


def is_shell(path):
    """Say whether a route is to be read with no token. The last test shows that no such answer holds any data."""
    return path.startswith("/static/") or not {"api", "page", "openapi.json"} & set(path.split("/"))


def filled(path, name="secret"):
    return re.sub(r"\{.*?\}", "csv", path.replace("/static/{name}", "/static/home.js").replace("{name}", name))


@pytest.fixture(params=["one study", "a folder"])
def served(request, tmp_path):
    """Give a client with no token, every path, and the requests that got past the guard."""
    with ga.Study(["hush"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=tmp_path / "secret.db") as study:
        if request.param == "one study":
            guard, paths = create_app(study, "the-token"), set()
        else:
            guard = create_home(Catalog(tmp_path), "the-token")
            inner = paths_of(study_app(study)) - {"/openapi.json"}
            paths = {f"/api/studies/{{name}}{path[4:]}" for path in inner if path.startswith("/api/")}
            paths |= {f"/studies/{{name}}{path}" for path in inner if path.startswith("/page/")}
            assert len(paths) == len(inner), "A study's route outside /api and /page cannot be reached in a folder."
    paths |= paths_of(guard._app)
    assert any(path.endswith("/page/state") for path in paths)
    passed = []

    app = guard._app

    async def noting(scope, receive, send):
        if scope["type"] == "lifespan":
            await app(scope, receive, send)
        else:
            passed.append((scope["method"], scope["path"]))
            await Response(status_code=204)(scope, receive, send)

    guard._app = noting
    with TestClient(guard, base_url="http://127.0.0.1") as client:
        yield client, sorted(paths), passed


@pytest.mark.slow
def test_every_route_but_the_shells_needs_the_token(served):
    client, paths, passed = served
    for path, method in product(paths, METHODS):
        url, is_open = filled(path), is_shell(path) and method in ("GET", "HEAD")
        for headers in ({}, {"Authorization": "Bearer the-toke"}):
            assert client.request(method, url, headers=headers).status_code == (204 if is_open else 401), (method, path)
        if method not in ("GET", "HEAD"):
            assert client.request(method, url, params={"token": "the-token"}).status_code == 401, (method, path)
        assert client.request(method, url, headers=TOKEN).status_code == 204
        assert passed == [(method, url)] * (3 if is_open else 1)
        passed.clear()


@pytest.mark.slow
def test_every_route_refuses_another_site_even_with_the_token(served):
    client, paths, passed = served
    for path, method, headers in product(paths, METHODS, FOREIGN):
        assert client.request(method, filled(path), headers=TOKEN | headers).status_code == 403, (method, path)
    assert passed == []


def test_with_no_token_a_full_folder_cannot_be_told_from_an_empty_one(tmp_path):
    def answers(folder, token):
        with Catalog(folder) as catalog:
            guard = create_home(catalog, token)
            client = TestClient(guard, base_url="http://127.0.0.1")
            urls = [filled(path) for path in sorted(paths_of(guard._app))]
            urls += [f"/static/{file.name}" for file in (files("goodarm.web") / "static").iterdir()]
            urls += ["/static/..%2Fsecret.db", "/static/secret.db", "/studies/secret%2Fpage%2Fstate/"]
            return {url: ((answer := client.get(url)).status_code, dict(answer.headers), answer.text) for url in urls}

    (tmp_path / "empty").mkdir()
    ga.Study(["hush"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=tmp_path / "secret.db").close()
    full = answers(tmp_path, "one")
    assert full == answers(tmp_path / "empty", "other")
    assert full["/"][0] == full["/studies/secret/"][0] == full["/static/home.js"][0] == 200
