"""Compiles the loop, over the very functions that a live study runs."""

import gc
import hashlib
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.core.errors import NumbaError
from numba.extending import register_jitable

from goodarm.core.scans import COSTLY
from goodarm.errors import InputError
from goodarm.simulation.loop import Parts, loop_over
from goodarm.simulation.overloads import BODIES, OPTIONS
from goodarm.wording import quote

_PACKAGE = Path(__file__).parent.parent
_LIBRARIES = {"numba", "numpy", "random", "scipy"}  # Numba has its own versions of what it supports from these
_OUTER = {"nogil": True, "_nrt": False, "no_cfunc_wrapper": True}
_lock = threading.Lock()


def compiled_loop(
    parts: Parts, method: object, arguments: tuple[Any, ...], on_compile: Callable[[], None]
) -> Callable[..., int]:
    """Return the machine code of `advance(job, pause, rng, outcomes)`, from the cache on disk if it is there."""
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(loop_over(parts))  # compiled code warns of nothing either
    try:
        with _lock, _collector_paused(), event.install_listener("numba:compile", _Announcer(on_compile)):
            return cast(Callable[..., int], _entry(parts, tuple(map(numba.typeof, arguments))))
    except (NumbaError, ValueError) as error:
        if all(map(_is_ours, parts)):
            raise
        raise InputError(
            f"Numba cannot compile the method {quote(str(method))}: {_cause(error)}. Keep its state to tuples, "
            "numbers and arrays, and its steps to static functions with loops, math and NumPy."
        ) from error


def _entry(parts: Parts, signature: tuple[Any, ...]) -> Any:
    """Load or compile a loop. A damaged cache can raise anything at all, and is written anew or else passed over."""
    if all(map(_is_ours, parts)):
        with suppress(Exception):
            return _dispatcher(parts, cached=True).compile(signature)
        with suppress(Exception):  # the same again if no folder is writable, or the disk is full
            dispatcher = _dispatcher(parts, cached=True)
            if not dispatcher.signatures:  # else it would free code that other threads are running
                dispatcher.recompile()  # which empties its cache
            return dispatcher.compile(signature)
    return _dispatcher(parts, cached=False).compile(signature)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes so many objects that searching them for garbage would take a tenth of its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _cause(error: Exception) -> str:
    lines = [line.strip() for line in re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()]
    telling = [line for line in lines if re.match(r"Untyped|Unknown|Cannot|Unsupported|Use of|Invalid", line)]
    return quote((telling or lines or [""])[0])


class _Announcer(event.Listener):  # type: ignore[misc]
    """Calls back when Numba first compiles, which it does not when it loads from its cache."""

    def __init__(self, on_compile: Callable[[], None]) -> None:
        self._pending = [on_compile]

    def on_start(self, _: object) -> None:
        while self._pending:
            self._pending.pop()()

    def on_end(self, _: object) -> None:
        pass


@cache
def _dispatcher(parts: Parts, *, cached: bool) -> Any:
    loop = loop_over(parts)
    functions = _reachable([loop])
    if cached:
        # Closures of one function share an unlocked index on disk, and Numba misses edits in other files. So each
        # gets a name of its own, made from its parts and from the source. Numba's key is a pickle of what the loop
        # closes over, which is the same in every process only for functions that can be found by their names.
        name = f"{parts.choose.__module__.rpartition('.')[2]}_{_digest(parts, functions)}"
        for function in functions:
            if function.__module__ == loop.__module__ and function.__closure__:
                function.__qualname__ = f"{function.__name__}_{name}"
                function.__globals__[function.__qualname__] = function
    for function in functions - {loop}:
        _mark(function)
    return numba.njit(loop, cache=cached, **_OUTER)


def _digest(parts: Parts, functions: set[FunctionType]) -> str:
    """Return a hash of the parts' names and of all the source that they rest on."""
    names = [f"{part.__module__}.{part.__qualname__}" if callable(part) else part for part in parts]
    digest = hashlib.sha256(repr(names).encode())
    paths = {Path(function.__code__.co_filename) for function in (*functions, *BODIES.values(), _digest)}
    for path in sorted({*paths, *_PACKAGE.glob("core/*.py")}):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]


def _is_ours(part: object) -> bool:
    return not callable(part) or (part.__module__ or "").startswith("goodarm.")


def _reachable(roots: Iterable[object]) -> set[FunctionType]:
    """Return these plain functions, and every plain function that they name."""
    found: set[FunctionType] = set()
    todo = list(roots)
    while todo:
        function = todo.pop()
        if not isinstance(function, FunctionType) or function in found or function in BODIES:
            continue
        if (function.__module__ or "").partition(".")[0] in _LIBRARIES:
            continue
        found.add(function)
        names = set(_names_in(function.__code__))
        used = [function.__globals__.get(name) for name in names]
        for thing in used + [cell.cell_contents for cell in function.__closure__ or ()]:
            todo += [vars(thing).get(name) for name in names] if isinstance(thing, ModuleType) else [thing]
    return found


@cache
def _mark(function: FunctionType) -> None:
    """Let compiled code call a plain function. A user's own may allocate, and has its indices checked."""
    options = OPTIONS if _is_ours(function) else {"error_model": "numpy", "boundscheck": True, "_nrt": True}
    register_jitable(**options | ({"forceinline": False} if function in COSTLY else {}))(function)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
