"""Whether results went missing in some arms more than in others: as blanks, or from the traffic's split."""

import math
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from goodarm import checks
from goodarm.core.arrays import Floats, Ints
from goodarm.errors import InputError
from goodarm.premises.sample import Doubt, ratio_tail
from goodarm.wording import counted, quote, setting, suggest

ANY = "any"
# The intended shares of traffic: in the arms' order, by name, as a command line writes either, or "any".
Split: TypeAlias = Sequence[float] | Mapping[str, float] | str | None

# Unless a split is stated, equal shares are expected of the arms with this many results, once one has twice as many.
_TRAFFIC = 500
_MOST_NAMED = 4


def checked_split(split: object, names: Sequence[str]) -> dict[str, float] | str | None:
    """Return each arm's share by name, or "any"."""
    if split is None or (isinstance(split, str) and split.strip().lower() == ANY):
        return None if split is None else ANY
    if not isinstance(split, Mapping):
        if not checks.is_many(split):
            raise InputError(f'The split is {quote(split)}. Give a share for each arm, such as 50,50, or "any".')
        if len(shares := list(split)) != len(names):  # type: ignore[call-overload]
            raise InputError(
                f"The split has {counted(len(shares), 'share')} for {counted(len(names), 'arm')}. Give one for each."
            )
        split = dict(zip(names, shares, strict=True))
    for name in split.keys() - set(names):
        raise InputError(f"The split has a share for {quote(name)}, which is no arm. {suggest(str(name), names)}")
    for name in (name for name in names if name not in split):
        raise InputError(f"The split has no share for {quote(name)}. Give one for each arm.")
    return {name: checks.positive(split[name], f"The share of {quote(name)}") for name in names}


def uneven_split(names: Sequence[str], counts: Floats, split: Mapping[str, float] | str | None) -> list[Doubt]:
    """Test the counts of trials that goodarm did not choose against the intended shares (Pearson)."""
    if isinstance(split, str):
        return []
    if split is None:
        shares = 1.0 * (counts >= _TRAFFIC) * (counts.max() >= 2 * _TRAFFIC)
    else:
        shares = np.array([split.get(name, 0.0) for name in names]) * (counts > 0)
    if len(arms := np.flatnonzero(shares)) < 2:
        return []
    seen, expected = counts[arms], shares[arms] / shares[arms].sum() * counts[arms].sum()
    misses = (seen - expected) / np.sqrt(expected)
    worst = int(misses.argmin())
    cause = f"{quote(names[arms[worst]])} has {seen[worst]:,.0f} trials, where "
    if split is None:
        shares_of = dict.fromkeys(names) if len(names) <= _MOST_NAMED else ...
        text = (
            f"{cause}equal shares would give {expected[worst]:,.0f}. If some were lost, those that are left may "
            f"mislead. Say what was intended with {setting('split', shares_of)}. If no shares were "
            f"intended, give {setting('split', ANY)}."
        )
    else:
        text = (
            f"{cause}the stated split would give {expected[worst]:,.0f}. Trials were lost or counted twice, and those "
            f"that are left may mislead. Mend the assignment or the logging, or correct {setting('split')}."
        )
    return [Doubt(5 * ratio_tail(float(misses @ misses) / (len(arms) - 1), len(arms) - 1), text)]


def uneven_blanks(
    names: Sequence[str], counts: Floats, blanks: Floats | Ints, suspects: Ints, mend: str
) -> list[Doubt]:
    """Test whether one of the `suspects` lacks more of its results than the other arms do (Fisher)."""
    tried = counts + blanks
    everything, gaps, suspects = tried.sum(), blanks.sum(), suspects[tried[suspects] > 0]
    if not gaps or not len(suspects):
        return []
    excess = (blanks - tried * gaps / everything) / np.sqrt(np.maximum(tried * (everything - tried), 1))
    if excess[arm := suspects[excess[suspects].argmax()]] <= 0:
        return []
    cause = (
        f"{quote(names[arm])} has no result in {blanks[arm]:,.0f} of its {tried[arm]:,.0f} trials, and the other arms "
        f"in {gaps - blanks[arm]:,.0f} of {everything - tried[arm]:,.0f}. If those were its slow or poor ones, the "
        "rest mislead."
    )
    return [Doubt(len(suspects) * _urn_tail(blanks[arm], tried[arm], gaps, everything), f"{cause} {mend}")]


def _urn_tail(marked: float, drawn: float, all_marked: float, everything: float) -> float:
    """Bound the chance of drawing so many marked ones, more than are expected. Its terms fall ever faster."""

    def log_choose(size: float, chosen: float) -> float:
        return math.lgamma(size + 1) - math.lgamma(chosen + 1) - math.lgamma(size - chosen + 1)

    plain = everything - all_marked
    log = log_choose(all_marked, marked) + log_choose(plain, drawn - marked) - log_choose(everything, drawn)
    fall = (all_marked - marked) * (drawn - marked) / ((marked + 1) * (plain - drawn + marked + 1))
    return math.exp(log) / max(1 - fall, 1e-9)
