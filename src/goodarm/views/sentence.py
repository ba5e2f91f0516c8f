"""A result in plain words, which say exactly what was proven and no more."""

from goodarm.errors import counted, quote
from goodarm.goals import Goal, NearBest
from goodarm.outcomes import plain
from goodarm.results import Result
from goodarm.views.numbers import confidence, decimals_for, fixed


def sentence(result: Result) -> str:
    """Say what is known."""
    parts = [_undecided(result) if result.verdict == "undecided" else _decided(result)]
    if result.contradicted:
        what = "an arm's label" if result.verdict == "undecided" else "this"
        parts.append(f"Later results contradict {what}: do not rely on it.")
    if result.waiting and result.verdict == "undecided":
        ids = ", ".join(map(str, result.blocking[:5])) + (", …" if len(result.blocking) > 5 else "")
        noun, them = ("trial", "it") if len(result.blocking) == 1 else ("trials", "them")
        mend = f"tell {them}, or close {them} as spoiled or never run"
        parts.append(f"{counted(result.waiting, 'result')} cannot count before {noun} {ids}: {mend}.")
    return " ".join(parts)


def what_is_good(goal: Goal) -> str:
    """Say what a found arm is proven to be."""
    if isinstance(goal, NearBest):
        best = "the lowest" if goal.minimize else "the best"
        return f"within {plain(goal.tolerance)} of {best}" if goal.tolerance else best
    return f"{goal.side} {plain(goal.accepted)}"


def _decided(result: Result) -> str:
    goal = result._question.goal
    if isinstance(goal, NearBest) or (result.arm is not None and not goal.label_all):
        claim = f"{quote(result.arm)} is {what_is_good(goal)}"
    elif result.arm is None:
        claim = f"no arm is {goal.side} {plain(goal.threshold)}"
    else:
        claim = f"{quote(result.arm)} is {what_is_good(goal)}"
        if len(result.good) > 1:
            claim = f"{len(result.good):,} arms, led by {quote(result.arm)}, are {what_is_good(goal)}"
        if result.bad:
            others = "the other is" if len(result.bad) == 1 else f"the other {len(result.bad):,} are"
            claim += f", and {others} not {goal.side} {plain(goal.threshold)}"
    after = f"after {counted(result.trials, 'trial')}"
    if not result.proven:
        return f"Stopped by a rule of thumb {after}, with no proof: it looks as if {claim}."
    return f"{result.verdict.capitalize()}: {claim}, with {confidence(result._question.delta)} confidence, {after}."


def _undecided(result: Result) -> str:
    opening = f"Undecided after {counted(result.trials, 'trial')}."
    if result.best_guess is None:
        return f"{opening} No arm looks good so far, but that is not proven." if result.trials else opening
    if result.good:
        labelled = f"{len(result.good) + len(result.bad):,} of {len(result.arms):,} arms are labelled"
        labelled += "" if result._question.parts.proven else " by a rule of thumb, with no proof"
        return f"{opening} {labelled}, {len(result.good):,} of them good. The best guess is {quote(result.best_guess)}."
    guess = next(arm for arm in result.arms if arm.arm == result.best_guess)
    mean = "" if guess.mean is None else f" (mean {fixed(guess.mean, decimals(result))})"
    text = f"{opening} The best guess is {quote(guess.arm)}{mean}, which is not proven yet."
    if result.gap is not None:
        gap = fixed(result.gap, decimals_for(result.gap), towards=1)
        text += f" With {confidence(result._question.delta)} confidence it is within {gap} of the best."
    return text


def decimals(result: Result) -> int:
    """Return how many decimals a result's means deserve: enough for its narrowest interval."""
    widths = [arm.high - arm.low for arm in result.arms if arm.high is not None and arm.low is not None]
    if widths:
        return decimals_for(min(widths) / 2)
    return decimals_for(max((abs(arm.mean or 0) for arm in result.arms), default=0) / 10)
