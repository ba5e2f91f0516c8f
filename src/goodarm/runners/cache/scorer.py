"""A hash of the code that makes a search's scores, and of the data that it reads.

`digest` reads a value whole, or refuses it. But `evaluate` holds clients, logs and counters, so this passes over
whatever a run may change.
"""

import ast
import enum
import hashlib
import linecache
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from importlib.util import resolve_name
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from goodarm.errors import InputError
from goodarm.runners.cache import code
from goodarm.runners.cache.changes import ATTRIBUTE, changed_by
from goodarm.runners.cache.digest import hashed
from goodarm.runners.cache.files import Files
from goodarm.runners.cache.inputs import scripts_of

_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
_ASSIGNMENTS = ast.Assign | ast.AnnAssign | ast.AugAssign
# Each job has its own keys and ids in these. A function that reads them itself could not be told apart either.
_OF_THE_JOB = {"environ", "getenv", "argv"}


def scorer_key(scorer: object, files: Files) -> str:
    """Return a hash of a function with all of the user's code and data that it reaches, or of a version."""
    first = _Walk(files, set())
    try:
        first.tree(scorer)
        return hashed(_Walk(files, changed_by(first.compiled, first.bound)).tree(scorer))
    except Exception as error:  # a proxy may raise anything when it is looked at
        raise InputError(
            f"The code that makes the scores cannot be read, so a cache could not tell when it changes: {error!r}. "
            'Give a version of your own in its place, as in cache=Cache(path, scorer="v1").'
        ) from error


def _assignments(tree: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    """Yield each name that a module sets, sets a part of or imports outside its functions, with the statement."""
    for node in ast.iter_child_nodes(tree):
        if isinstance(node, _ASSIGNMENTS):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                yield from ((each.id, node) for each in ast.walk(target) if isinstance(each, ast.Name))
        elif isinstance(node, ast.ImportFrom):
            yield from (
                (each.asname or each.name, ast.ImportFrom(node.module, [each], node.level)) for each in node.names
            )
        elif not isinstance(node, _DEFINITIONS):
            yield from _assignments(node)


class _Walk:
    """Writes code as a tree for JSON, but for the values of the `changing` names."""

    def __init__(self, files: Files, changing: set[str]) -> None:
        self._files, self._changing, self._folder = files, changing, os.getcwd().rstrip(os.sep) or None
        self.compiled: list[CodeType] = []
        self.bound: set[str] = set()
        self._met: dict[object, tuple[int, object]] = {}
        self._statements: dict[str, dict[str, list[ast.AST]]] = {}

    def tree(self, value: Any) -> object:
        if type(value) is str:  # each checkout has a folder of its own
            return [value.replace(self._folder, ".") if self._folder else value]
        if value is None or isinstance(value, int | float | str | bytes | Number | np.generic | enum.Enum):
            return repr(value)
        if isinstance(value, set | frozenset):
            return sorted(hashed(_Walk(self._files, self._changing).tree(part)) for part in [*value])
        if type(value) is tuple:
            return [*map(self.tree, value)]
        return self._once(id(value), value) or self._of_object(value)

    def _once(self, key: object, kept: object = None) -> object | None:
        """Return a reference to what was written before, or else None."""
        if key in self._met:
            return ["met", self._met[key][0]]
        self._met[key] = len(self._met), kept
        return None

    def _of_object(self, value: Any) -> object:
        match value:
            case FunctionType():
                return self._of_function(value)
            case CodeType():
                self.compiled.append(value)
                return [code.of_code(value)["code"], *map(self.tree, value.co_consts)]
            case type():
                parts = code.of_class(value)
                of_pydantic = [each for each in parts.get("fields", {}).values() if hasattr(each, "description")]
                fields = [(each.default, each.description) for each in of_pydantic]
                return value.__qualname__ if "library" in parts else [self._named(parts, ATTRIBUTE), self.tree(fields)]
            case ModuleType():
                names = [] if code.is_library(value.__name__) else [name for name in vars(value) if name[:2] != "__"]
                return [value.__name__, *(self._of_global(vars(value), name) for name in names)]
            case partial():
                return [self.tree(value.func), self.tree(value.args), self._named(value.keywords)]
            case MethodType():
                self.bound.add(value.__name__)
                return [self.tree(value.__func__), self.tree(value.__self__)]
            case property(fget=function) | cached_property(func=function):
                return self.tree(function)
            case staticmethod() | classmethod():
                return self.tree(value.__func__)
        return [
            self.tree(type(value)),
            self.tree(_data(value)),
            *(self._named(each, ATTRIBUTE) for each in _attributes(value)),
        ]

    def _named(self, parts: dict[str, Any], kind: str = "") -> list[object]:
        return [[name, self.tree(part)] for name, part in parts.items() if not self._changes(name, part, kind)]

    def _changes(self, name: str, value: object, kind: str) -> bool:
        return kind + name.rpartition(" ")[2] in self._changing and not isinstance(value, FunctionType | type)

    def _of_function(self, function: FunctionType) -> object:
        compiled, closure = function.__code__, code.closure_of(function)
        if code.is_installed(compiled.co_filename):  # it may be a decorator's, around the user's own
            wrapped = [*filter(callable, closure.values()), vars(function).get("__wrapped__")]
            return [compiled.co_qualname, *map(self.tree, wrapped)]
        names = reversed(compiled.co_varnames[: compiled.co_argcount])
        defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
        read = [
            self._of_import(value) if home is None else self._of_global(home, name.rpartition(".")[2])
            for name, value, home in code.globals_read(compiled, function.__globals__)
        ]
        return [self.tree(compiled), self._named(defaults | (function.__kwdefaults__ or {}) | closure), read]

    def _of_import(self, places: object) -> object:
        own = [str(place) for place in places if isinstance(place, Path)] if isinstance(places, list) else []
        return [self._files.digest(file) for place in own for file in (place, *scripts_of(place))]

    def _of_global(self, scope: dict[str, Any], name: str) -> object:
        """Write a global's value, the statements that set it, and the globals that those read."""
        if met := self._once((id(scope), name)):
            return met
        value, statements = scope[name], self._statements_of(scope)[name]
        for imported in (each for each in statements if isinstance(each, ast.ImportFrom)):
            with suppress(ImportError, KeyError):
                module = resolve_name("." * imported.level + (imported.module or ""), scope.get("__package__"))
                home, there = vars(sys.modules[module]), imported.names[0].name
                if home[there] is value and not code.is_library(module):
                    return self._of_global(home, there)
        nodes = [node for statement in statements for node in ast.walk(statement)]
        used = [node.id for node in nodes if isinstance(node, ast.Name) and node.id in scope]
        words = {getattr(node, "attr", None) or getattr(node, "id", None) for node in nodes}
        is_changed = any(self._changes(name, value, kind) for kind in ("", ATTRIBUTE))  # it is its module's attribute
        is_unseen = is_changed or (words & _OF_THE_JOB and not callable(value))
        sources = [self._of_global(scope, other) for other in used if other not in self._changing]
        return [None if is_unseen else self.tree(value), [*map(ast.dump, statements)], sources]

    def _statements_of(self, scope: dict[str, Any]) -> dict[str, list[ast.AST]]:
        if (file := str(scope.get("__file__") or "")) not in self._statements:
            found = self._statements[file] = defaultdict[str, list[ast.AST]](list)
            linecache.checkcache(file)
            with suppress(SyntaxError):  # it is being edited
                for name, statement in _assignments(ast.parse("".join(linecache.getlines(file, scope)))):
                    found[name].append(statement)
        return self._statements[file]


def _data(value: Any) -> tuple[object, ...]:
    """Return what a container holds, a pattern's text, or the function that a decorator's object wraps."""
    match value:
        case dict():
            return (*value.items(),)
        case list() | tuple():
            return (*value,)
        case re.Pattern():
            return value.pattern, value.flags
        case np.ndarray():
            return value.shape, value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
    return (getattr(value, "__dict__", {}).get("__wrapped__"),)


def _attributes(value: object) -> list[dict[str, Any]]:
    """Return those of the user's own object. A library's may be a client, with all its connections."""
    if code.is_library(type(value).__module__) and type(value) is not SimpleNamespace:
        return []
    state: Any = object.__getstate__(value)
    return [part for part in (state if isinstance(state, tuple) else [state]) if part]
