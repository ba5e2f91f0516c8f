"""What a function or a class is made of. The user's own code goes by what it does, and a library's by its release."""

import dataclasses
import dis
import enum
import hashlib
import importlib.metadata
import importlib.util
import inspect
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

Parts = dict[str, Any]

_IMMUTABLE = 1 << 8  # the flag of a class that is written in C


@cache
def _installed() -> tuple[str, ...]:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return tuple(os.path.join(os.path.realpath(folder), "") for folder in [*folders, str(Path(__file__).parents[2])])


@cache
def is_installed(file: str) -> bool:
    """Say whether a file is Python's own or an installed package's."""
    return file.startswith("<frozen") or os.path.realpath(file).startswith(_installed())


def is_library(name: str | None) -> bool:
    """Say whether a module is Python's own or an installed package's. One that is installed as editable is not."""
    if (file := getattr(sys.modules.get(name or ""), "__file__", None)) is None:
        return (name or "").partition(".")[0] in sys.stdlib_module_names
    return name != "__main__" and is_installed(file)


@cache
def release(module: str | None) -> str:
    """Return a library's name and a hash of its files' record. `pip install .` may change those under one version."""
    package = (module or "").partition(".")[0]
    if package in ("", "goodarm", *sys.stdlib_module_names):
        return package
    try:
        sources = [importlib.metadata.distribution(package)]
    except importlib.metadata.PackageNotFoundError:
        sources = [*map(importlib.metadata.distribution, sorted(_distributions().get(package, ())))]
    lines = [line for source in sources for line in (source.read_text("RECORD") or "").splitlines()]
    files = sorted(line for line in lines if line.startswith((f"{package}/", f"{package}.")) and ".pyc," not in line)
    return f"{package} {[source.version for source in sources]} {hashlib.sha256(repr(files).encode()).hexdigest()}"


_distributions = cache(importlib.metadata.packages_distributions)


def of_code(code: CodeType) -> Parts:
    """Return what was compiled, without its place. The source may have been edited since, or hold two lambdas."""
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags & ~inspect.CO_NESTED
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    steps = sys.implementation.cache_tag, code.co_code, code.co_exceptiontable
    return {"code": repr((counts, names, steps)), "constants": code.co_consts}


def of_function(function: FunctionType) -> Parts:
    """Return a function's code, and all the values that it reads besides its arguments."""
    code, module = function.__code__, function.__globals__.get("__name__")
    parts: Parts = {"name": function.__name__, "defaults": (function.__defaults__, function.__kwdefaults__)}
    if is_installed(code.co_filename):
        parts["library"] = release(module), module, code.co_qualname
        if "<locals>" not in code.co_qualname:
            return {"library": parts["library"]}
    else:
        parts |= of_code(code) | {"doc": function.__doc__, "annotations": function.__annotations__}
        for name, value, home in globals_read(code, function.__globals__):
            parts[f"{'import' if home is None else 'global'} {name}"] = value
    return parts | closure_of(function) | {f"attribute {name}": value for name, value in vars(function).items()}


def closure_of(function: FunctionType) -> Parts:
    """Return the variables of the functions around one, as far as it reads them."""
    parts = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not yet assigned
            parts[f"variable {name}"] = cell.cell_contents
    return parts


def globals_read(code: CodeType, scope: Parts) -> Iterator[tuple[str, Any, Parts | None]]:
    """Yield the dotted name, the value and the module's globals of each that is read. An import has no globals."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            name, value, home = step.argval, scope[step.argval], scope
            # Of the user's module, only the names that are read count. Another arm's prompt may stand beside them.
            for after in steps[at + 1 :]:
                is_own = isinstance(value, ModuleType) and not is_library(value.__name__)
                if not (is_own and after.opname in ("LOAD_ATTR", "LOAD_METHOD") and after.argval in vars(value)):
                    break
                name, value, home = f"{name}.{after.argval}", getattr(value, after.argval), value.__dict__
            yield name, value, home
        elif step.opname == "IMPORT_NAME":
            name = "." * (steps[at - 2].argval or 0) + step.argval
            yield name, _imported(name, scope.get("__package__")), None
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from globals_read(inner, scope)


def _imported(name: str, package: str | None) -> object:
    """Return the files of a module that is imported only when the function runs."""
    with suppress(ImportError, ValueError):
        name = importlib.util.resolve_name(name, package).partition(".")[0]
        if name not in sys.stdlib_module_names and (spec := importlib.util.find_spec(name)):
            places = [*(spec.submodule_search_locations or filter(None, [spec.origin]))]
            return release(name) if all(is_installed(f"{place}/_") for place in places) else [*map(Path, places)]
    return None


def of_module(module: ModuleType) -> Parts:
    """Return all that the user's module defines."""
    if is_library(module.__name__):
        return {"library": (release(module.__name__), module.__name__)}
    return {f"global {name}": value for name, value in vars(module).items() if not name.startswith("__")}


def of_class(kind: type) -> Parts:
    """Return what the user wrote of a class, without what Python or a library derived from that."""
    if _is_published(kind):
        return {"library": (release(kind.__module__), kind.__module__, kind.__qualname__)}
    parts: Parts = {"name": kind.__name__, "bases": kind.__bases__, "annotations": inspect.get_annotations(kind)}
    if dataclasses.is_dataclass(kind):
        parts["fields"] = {each.name: each.default_factory for each in dataclasses.fields(kind)}
    if not (kind.__doc__ or "").startswith(f"{kind.__name__}("):  # a dataclass's own shows its defaults' addresses
        parts["doc"] = kind.__doc__
    if issubclass(kind, enum.Enum):
        parts["members"] = {name: member.value for name, member in kind.__members__.items()}
    if hasattr(kind, "model_fields"):  # pydantic's, which a model may be shown as a schema
        parts["fields"] = kind.model_fields
    for name, member in vars(kind).items():
        is_special = name == "_abc_impl" or (name.startswith("_") and name.endswith("_"))
        if not is_special or _is_written(member):
            parts[f"attribute {name}"] = member
    return parts


def _is_published(kind: type) -> bool:
    """A class that a library made to the user's order may bear the name of that library's module."""
    found: object = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    return bool(kind.__flags__ & _IMMUTABLE) or (found is kind and is_library(kind.__module__))


def _is_written(member: object) -> bool:
    function = inspect.unwrap(member) if isinstance(member, FunctionType | classmethod | staticmethod) else None  # type: ignore[arg-type]
    if not isinstance(function, FunctionType):
        return False
    return not (is_installed(function.__code__.co_filename) or "__create_fn__" in function.__code__.co_qualname)
