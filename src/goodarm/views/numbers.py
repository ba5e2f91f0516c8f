"""Numbers in sentences and tables."""

import math
from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Context, Decimal

from goodarm.wording import plain

_NOISE = 1e-8  # of the last decimal shown: what arithmetic may leave of a 0


def confidence(delta: float) -> str:
    """Return 1 − δ as a percentage, never rounded up."""
    if delta < 1e-9:
        return "over 99.9999999%"
    return f"{Context(12, ROUND_FLOOR).create_decimal(100 - 100 * Decimal(plain(delta))).normalize():f}%"


def decimals_for(width: float) -> int:
    """Return how many decimals show a distance of this size to two digits."""
    return max(0, 1 - math.floor(math.log10(width))) if width > 0 else 2


def decimals_beside(decimals: int, lines: Iterable[float]) -> int:
    """Add the decimals that thresholds or margins were given with, so that rounding takes no bound across one."""
    for line in filter(None, lines):
        given = len(f"{Decimal(plain(line)):f}".partition(".")[2])
        decimals = max(decimals, min(given, max(decimals + 2, decimals_for(abs(line)) + 1)))  # 1/3 has no end
    return decimals


def fixed(value: float | None, decimals: int, *, towards: int = 0) -> str:
    """Write a number. A bound is rounded `towards` −1 or 1, so that it never claims more than was proven.

    An estimate that is not 0 gets the decimals to show that.
    """
    if value is None:
        return "–"
    rounding = {-1: ROUND_FLOOR, 0: ROUND_HALF_EVEN, 1: ROUND_CEILING}[towards]
    if decimals > 9 or abs(value) >= 1e15:
        return f"{Context(6, rounding).create_decimal(plain(value)):g}"
    rounded = Decimal(plain(value)).quantize(Decimal(1).scaleb(-decimals), rounding)
    if not (rounded or towards) and abs(value) > _NOISE * 10**-decimals:
        rounded = Context(1, rounding).create_decimal(plain(value))
    return f"{rounded + 0:,f}"


def money(cost: float) -> str:
    """Write a cost to six digits, or to the unit if it has more."""
    return f"{cost:,.0f}" if 1e5 <= cost < 1e15 else f"{cost:,.6g}"


def share(part: float, whole: float) -> str:
    """Write a percentage, with a decimal where it is small or nearly all."""
    ratio = part / whole if whole else 0.0
    return "<0.1%" if 0 < ratio < 0.001 else f"{ratio:.1%}" if 0 < ratio < 0.1 or 0.99 < ratio < 1 else f"{ratio:.0%}"
