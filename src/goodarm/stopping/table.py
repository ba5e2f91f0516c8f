"""Which evidence serves which goal, outcome and stopping rule. Other combinations are refused."""

from typing import NamedTuple

from goodarm import checks
from goodarm.errors import InputError, quote
from goodarm.goals import Goal, NearBest
from goodarm.outcomes import Binary, Bounded, Outcome
from goodarm.stopping import bets, binary_pairs, bounded_pairs, glr, known_spread, unknown_spread, verdicts
from goodarm.stopping.rule import Bounds, Rule

NAMES = ("mixture", "glr", "glr-tables", "heuristic", "none")


class _Evidence(NamedTuple):
    threshold: Rule
    near_best: Rule | None
    lows: Bounds | None


_MIXTURES = {
    "binary": _Evidence(bets.THRESHOLD, binary_pairs.NEAR_BEST, bets.lows),
    "bounded": _Evidence(bets.THRESHOLD, bounded_pairs.NEAR_BEST, bets.lows),
    "known": _Evidence(known_spread.THRESHOLD, known_spread.NEAR_BEST, known_spread.lows),
    "unknown": _Evidence(unknown_spread.THRESHOLD, unknown_spread.NEAR_BEST, unknown_spread.lows),
}
_RATIOS = {
    "glr": _Evidence(glr.THRESHOLD, glr.NEAR_BEST, glr.lows),
    "glr-tables": _Evidence(glr.THRESHOLD_TABLES, None, glr.tables_lows),
    "heuristic": _Evidence(glr.THRESHOLD_HEURISTIC, glr.NEAR_BEST_HEURISTIC, None),
}
_NO_RULE = Rule(lambda problem, priors: (), glr.label)


class Stopping(NamedTuple):
    """All that a study needs to weigh its results."""

    rule: Rule
    look: verdicts.Look
    proven: bool
    gauge: Rule  # the proven rule that measures the gap: `rule` itself if that is proven, else the mixture
    lows: Bounds


def stopping_for(name: object, goal: Goal, outcome: Outcome, *, by_bounds: bool = False) -> Stopping:
    """Return the parts of a stopping rule, or say why it does not apply. `by_bounds` asks for LUCB's own stop."""
    name = checks.one_of(name, "stopping rule", NAMES)
    kind = _kind(outcome)
    if name in _RATIOS and kind == "unknown":
        raise InputError(f'The stopping rule {quote(name)} needs a known spread. Give sigma, or use "mixture".')
    near_best, mixture = isinstance(goal, NearBest), _MIXTURES[kind]
    evidence = _RATIOS.get(name, mixture)
    rule, fallback = (evidence.near_best, mixture.near_best) if near_best else (evidence.threshold, mixture.threshold)
    if rule is None:
        raise InputError(f'The stopping rule {quote(name)} is for a threshold only. Use "mixture" or "glr".')
    if by_bounds and rule.test is glr.beats:
        rule = rule._replace(test=glr.clears_bounds)
    assert fallback is not None
    assert mixture.lows is not None
    lows = mixture.lows if near_best else evidence.lows or mixture.lows
    if name == "none":
        return Stopping(_NO_RULE, verdicts.NEVER, False, fallback, lows)
    proven = name != "heuristic"
    return Stopping(
        rule, verdicts.BY_PAIRS if near_best else verdicts.BY_LABELS, proven, rule if proven else fallback, lows
    )


def _kind(outcome: Outcome) -> str:
    if isinstance(outcome, Binary):
        return "binary"
    if isinstance(outcome, Bounded):
        return "bounded"
    return "unknown" if outcome.sigma is None else "known"
