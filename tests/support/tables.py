"""Short ways to read a table that a test spells out."""

import pytest

from goodarm import InputError
from goodarm.tables import Upload, read_observations


def upload(content):
    return Upload("t", content.encode() if isinstance(content, str) else content)


def read(content, **columns):
    return read_observations(upload(content), **columns)


def refusal(content, **columns):
    """Return the message with which a table is refused."""
    with pytest.raises(InputError) as caught:
        read(content, **columns)
    return str(caught.value)


def by_arm(found):
    """Return each arm's results as a list."""
    arms = {name: [] for name in found.names}
    for arm, value, times in zip(found.arms, found.values.tolist(), found.times.tolist(), strict=True):
        arms[found.names[arm]] += [value] * times
    return arms
