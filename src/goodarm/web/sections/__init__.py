"""The routes behind a study's page, a file for each of its sections."""

from goodarm.web.sections import (
    arms,
    declare,
    history,
    overview,
    plates,
    plots,
    results,
    trials,
    upload,
)

ROUTERS = (
    arms.router,
    declare.router,
    history.router,
    overview.router,
    plates.router,
    plots.router,
    results.router,
    trials.router,
    upload.router,
)
