"""What trials share."""

from goodarm.designs.base import Design, Independent
from goodarm.designs.blocks import BlockMeans, Blocks
from goodarm.designs.items import Items

__all__ = ["DESIGNS", "BlockMeans", "Blocks", "Design", "Independent", "Items"]

DESIGNS: list[type[Design]] = [Independent, Blocks, BlockMeans, Items]
