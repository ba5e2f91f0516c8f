"""Special functions that a live study needs without loading SciPy."""

import math

from goodarm.core.arrays import Floats


def w_bar(x: float) -> float:
    """Return the w ≥ 1 that solves w − log w = x, which is −W₋₁(−e⁻ˣ) without the underflow.

    Newton's method falls towards the root from above, so a threshold made from it errs on the safe side.

    >>> round(w_bar(5 - math.log(5)), 12)
    5.0
    """
    w = 2 * x
    for _ in range(60):
        step = (w - math.log(w) - x) * w / (w - 1)
        w -= step
        if step < 1e-8 * (w - 1):
            break
    return w


def zeta(s: Floats) -> Floats:
    """Return Riemann's ζ for 1 < s ≤ 2, to twelve digits (Euler–Maclaurin summation)."""
    n = 50.0
    head = sum(k**-s for k in range(1, int(n)))
    tail = n ** (1 - s) / (s - 1) + n**-s / 2 + s * n ** (-s - 1) / 12 - s * (s + 1) * (s + 2) * n ** (-s - 3) / 720
    total: Floats = head + tail
    return total


def log_normal_cdf(z: float) -> float:
    """Return log Φ(z), also far into the lower tail."""
    if z > -30:
        return math.log(0.5 * math.erfc(-z / math.sqrt(2.0)))
    inverse = 1 / (z * z)
    return -0.5 * z * z - math.log(-z * math.sqrt(2 * math.pi)) + math.log1p(inverse * (3 * inverse - 1))


def x_log_y(x: float, y: float) -> float:
    """Return x log y, which is 0 where x is 0."""
    if x <= 0:
        return 0.0
    return x * math.log(y) if y > 0 else -math.inf
