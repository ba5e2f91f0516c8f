"""Whether a study has too few results for any verdict, found by showing its own rule the clearest results possible."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace

from goodarm.core.answers import UNDECIDED
from goodarm.core.groups import NO_STRATUM
from goodarm.core.problem import CONTROL
from goodarm.core.records import Records
from goodarm.designs import Independent
from goodarm.methods.registry import resolve
from goodarm.outcomes import Normal
from goodarm.question import Question
from goodarm.study.engine import Engine
from goodarm.wording import action, counted, setting

_MOST = 2**40
_HUGE, _HAIR = 1e9, 1e-9
TOO_FEW = "No verdict is possible yet, whatever the results"
_ONE_LOOK = f"for a single look at a design that was fixed beforehand: {setting('final', True)}, {action('analyze')}."
_INSTEAD = {
    "unknown": f" Fewer would do if all arms share one spread ({setting('pooled', True)}), "
    f"if it is known ({setting('sigma', ...)}), or {_ONE_LOOK}",
    "bounded": f" Fewer may do with a narrower range, or {_ONE_LOOK}",
    "binary": f" Fewer may do {_ONE_LOOK}",
}


def too_few(engine: Engine) -> list[str]:
    """Say how many replicates an undecided study needs, once it has a result for each arm and they cannot be enough."""
    question, problem, counts = engine.question, engine.problem, engine.evidence.told()
    noun = "block" if question.design.averages else "replicate"
    if question.design.averages:
        outcome = question.outcome if problem.bounded else Normal()
        question, counts = replace(question, design=Independent(), outcome=outcome), engine.evidence.proof.results
    question = replace(question, outcome=question.outcome.with_covariate(False))
    goal, evidence = question.goal, question.outcome.evidence
    if (
        counts.sum() < problem.arms
        or evidence not in (*_INSTEAD, "pooled")
        or question.stopping == "none"
        or problem.most_trials
    ):
        return []
    if problem.pooled:
        mend = f"Give 2 of each arm, or a known spread: {setting('sigma', ...)}."
        return [f"{TOO_FEW}: the spread is estimated from replicates. {mend}"] if counts.max() == 1 else []
    control = [int(counts[CONTROL])] if problem.control >= 0 else []
    rest = counts[len(control) :]
    if len(rest) < goal.wanted + goal.ranks:
        return []
    # A verdict on every arm hangs on the one with the fewest results. The other arms get the benefit of the doubt.
    fewest, most = int(rest.min()), int(rest.max())
    rivals = [most] * goal.wanted if goal.ranks else []
    of_all = goal.ranks or goal.label_all
    finding = [False] * (len(control) + goal.ranks) + [True] * goal.wanted
    cases = [
        ([*control, fewest if of_all else most, *rivals], finding),
        ([*control, fewest, *rivals], finding[::-1] if len(finding) > 1 else [False]),
    ]
    if any(_decides(question, *case) for case in cases):
        return []
    enough = 1
    while not _decides(question, [enough] * len(finding), finding):
        if (enough := 2 * enough) > _MOST:
            return []
    needed = bisect_left(
        range(enough), True, enough // 2, key=lambda n: _decides(question, [n] * len(finding), finding)
    )
    whose = "every arm" if of_all else "it and of the control" if control else "it"
    how_many = counted(needed, noun) + ("." if noun == "block" else f" of {whose}.{_INSTEAD[evidence]}")
    return [f"{TOO_FEW}: with {counted(question.max_arms, 'arm')}, even the clearest winner takes {how_many}"]


def _decides(question: Question, counts: Sequence[int], are_best: Sequence[bool]) -> bool:
    """Say whether a few arms, any control first, give a verdict at the whole study's level if each is at an extreme."""
    if min(counts) == 0:
        return False
    goal, outcome = question.goal, question.outcome
    names = [goal.control_name or "control", *(f"{goal.control_name} {arm}" for arm in range(1, len(counts)))]
    method = resolve("auto", goal.kind, question.design.name, outcome.evidence)
    engine = Engine(replace(question, method=method, costs=None, max_cost=None, budget=None), names, 0)
    worst, best, hair = outcome.low, outcome.high, 0.0
    if not outcome.is_bounded:
        size = 1 + abs(goal.centre or 0) + abs(engine.problem.threshold) + engine.problem.tolerance
        worst, best, hair = size if goal.centre is None else -_HUGE * size, _HUGE * size, _HAIR
    rows = []
    for arm, (count, is_best) in enumerate(zip(counts, are_best, strict=True)):
        value = best if is_best == (goal.sign > 0) else worst
        rows += [(arm, value, 1), (arm, value + hair * abs(value), count - 1)][:count]
    arms, values, times = zip(*rows, strict=True)
    return (
        engine.look(Records.of(arms, values, times, 0 if question.design.blocked else NO_STRATUM)).status != UNDECIDED
    )
