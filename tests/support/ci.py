"""In CI nothing is skipped, and the slowest tests run at their full size."""

import os

import pytest

IN_CI = os.environ.get("CI") == "true"


def lacking(reason):
    """Skip a test that lacks something that it needs, or in CI fail it."""
    (pytest.fail if IN_CI else pytest.skip)(reason)
