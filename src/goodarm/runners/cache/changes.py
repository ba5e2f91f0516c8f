"""Which variables and attributes running some code may change, as it does a log or a counter."""

import dis
from collections.abc import Iterator, Sequence
from types import CodeType

_MAKING = ("__init__", "__post_init__")
_MUTATORS = {
    *("append", "extend", "insert", "remove", "pop", "clear", "sort", "reverse", "update", "setdefault", "popitem"),
    *("add", "discard", "difference_update", "intersection_update", "symmetric_difference_update"),
}
ATTRIBUTE = "."  # before an attribute's name, which a variable may share


def changed_by(compiled: Sequence[CodeType], bound: set[str]) -> set[str]:
    """Return their names. A method counts only if it is `bound`, special, or named outside a constructor."""
    running = [each for each in compiled if each.co_name not in _MAKING]
    called = bound.union(*(each.co_names for each in running))
    return {name for each in running if _runs(each, called) for name in _changed(each)}


def _runs(compiled: CodeType, called: set[str]) -> bool:
    home, _, name = compiled.co_qualname.rpartition(".")
    return not home or home.endswith(">") or name.startswith(("__", "<")) or name in called


def _changed(compiled: CodeType) -> Iterator[str]:
    """The container in `log[arm].append(x)` is the last name that was loaded from the same place in the source."""
    loaded: dict[object, str] = {}
    parameters = compiled.co_varnames[: compiled.co_argcount + compiled.co_kwonlyargcount]
    for step in dis.get_instructions(compiled):
        place = step.positions and (step.positions.lineno, step.positions.col_offset)
        is_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
        is_outer = step.opname.endswith("_DEREF") and step.argval in compiled.co_freevars
        if step.opname in ("STORE_GLOBAL", "STORE_ATTR") or (is_outer and step.opname.startswith("STORE")):
            yield ATTRIBUTE * (step.opname == "STORE_ATTR") + step.argval
        elif step.opname == "STORE_SUBSCR" or (is_attribute and step.argval in _MUTATORS):
            yield loaded.get(place, "")
        elif step.opname.startswith("LOAD_FAST"):
            for name in step.argval if isinstance(step.argval, tuple) else [step.argval]:
                loaded[place] = name if name in parameters else ""
        elif is_attribute or is_outer or step.opname == "LOAD_GLOBAL":
            loaded[place] = ATTRIBUTE * is_attribute + step.argval
