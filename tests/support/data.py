"""The real data and published figures that lie beside the checkout."""

import os
from pathlib import Path

from tests.support.ci import lacking

_DATA = Path(os.environ.get("GOODARM_DATA", Path(__file__).parents[3] / "shared" / "data"))


def data_file(name):
    """Return a data set's path. Without it a test is skipped, except in CI."""
    path = _DATA / name
    if not path.exists():
        lacking(f"{name} is not there: set GOODARM_DATA to the folder of real data")
    return path
