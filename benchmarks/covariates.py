"""What a covariate saves: the trials without one, and the ratio with a correlation of 0.8 and of 0."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent))
from tests.support import covariates

RUNS, BATCH = 100, 30

if __name__ == "__main__":
    for case in covariates.CASES:
        plain, useful, useless = (covariates.mean_trials(case, each, RUNS, BATCH) for each in (None, 0.8, 0.0))
        print(f"{case}: {plain:,.0f}, {useful / plain:.2f}, {useless / plain:.2f}", flush=True)
