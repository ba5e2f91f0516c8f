"""The papers' constants and bounds, as functions of the arms' true means."""

from goodarm.theory.error_bounds import error_bound
from goodarm.theory.good_arm import Allocation, Hardness, good_arm_allocation, hardness
from goodarm.theory.near_best import anytime_hardness, near_best_allocation, slack_factor
from goodarm.theory.trial_bounds import expected_trials_bound, settling_time_bound

__all__ = [
    "Allocation",
    "Hardness",
    "anytime_hardness",
    "error_bound",
    "expected_trials_bound",
    "good_arm_allocation",
    "hardness",
    "near_best_allocation",
    "settling_time_bound",
    "slack_factor",
]
