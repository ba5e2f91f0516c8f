"""The papers' constants and bounds, as functions of the arms' true means."""

from goodarm.theory.good_arm import Allocation, Hardness, good_arm_allocation, hardness

__all__ = ["Allocation", "Hardness", "good_arm_allocation", "hardness"]
