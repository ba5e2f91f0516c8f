"""A command's options, from the settings that its parameters name."""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any, get_origin

from goodarm.cli.options import numbers, option, per_arm
from goodarm.cli.wording import COMMAND, flag
from goodarm.settings import SETTINGS
from goodarm.settings.question import Sigma
from goodarm.settings.search import PerArm, Shares

_READ_BY_TYPER = (int, int | None, float | None, bool | None, tuple[float, float] | None, str)


def _one_or_each(text: str, name: str) -> float | list[float]:
    values = numbers(text, name)
    return values[0] if len(values) == 1 else values


def _shares(text: str, name: str) -> object:
    return text if text.strip().lower() == "any" else per_arm(re.sub(r"%\s*(?=,|$)", "", text), name)


# A refusal offers one of these to paste after the flags that were given. An empty part means something only at the end.
_ADDING_UP = ("ignore", "missing", "values")
# The library itself takes the text of any other type.
_PARSERS: dict[object, Callable[[str, str], object]] = {Sigma: _one_or_each, PerArm: per_arm, Shares: _shares}


def with_settings(command: Callable[..., Any]) -> Callable[..., Any]:
    """Return a command with the flat signature that Typer reads.

    A parameter is Typer's own if it is `Annotated`. Else it is a group of settings, or the one setting of its name.
    """

    @functools.wraps(command)
    def expanded(**values: Any) -> Any:
        return _called(command, values)

    keywords = [parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY) for parameter in _flat(command).values()]
    expanded.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return expanded


def _flat(function: Any) -> dict[str, inspect.Parameter]:
    flat: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(function).parameters.items():
        if is_dataclass(parameter.annotation):
            flat |= _flat(parameter.annotation)
        else:
            flat[name] = parameter if get_origin(parameter.annotation) is Annotated else _option(name)
    return flat


@functools.cache
def _option(name: str) -> inspect.Parameter:
    about = SETTINGS[name]
    repeats = about.repeats or name in _ADDING_UP
    kind: Any = about.kind if about.kind in _READ_BY_TYPER else list[str] | None if repeats else str | None
    flags = f"{flag(name)}/{flag(f'no_{name}')}" if kind == bool | None else flag(name)
    declared = option(flags, about.metavar, COMMAND(about.help), about.panel)
    annotation: Any = Annotated[bool if about.default is False else kind, declared]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=about.default, annotation=annotation)


def _called(function: Any, values: dict[str, Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(function).parameters.items():
        arguments[name] = _called(parameter.annotation, values) if is_dataclass(parameter.annotation) else values[name]
        if name in _ADDING_UP:
            parts = sorted(dict.fromkeys(arguments[name] or ()), key=lambda part: not part)
            arguments[name] = ",".join(parts) if parts else None
        if arguments[name] is not None and parameter.annotation in _PARSERS:
            arguments[name] = _PARSERS[parameter.annotation](arguments[name], flag(name))
    return function(**arguments)
