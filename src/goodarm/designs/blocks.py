"""Trials that share a plate, a day or a site."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from goodarm import checks
from goodarm.designs import layouts
from goodarm.designs.base import Design
from goodarm.wording import setting

_WELLS_PER_ARM = 2


@dataclass(frozen=True)
class Blocks(Design):
    """Each batch is a block, and arms are compared within blocks only.

    Args:
        size: How many trials a block has in a search or a simulation. By default two for each arm.
    """

    size: int | None = None

    name, description = "blocks", "arms are compared within blocks"
    blocked, cancels_levels = True, True
    layout = staticmethod(layouts.comparing)
    without_evidence = (
        "Within blocks, each arm's own spread cannot be told from the blocks' levels. "
        f"Give {setting('pooled', True)}, {setting('sigma', ...)} or {setting('bounded', ...)}."
    )
    assumptions: ClassVar[tuple[str, ...]] = (
        "Within a block, trials are independent, and where each one lay or when it ran made no difference.",
        "A block shifts all arms alike. If an arm's effect varies between blocks, its weighted average is proven.",
    )

    def __post_init__(self) -> None:
        if self.size is not None:
            object.__setattr__(self, "size", checks.whole(self.size, "The size of a block", least=2))

    @classmethod
    def chosen(cls, blocks: bool | int, items: Design | None, *, compares: bool) -> Design | None:
        if not blocks or compares != cls.cancels_levels:
            return None
        return cls(None if blocks is True else checks.whole(blocks, "The size of a block", most=checks.LARGEST_BATCH))

    def batch_size(self, arms: int) -> int:
        return self.size or _WELLS_PER_ARM * arms

    @staticmethod
    def stratum(index: int, batch: int) -> int:
        return batch

    def trial_fields(self, stratum: int, contents: Sequence[Any] | None = None) -> dict[str, Any]:
        return {"block": stratum + 1}


class BlockMeans(Blocks):
    """Blocks under a threshold. The block is the unit, and a claim is about a typical one."""

    cancels_levels, averages = False, True
    layout = staticmethod(layouts.even)
    scope, description = " in a typical block", "each block is one result"
    assumptions = (
        "The blocks are independent, and like those that the verdict is meant for. They do not drift.",
        "An arm's mean in a block counts as one result. If results are normal, so are those means, with one spread.",
    )
