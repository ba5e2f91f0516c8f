"""What an experiment is made of."""

from typing import Literal, NamedTuple

DELTA = 0.01

# Constants; errors or simple regret against trials; boxes of trials; mean trials against an instance's parameter.
Kind = Literal["hardness", "errors", "regret", "boxes", "sweep"]


class Setup(NamedTuple):
    """The arguments of one simulation. Experiments that hold equal setups share it."""

    instance: str
    method: str
    stopping: str
    budget: int
    runs: int
    delta: float = DELTA
    checkpoints: tuple[int, ...] = ()


class Panel(NamedTuple):
    """The simulations on one pair of axes."""

    title: str
    setups: tuple[Setup, ...]


class Experiment(NamedTuple):
    """A table or a figure.

    Attributes:
        statistic: What is measured in each simulation.
        note: What a reader must know beyond the settings, such as a choice that the paper leaves open.
        only_at: The one number of trials that a table reports of its simulations' curves.
    """

    name: str
    title: str
    kind: Kind
    statistic: str
    panels: tuple[Panel, ...]
    note: str = ""
    only_at: int | None = None

    @property
    def setups(self) -> list[Setup]:
        return [setup for panel in self.panels for setup in panel.setups]

    @property
    def files(self) -> list[str]:
        """The names of its CSV file and, for a figure, its plot."""
        return [f"{self.name}.csv", *([f"{self.name}.png"] if "figure" in self.name else [])]

    def with_at_most(self, runs: int) -> "Experiment":
        """Return it with no more than this many runs in any simulation."""
        panels = (
            Panel(title, tuple(setup._replace(runs=min(setup.runs, runs)) for setup in setups))
            for title, setups in self.panels
        )
        return self._replace(panels=tuple(panels))
