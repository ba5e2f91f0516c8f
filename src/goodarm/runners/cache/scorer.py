"""A hash of the code that makes a search's scores, as it is written.

`digest` reads a value whole, or refuses it. But `evaluate` holds clients, logs and counters, so this passes over
whatever a run may change.
"""

import ast
import dis
import enum
import linecache
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from goodarm.errors import InputError
from goodarm.runners.cache import code
from goodarm.runners.cache.digest import hashed
from goodarm.runners.cache.files import Files

_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_ASSIGNMENTS = ast.Assign | ast.AnnAssign | ast.AugAssign
# Each job has its own keys and ids in these. A function that reads them itself could not be told apart either.
_OF_THE_JOB = {"environ", "getenv", "argv"}


def scorer_key(scorer: object, files: Files) -> str:
    """Return a hash of a function with all of the user's code and constants that it reaches, or of a version."""
    first = _Walk(files, set())
    try:
        first.tree(scorer)
        return hashed(_Walk(files, first.assigned).tree(scorer))
    except Exception as error:  # a proxy may raise anything when it is looked at
        raise InputError(
            f"The code that makes the scores cannot be read, so a cache could not tell when it changes: {error!r}. "
            'Give a version of your own in its place, as in cache=Cache(path, scorer="v1").'
        ) from error


def _constant(value: object) -> object | None:
    """Write a number, a text, a pattern or a tuple of such. Return None for anything else."""
    if isinstance(value, re.Pattern):
        return _constant((value.pattern, value.flags))
    if isinstance(value, tuple | frozenset):
        parts = [*map(_constant, value)]
        return None if None in parts else parts if isinstance(value, tuple) else sorted(map(repr, parts))
    return repr(value) if isinstance(value, Number | str | bytes | enum.Enum | None) else None


def _assignments(tree: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Yield each name that a module sets, or sets a part of, outside its functions, with the statement."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, _ASSIGNMENTS):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from ((each.id, node) for each in ast.walk(target) if isinstance(each, ast.Name))
        elif not isinstance(node, _DEFINITIONS):
            yield from _assignments(node)


class _Walk:
    """Writes code as a tree for JSON. It leaves out the `changing` names, and notes those that the code assigns."""

    def __init__(self, files: Files, changing: set[str]) -> None:
        self._files, self._changing = files, changing
        self.assigned: set[str] = set()
        self._met: dict[object, tuple[int, object]] = {}
        self._of_the_job: set[tuple[int, str]] = set()
        self._statements: dict[str, dict[str, list[ast.AST]]] = {}

    def tree(self, value: Any) -> object:
        if (constant := _constant(value)) is not None:
            return constant
        if isinstance(value, list | tuple | dict):  # its data may be a log
            return [
                self.tree(part) for part in [*(value.values() if isinstance(value, dict) else value)] if callable(part)
            ]
        return self._once(id(value), value) or self._of_object(value)

    def _once(self, key: object, kept: object = None) -> object | None:
        """Return a reference to what was written before, or else None."""
        if key in self._met:
            return ["met", self._met[key][0]]
        self._met[key] = len(self._met), kept
        return None

    def _of_object(self, value: Any) -> object:
        if isinstance(value, FunctionType):
            return self._of_function(value)
        if isinstance(value, CodeType):
            return self._of_code(value)
        if isinstance(value, type):
            parts = code.of_class(value)
            return value.__qualname__ if "library" in parts else self._named(parts)
        if isinstance(value, ModuleType):
            names = [] if code.is_library(value.__name__) else [name for name in vars(value) if name[:2] != "__"]
            return [value.__name__, *(self._of_global(vars(value), name) for name in names)]
        if isinstance(value, partial):
            return [*map(self.tree, [value.func, *value.args]), self._named(value.keywords)]
        if isinstance(value, MethodType):
            return [self.tree(value.__func__), self.tree(value.__self__)]
        if isinstance(value, property | cached_property | staticmethod | classmethod):
            return self.tree(
                next(getattr(value, name) for name in ("fget", "func", "__func__") if hasattr(value, name))
            )
        state: Any = object.__getstate__(value) if not code.is_library(type(value).__module__) else None
        held = [self._named(part) for part in (state if isinstance(state, tuple) else [state]) if part]
        return [self.tree(type(value)), *held, self.tree(getattr(value, "__dict__", {}).get("__wrapped__"))]

    def _named(self, parts: dict[str, Any]) -> list[object]:
        return [[name, self.tree(part)] for name, part in parts.items() if not self._changes(name, part)]

    def _changes(self, name: str, value: object) -> bool:
        return name.rpartition(" ")[2] in self._changing and not isinstance(value, FunctionType | type)

    def _of_code(self, compiled: CodeType) -> object:
        for step in dis.get_instructions(compiled):
            is_outer = step.opname == "STORE_DEREF" and step.argval in compiled.co_freevars
            is_later = step.opname == "STORE_ATTR" and compiled.co_name not in ("__init__", "__post_init__")
            if is_outer or is_later or step.opname == "STORE_GLOBAL":
                self.assigned.add(step.argval)
        return [code.of_code(compiled)["code"], *map(self.tree, compiled.co_consts)]

    def _of_function(self, function: FunctionType) -> object:
        compiled, closure = function.__code__, code.closure_of(function)
        if code.is_installed(compiled.co_filename):  # it may be a decorator's, around the user's own
            return [compiled.co_qualname, self.tree(closure), self.tree(vars(function).get("__wrapped__"))]
        defaults = [*map(self.tree, function.__defaults__ or ()), self._named(function.__kwdefaults__ or {})]
        read = [
            self._of_import(value) if home is None else self._of_global(home, name.rpartition(".")[2])
            for name, value, home in code.globals_read(compiled, function.__globals__)
        ]
        return [self.tree(compiled), defaults, self._named(closure), read]

    def _of_import(self, places: object) -> object:
        own = [place for place in places if isinstance(place, Path)] if isinstance(places, list) else []
        return [self._files.digest(str(place)) for place in own]

    def _of_global(self, scope: dict[str, Any], name: str) -> object:
        """Write a global's value, the statements that set it, and the globals that those read."""
        if met := self._once((id(scope), name)):
            return met
        value, statements = scope[name], self._statements_of(scope)[name]
        nodes = [node for statement in statements for node in ast.walk(statement)]
        used = [node.id for node in nodes if isinstance(node, ast.Name) and node.id in scope]
        sources = [self._of_global(scope, other) for other in used if other not in self._changing]
        words = {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
        if words & _OF_THE_JOB or any((id(scope), other) in self._of_the_job for other in used):
            self._of_the_job.add((id(scope), name))
        is_unseen = self._changes(name, value) or ((id(scope), name) in self._of_the_job and not callable(value))
        return [None if is_unseen else self.tree(value), [*map(ast.dump, statements)], sources]

    def _statements_of(self, scope: dict[str, Any]) -> dict[str, list[ast.AST]]:
        if (file := str(scope.get("__file__") or "")) not in self._statements:
            found = self._statements[file] = defaultdict[str, list[ast.AST]](list)
            linecache.checkcache(file)
            with suppress(SyntaxError):  # it is being edited
                for name, statement in _assignments(ast.parse("".join(linecache.getlines(file, scope)))):
                    found[name].append(statement)
        return self._statements[file]
