"""All that a study begins with. It is stored, so that a later release may change its defaults."""

import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from goodarm.core.answers import WAIT
from goodarm.core.problem import Problem
from goodarm.core.tally import Tally
from goodarm.factors import NO_FACTORS, Factors
from goodarm.methods.base import Method
from goodarm.question import Question


class Origin(NamedTuple):
    """What a copy knows of the study that it was made from."""

    results: int  # how many it began with
    sheets: Mapping[str, int]  # the mark of each study that it descends from, with the last id that they share
    request: str | None  # a hash of the request that made it, if that had a retry key


class Settings(NamedTuple):
    """What a study begins with. `configs` holds those that JSON can carry, and None for the others."""

    question: Question
    names: Sequence[str]
    configs: Sequence[Any]
    seed: int
    auto: bool  # whether the method was left to `auto`
    identity: str
    fields: Factors = NO_FACTORS  # the factors and, if arms may be added, the other fields, which may then become some
    origin: Origin | None = None

    @property
    def inherited_sheets(self) -> dict[str, int]:
        """The other studies' marks whose sheets it takes, each up to an id."""
        return dict(self.origin.sheets) if self.origin else {}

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


def new_settings(
    question: Question, configs: Mapping[str, Any], seed: int, *, auto: bool, fields: Factors = NO_FACTORS
) -> Settings:
    """Return the settings of a new study, whose configs have these `fields`."""
    stored = storable(list(configs.values())) or list(map(storable, configs.values()))
    fields = fields if question.max_arms > len(configs) else question.factors
    return Settings(question, list(configs), stored, seed, auto, uuid.uuid4().hex, fields)
