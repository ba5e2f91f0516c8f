"""A study's first entry: all that it begins with, so that a later release may change its defaults."""

import dataclasses
import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from goodarm import specs
from goodarm.core.problem import WAIT, Problem
from goodarm.core.tally import Tally
from goodarm.errors import StorageError, quote
from goodarm.goals import Above, Below, NearBest
from goodarm.methods.base import Method
from goodarm.methods.registry import is_built_in, resolve
from goodarm.outcomes import Binary, Bounded, Normal
from goodarm.question import Question, kind_of
from goodarm.stopping.rule import Priors
from goodarm.storage import Entry

FORMAT = 1
_KINDS = {kind.__name__: kind for kind in (Above, Below, NearBest, Binary, Bounded, Normal)}


class Header(NamedTuple):
    """What a study begins with. `configs` holds those that JSON can carry, and None for the others."""

    question: Question
    names: Sequence[str]
    configs: Sequence[Any]
    seed: int
    auto: bool  # whether the method was left to `auto`
    identity: str

    @property
    def mark(self) -> str:
        """The study's identity on a sheet, in a form that no spreadsheet takes for a number."""
        return f"goodarm-{self.identity[:12]}"


class AbsentMethod(Method):
    """Stands in for a user's own method in a process that does not have it. The study can do all but ask."""

    waits = True

    def __init__(self, spec: str) -> None:
        self._spec = spec

    @staticmethod
    def choose(state: Any, problem: Problem, tally: Tally, rng: np.random.Generator) -> int:
        return WAIT

    def __str__(self) -> str:
        return self._spec


def storable(config: object) -> Any:
    """Return a config as JSON would give it back, or None if JSON cannot carry it. Nothing is ever pickled."""
    if config is None:
        return None
    try:
        return json.loads(json.dumps(config, allow_nan=False))
    except (TypeError, ValueError, RecursionError):
        return None


def new_header(question: Question, configs: Mapping[str, Any], seed: int, *, auto: bool) -> Header:
    """Return the header of a new study."""
    return Header(
        question, list(configs), [storable(config) for config in configs.values()], seed, auto, uuid.uuid4().hex
    )


def encode(header: Header) -> Entry:
    """Return the header as an entry."""
    question, method = header.question, header.question.method
    parameters = {key: value for key in method.defaults() if (value := getattr(method, key)) is not None}
    return {
        "kind": "study",
        "format": FORMAT,
        "identity": header.identity,
        "arms": header.names,
        "configs": header.configs,
        "goal": {"type": type(question.goal).__name__, **dataclasses.asdict(question.goal)},
        "outcome": {"type": type(question.outcome).__name__, **dataclasses.asdict(question.outcome)},
        "method": specs.write(method.name, parameters) if is_built_in(method) else str(method),
        "own_method": not is_built_in(method),
        "auto": header.auto,
        "stopping": question.stopping,
        "delta": question.delta,
        "budget": question.budget,
        "max_arms": question.max_arms,
        "priors": question.priors._asdict(),
        "seed": header.seed,
    }


def decode(entry: Entry, place: str) -> Header:
    """Read a stored header, refusing a format that this release does not know."""
    if isinstance(found := entry.get("format"), int) and found > FORMAT:
        raise StorageError(
            f"{place} has format {found}, and this goodarm reads up to {FORMAT}. Upgrade goodarm to open it."
        )
    try:
        goal, outcome = (_made(**entry[part]) for part in ("goal", "outcome"))
        method = AbsentMethod(entry["method"]) if entry["own_method"] else resolve(entry["method"], kind_of(goal))
        settings = (entry[key] for key in ("stopping", "delta", "budget", "max_arms"))
        question = Question(goal, outcome, method, *settings, priors=Priors(**entry["priors"]))  # type: ignore[misc]
        return Header(question, entry["arms"], entry["configs"], entry["seed"], entry["auto"], entry["identity"])
    except (KeyError, TypeError, ValueError) as error:
        cause = f"its settings cannot be read ({quote(error)})"
        raise StorageError(
            f"{place} is damaged or from a newer release: {cause}. Upgrade goodarm, or restore it."
        ) from None


def _made(type: str, **settings: Any) -> Any:
    return _KINDS[type](**settings)
