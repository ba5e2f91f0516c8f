"""Find an option that is good enough, or show that none is, in as few noisy trials as possible."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goodarm import methods as methods
    from goodarm import theory as theory
    from goodarm.analysis.tables import analyze as analyze
    from goodarm.errors import BudgetError as BudgetError
    from goodarm.errors import GoodarmError as GoodarmError
    from goodarm.errors import GoodarmWarning as GoodarmWarning
    from goodarm.errors import InputError as InputError
    from goodarm.errors import StorageError as StorageError
    from goodarm.errors import TrialError as TrialError
    from goodarm.errors import WaitError as WaitError
    from goodarm.goals import Above as Above
    from goodarm.goals import Beats as Beats
    from goodarm.goals import Below as Below
    from goodarm.goals import NearBest as NearBest
    from goodarm.grids import grid as grid
    from goodarm.outcomes import Binary as Binary
    from goodarm.outcomes import Bounded as Bounded
    from goodarm.outcomes import Normal as Normal
    from goodarm.outcomes import Number as Number
    from goodarm.outcomes import Quantile as Quantile
    from goodarm.outcomes import Ratio as Ratio
    from goodarm.results import Result as Result
    from goodarm.runners.cache.cache import Cache as Cache
    from goodarm.runners.find import afind as afind
    from goodarm.runners.find import find as find
    from goodarm.runners.inspecting.find import find_with_inspect as find_with_inspect
    from goodarm.simulation import Instance as Instance
    from goodarm.simulation import Plan as Plan
    from goodarm.simulation import Simulation as Simulation
    from goodarm.simulation import plan as plan
    from goodarm.simulation import simulate as simulate
    from goodarm.study import Score as Score
    from goodarm.study import Study as Study
    from goodarm.study import Trial as Trial

# Each name is loaded when it is first used, so that `goodarm ask` waits for no part that it does not need.
_HOMES = {
    "errors": (
        "BudgetError",
        "GoodarmError",
        "GoodarmWarning",
        "InputError",
        "StorageError",
        "TrialError",
        "WaitError",
    ),
    "goals": ("Above", "Beats", "Below", "NearBest"),
    "grids": ("grid",),
    "outcomes": ("Binary", "Bounded", "Normal", "Number", "Quantile", "Ratio"),
    "results": ("Result",),
    "runners.cache.cache": ("Cache",),
    "runners.find": ("afind", "find"),
    "runners.inspecting.find": ("find_with_inspect",),
    "simulation": ("Instance", "Plan", "Simulation", "plan", "simulate"),
    "study": ("Score", "Study", "Trial"),
    "analysis.tables": ("analyze",),
}
_MODULES = ("methods", "theory")

__all__ = sorted([*_MODULES, *(name for names in _HOMES.values() for name in names)])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"goodarm.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("goodarm")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"goodarm.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'goodarm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
