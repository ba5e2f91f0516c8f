"""What trials share."""

from goodarm.designs.base import Design, Independent
from goodarm.designs.blocks import BlockMeans, Blocks
from goodarm.designs.items import Items
from goodarm.designs.rounds import PairedRounds, PooledRounds, Rounds

__all__ = ["DESIGNS", "BlockMeans", "Blocks", "Design", "Independent", "Items", "Rounds"]

# The last one that is `chosen` by a study's settings is its design.
DESIGNS: list[type[Design]] = [Independent, Blocks, BlockMeans, Items, Rounds, PairedRounds, PooledRounds]
