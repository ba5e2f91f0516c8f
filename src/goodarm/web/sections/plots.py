"""The report's plots and assumptions."""

from functools import partial

from fastapi import APIRouter, Response

from goodarm.study import Study
from goodarm.study.desk import Desk
from goodarm.views.page import evidence_html
from goodarm.web.downloads import drawn
from goodarm.web.latest import Latest
from goodarm.web.wording import PAGE


def router(study: Study, desk: Desk) -> APIRouter:
    """Return the route of the plots. They are drawn once for all who wait, and outside the study's lock."""
    routes = APIRouter()
    view = partial(evidence_html, with_arms=False)
    plots = Latest(desk, lambda: drawn(view, study.result().worded(PAGE)), "text/html")

    @routes.get("/page/evidence")
    def evidence() -> Response:
        return plots.response()

    return routes
