"""What the page's forms share."""

from collections.abc import Sequence

_MOST_SHARES = 50


def split_among(arms: Sequence[str]) -> list[str]:
    """Return the arms that get a field for their share of a split: all, or none if they are too many to type."""
    return list(arms) if len(arms) <= _MOST_SHARES else []
