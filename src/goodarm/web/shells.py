"""The pages' own files. They hold nothing of any study, so they need no token."""

from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response
from jinja2 import Environment, PackageLoader, StrictUndefined

from goodarm.settings import SETTINGS, Reading, UploadSettings, declared
from goodarm.views.page import style_css

_MEDIA_TYPES = {"css": "text/css", "js": "text/javascript"}
_READING = {name: [each.label, [*each.choices.items()]] for name, each in declared(Reading, UploadSettings).items()}


@cache
def _static() -> dict[str, str]:
    own = {file.name: file.read_text("utf-8") for file in (files("goodarm.web") / "static").iterdir()}
    shared = own.pop("page.css")
    sheets = [own.pop(name) for name in sorted(own) if name.endswith(".css")]
    return own | {"page.css": "\n".join([style_css(), shared, *sheets])}


@cache
def _rendered(page: str, root: str, has_home: bool) -> str:
    loader = PackageLoader("goodarm.web")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.get_template(f"{page}.html").render(
        page=page, root=root, has_home=has_home, settings=SETTINGS, reading=_READING
    )


def shell(page: str, *, root: str = "", has_home: bool = True) -> Response:
    """Return a page, whose script of the same name fills it in. `root` leads from its address to the server's top."""
    return Response(_rendered(page, root, has_home), media_type="text/html")


def router() -> APIRouter:
    """Return the route of the scripts, and of the style sheets as one."""
    routes = APIRouter()

    @routes.get("/static/{name}")
    def static_file(name: str) -> Response:
        if name not in _static():
            raise HTTPException(404)
        return Response(_static()[name], media_type=_MEDIA_TYPES[name.rpartition(".")[2]])

    return routes
