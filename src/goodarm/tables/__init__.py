"""People's files."""

from goodarm.tables.arms import read_arms
from goodarm.tables.item_files import read_items
from goodarm.tables.read import Observations, read_observations
from goodarm.tables.several import read_several
from goodarm.tables.sources import Source, Upload
from goodarm.tables.table import Table, load_table
from goodarm.tables.values import Values, read_values

__all__ = [
    "Observations",
    "Source",
    "Table",
    "Upload",
    "Values",
    "load_table",
    "read_arms",
    "read_items",
    "read_observations",
    "read_several",
    "read_values",
]
