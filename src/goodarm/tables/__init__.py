"""People's files."""

from goodarm.tables.read import Observations, read_arms, read_observations

__all__ = ["Observations", "read_arms", "read_observations"]
