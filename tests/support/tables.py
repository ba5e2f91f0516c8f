"""Short ways to read a table that a test spells out."""

import pytest

from goodarm import InputError, tables
from goodarm.cli.wording import COMMAND
from goodarm.settings import Reading
from goodarm.tables import Upload


def upload(content):
    return Upload("t", content.encode() if isinstance(content, str) else content)


def read_observations(source, *, reader=tables.read_observations, **keywords):
    own = {key: keywords.pop(key) for key in keywords.keys() - vars(Reading())}
    return reader(source, Reading(**keywords), **own)


def read_several(sources, **keywords):
    return read_observations(sources, reader=tables.read_several, **keywords)


def read(content, **columns):
    return read_observations(upload(content), **columns)


def refusal(content, **columns):
    """Return the message with which the command refuses a table."""
    with pytest.raises(InputError) as caught:
        read(content, **columns)
    return COMMAND(caught.value)


def by_arm(found):
    """Return each arm's results as a list."""
    arms = {name: [] for name in found.names}
    for arm, value, times in zip(found.arms, found.values.tolist(), found.times.tolist(), strict=True):
        arms[found.names[arm]] += [value] * times
    return arms
