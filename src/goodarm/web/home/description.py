"""Each study's routes in the OpenAPI description of many."""

from copy import deepcopy
from typing import Any

from goodarm.goals import Above
from goodarm.outcomes import Binary
from goodarm.study import Study
from goodarm.study.study import commands_of
from goodarm.web import api
from goodarm.web.app import new_app

_NAME = {"name": "name", "in": "path", "required": True, "schema": {"type": "string"}, "description": "The study's."}


def describe_studies(description: dict[str, Any], *, has_default: bool) -> None:
    """Add a study's routes under its name, and with `has_default`, also as they are when it is served alone."""
    app, specimen = new_app(), Study(["arm"], goal=Above(0.5), outcome=Binary())  # all studies have the same routes
    app.include_router(api.router(commands_of(specimen)))
    alone = app.openapi()
    description["components"]["schemas"] |= alone["components"]["schemas"]
    for path, operations in alone["paths"].items():
        for operation in operations.values():
            operation["responses"]["404"] = operation["responses"]["401"] | {"description": "There is no such study."}
        named = description["paths"][path.replace("/api/", "/api/studies/{name}/")] = deepcopy(operations)
        for operation in named.values():
            operation["operationId"] = f"study_{operation['operationId']}"
            operation["parameters"] = [_NAME, *operation.get("parameters", [])]
    if has_default:
        description["paths"] |= alone["paths"]
