"""One try of one arm."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

_MASK = 2**31 - 1


@dataclass(frozen=True)
class Trial:
    """One try of one arm.

    Attributes:
        id: Its number within the study, from 1.
        arm: The arm's name.
        config: What the study's `arms` mapping holds for the arm, else None.
        index: Its number within the arm, from 0.
        seed: A seed for whatever the trial draws at random: below 2³¹, and different for each trial of a study.
        item, item_id, block: What it shares with other trials, if the study's design has such a thing.

    >>> import goodarm as ga
    >>> study = ga.Study({"hot": {"celsius": 90}}, goal=ga.Above(40), outcome=ga.Bounded(0, 100))
    >>> trial = study.ask()
    >>> trial.id, trial.arm, trial.config
    (1, 'hot', {'celsius': 90})
    """

    id: int
    arm: str
    config: Any = field(hash=False)
    index: int
    seed: int
    item: Any = field(default=None, hash=False, repr=False)
    item_id: str | int | None = field(default=None, repr=False)
    block: int | None = field(default=None, repr=False)

    @classmethod
    def _of(cls, **fields: Any) -> Self:
        """Make one in a third of the time that a frozen class takes to set its fields one by one."""
        trial = object.__new__(cls)
        object.__setattr__(trial, "__dict__", fields)
        return trial

    def to_dict(self) -> dict[str, Any]:
        """Return its part of the command line's JSON document."""
        shared = {"item": self.item_id, "block": self.block}
        return {"id": self.id, "arm": self.arm} | {key: value for key, value in shared.items() if value is not None}


@lru_cache(maxsize=256)  # a trial's seed is needed again when it is told
def trial_seed(study_seed: int, trial_id: int) -> int:
    """Scramble an id. Each step is one-to-one on 31 bits, so no two trials share a seed."""
    seed = trial_id
    for key in (study_seed % _MASK, study_seed % 2_147_483_629, study_seed >> 31):
        seed = ((seed + key) * 0x2C1B3C6D) & _MASK
        seed ^= seed >> 15
    return seed
