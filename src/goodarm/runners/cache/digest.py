"""A hash of all that a value holds, which is the same in every process. What cannot be read whole is refused.

`contents.fingerprint` passes over what it cannot see, which here would serve an old score for a new arm.
"""

import copyreg
import enum
import hashlib
import inspect
import json
import logging
import os
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from goodarm.errors import InputError
from goodarm.runners.cache import code
from goodarm.runners.cache.files import Files, is_file, near
from goodarm.wording import printable, quote, shorten

_MEND = "Give in its place the plain values that define it, such as texts, numbers, a version or the Path of a file."


class Content(NamedTuple):
    """A hash, and the absolute paths of the files and folders that went into it."""

    digest: str
    files: tuple[str, ...] = ()


def hashed(tree: object) -> str:
    """Return a hash of what JSON can write."""
    return hashlib.sha256(json.dumps(tree).encode()).hexdigest()[:32]


class _UnreadableError(Exception):
    def __init__(self, problem: str) -> None:
        self.problem, self.trail = problem, list[str]()


class Digester:
    """Hashes the values of one search. A text or a `Path` that names a file brings in what the file holds."""

    def __init__(self, files: Files, plain: Callable[[Any], Any] = lambda value: value) -> None:
        self.files, self.plain = files, plain  # `plain` may return what defines an object, to stand in its place
        self._code: dict[int, tuple[object, Content]] = {}

    def __call__(self, value: object, what: str) -> Content:
        """Return the content of a value, which a refusal calls `what`."""
        try:
            return _Walk(self, None).content(value)
        except _UnreadableError as error:
            where = f", in {shorten(printable(' > '.join(reversed(error.trail))), 160)}," * bool(error.trail)
            raise InputError(f"{what} cannot be cached: it has{where} {error.problem}. {_MEND}") from None
        except RecursionError:
            raise InputError(f"{what} cannot be cached: it is nested too deeply. {_MEND}") from None

    def of_code(self, value: object) -> Content:
        """Return the content of a function or a class, which every item may share."""
        if id(value) not in self._code:
            self._code[id(value)] = value, _Walk(self, {}).content(value)
        return self._code[id(value)][1]


class _Walk:
    """Writes one value as a tree for JSON. Within code, `met` numbers the functions and classes that were written."""

    def __init__(self, digester: Digester, met: dict[int, tuple[int, object]] | None) -> None:
        self._digester, self._met = digester, met
        self._above: dict[int, int] = {}
        self._files: dict[str, None] = {}

    def content(self, value: object) -> Content:
        return Content(hashed(self._tree(value)), tuple(self._files))

    def _tree(self, value: Any) -> object:
        value = self._digester.plain(value)
        kind = type(value)
        if kind is str:
            return (
                ["file", value if not os.path.isabs(value) else near(value), self._file(value)]
                if is_file(value)
                else value
            )
        if value is None or kind is bool or kind is float:
            return value
        if kind is int:
            return ["int", hex(value)]
        if isinstance(value, FunctionType | type | ModuleType):
            return self._of_code(value)
        if id(value) in self._above:
            return ["circle", self._above[id(value)]]
        self._above[id(value)] = len(self._above)
        try:
            return self._of_data(value, kind)
        finally:
            del self._above[id(value)]

    def _file(self, path: str) -> str:
        self._files[whole := os.path.abspath(path)] = None
        return self._digester.files.digest(whole)

    def _named(self, name: object, value: object) -> object:
        try:
            return self._tree(value)
        except _UnreadableError as error:
            error.trail += [name] if isinstance(name, str) else []
            raise

    def _parts(self, parts: code.Parts) -> list[object]:
        # A name that happens to be a file's is no reason to read that file.
        return [
            [name, repr(part) if name in ("name", "library") else self._named(name, part)]
            for name, part in parts.items()
        ]

    def _of_code(self, value: FunctionType | type | ModuleType) -> object:
        if self._met is None:
            digest, files = self._digester.of_code(value)
            self._files |= dict.fromkeys(files)
            return ["code", digest]
        if id(value) in self._met:
            return ["met", self._met[id(value)][0]]
        self._met[id(value)] = len(self._met), value
        if isinstance(value, FunctionType):
            return ["function", self._parts(code.of_function(value))]
        if isinstance(value, type):
            return ["class", self._parts(code.of_class(value))]
        return ["module", self._parts(code.of_module(value))]

    def _of_data(self, value: Any, kind: type) -> object:
        if kind is list or kind is tuple:
            return [kind.__name__, *map(self._tree, value)]
        if kind is dict or kind is MappingProxyType:  # its order counts, as it does in a prompt that is made from it
            return ["dict", *([hashed(self._tree(key)), self._named(key, part)] for key, part in value.items())]
        if isinstance(value, set | frozenset):
            return ["set", self._tree(kind), self._tree(getattr(value, "__dict__", None)), *self._unordered(value)]
        if kind is bytes or kind is bytearray:
            return ["bytes", hashlib.sha256(value).hexdigest()]
        if isinstance(value, np.bool_ | np.integer | np.float64 | np.str_) and not isinstance(value, np.timedelta64):
            return self._tree(value.item())
        if kind is np.ndarray:
            return [
                "array",
                str(value.dtype),
                value.shape,
                self._tree(value.tolist() if value.dtype.hasobject else value.tobytes()),
            ]
        if isinstance(value, Path):
            if not (value.is_file() or value.is_dir()):
                raise _UnreadableError(f"the path {quote(str(value))}, where there is no file or folder")
            return ["file", near(str(value)), self._file(str(value))]
        if kind is CodeType:
            return ["compiled", self._parts(code.of_code(value))]
        return ["object", self._tree(kind), *map(self._tree, _state(value))]

    def _unordered(self, values: Any) -> list[str]:
        """Write each as if it came first, since their order differs between processes."""
        met, digests = self._met, []
        for value in values:
            self._met = None if met is None else dict(met)
            digests.append(hashed(self._tree(value)))
        self._met = met
        return sorted(digests)


def _state(value: Any) -> list[object]:
    """Return all that an object holds besides its class, private state included. Its `repr` is never trusted."""
    if isinstance(value, enum.Enum):
        return [value.name, value.value]
    if isinstance(value, logging.Logger):
        return []
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, cached_property):
        return [value.func]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, MethodType | BuiltinFunctionType):
        home, name = type(value.__self__).__module__, value.__name__
        if code.is_library(home) and id(getattr(sys.modules.get(home), name, None)) == id(value):
            return [f"{code.release(home)}: {name}"]  # as `random.choice`, whose state is new in each process
        return [value.__self__, getattr(value, "__func__", f"{name}()")]
    if inspect.ismemberdescriptor(value) or inspect.isgetsetdescriptor(value):
        return [f"{value.__name__}()"]
    kind: Any = type(value)
    try:
        recipe = copyreg.dispatch_table[kind](value) if kind in copyreg.dispatch_table else value.__reduce_ex__(4)
        if isinstance(recipe, str):
            return [f"{recipe}()", getattr(value, "__wrapped__", None)]
        maker, arguments, state, elements, pairs = (*recipe, None, None, None)[:5]
        held = [maker, arguments, state, [*(elements or ())], [*(pairs or ())]]
        if kind.__getstate__ is not object.__getstate__ or kind.__reduce__ is not object.__reduce__:
            # What the user's class leaves out of a pickle may still bear on a score.
            held += [] if code.is_library(kind.__module__) else [object.__getstate__(value)]
    except RecursionError:
        raise
    except Exception:
        held = []
    if not held or kind is object:
        raise _UnreadableError(f"an object of the class {quote(kind.__name__)}, whose contents cannot be read")
    return held
