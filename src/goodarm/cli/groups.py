"""Let commands share options: a parameter whose type is a dataclass stands for all of that class's fields."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any


def expand_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    """Return the command with the flat signature that Typer reads. Groups that share a field share its option."""
    groups: dict[str, Any] = {}
    flat: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            flat.update(inspect.signature(groups[name]).parameters)
        else:
            flat[name] = parameter
    plain = inspect.signature(command).parameters.keys() - groups.keys()

    @functools.wraps(command)
    def expanded(**values: Any) -> Any:
        filled = {
            name: group(**{field.name: values[field.name] for field in dataclasses.fields(group)})
            for name, group in groups.items()
        }
        return command(**filled, **{name: values[name] for name in plain})

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in flat.values()]
    expanded.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return expanded
