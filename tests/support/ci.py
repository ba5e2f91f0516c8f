"""In CI nothing is skipped, and the slowest tests run at their full size."""

import os

IN_CI = os.environ.get("CI") == "true"
