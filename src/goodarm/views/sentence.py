"""A result in plain words, which say exactly what was proven and no more."""

from collections.abc import Sequence

from goodarm.designs import Items
from goodarm.goals.labels import Labelling
from goodarm.results import Result
from goodarm.views.arms import never_tried
from goodarm.views.decimals import decimals
from goodarm.views.effects import effects
from goodarm.views.guards import failures, guarded_claim
from goodarm.views.items import beside_full_run, only_counts
from goodarm.views.numbers import confidence, decimals_for, fixed
from goodarm.views.one_look import one_look
from goodarm.views.paid import after
from goodarm.views.shortfall import rivals, shortfall
from goodarm.wording import action, counted, marked, named, quote

_FEW_BATCHES = _FEW_GAPS = 2
_FEW_ARMS = 20  # a table lists so many, and then shows which are untried


def sentence(result: Result, found: Sequence[str]) -> str:
    """Say what is known, given the arms that the verdict selected."""
    if result.withheld:
        return f"Undecided {after(result)}: a verdict is withheld. {marked(result.withheld)}"
    parts = [_undecided(result) if result.verdict == "undecided" else _decided(result, found)]
    speaks_of_one = not result.good or (found and (len(result.good) == 1 or not result.question.goal.label_all))
    if result.best_guess is not None and speaks_of_one and not result.contradicted:
        parts += _effect(result, result.best_guess)
    elif result.verdict == "none" and not (result.contradicted or result.guards):
        parts += _nearest(result)
    elif result.best_guess is None and result.verdict == "undecided" and len(others := rivals(result)) == 1:
        parts += _effect(result, others[0], is_named=False)
    parts += failures(result)
    parts += beside_full_run(result)
    if result.trials and len(result.outlines) > _FEW_ARMS and result.untried:
        parts.append(never_tried(result))
    parts += _rests_on(result)
    if result.inherited:
        parts.append(
            "This study is a copy with other settings, so what it proves holds only if the change was not chosen "
            f"because of the {counted(result.inherited, 'result')} that it began with."
        )
    if result.final:
        parts += one_look(result, result.final)
    if result.contradicted:
        parts.append("Later results contradict an arm's label: do not rely on it.")
    if result.waiting and result.verdict == "undecided":
        parts += _gaps(result) or [_held_up(result)]
    return " ".join(parts)


def _held_up(result: Result) -> str:
    ids = ", ".join(map(str, result.blocking[:5])) + (", …" if len(result.blocking) > 5 else "")
    noun, its, them = ("trial", "its result", "it") if len(result.blocking) == 1 else ("trials", "theirs", "them")
    mend = f"give {its} {action('tell')}, or close {them} as spoiled or not run"
    return f"{counted(result.waiting, 'result')} cannot count before {noun} {ids}: {mend}."


def _gaps(result: Result) -> list[str]:
    """Name the items that hold up the most results. Those of an arm that is ruled out come last."""
    gaps, parts = sorted(result._gaps, key=lambda gap: gap.arm in result.bad), []  # noqa: SLF001
    for arm, item, trial, waiting in gaps[:_FEW_GAPS]:
        mend = f"it is that arm's next trial, {action('ask')}"
        if trial is not None:
            mend = f"give the result of trial {trial} {action('tell')}, or close it as spoiled"
        parts.append(f"{counted(waiting, 'result')} of {quote(arm)} cannot count before item {quote(item)}: {mend}.")
    if more := len(gaps[_FEW_GAPS:]):
        parts.append(f"{counted(more, 'more arm')} {'waits' if more == 1 else 'wait'} likewise.")
    return parts


def _rests_on(result: Result) -> list[str]:
    """Name the premises of a verdict that no check can vouch for."""
    parts = [*dict.fromkeys(filter(None, (each.outcome.caveat for each in result.question.metrics)))]
    if (outcome := result.question.outcome).covariate:
        is_fitted = not outcome.is_bounded and outcome.evidence != "number"
        parts.append(f"It adjusts{', by a large-sample fit,' * is_fitted} for a covariate that no arm may affect.")
    if result.batches is not None and result.batches <= _FEW_BATCHES:
        batches = "one batch" if result.batches == 1 else f"{result.batches} batches"
        parts.append(f"It rests on {batches}, and holds only if batches do not differ.")
    if result.ran == 0:
        parts.append("This search ran nothing: the results are stored ones, and show no change made since.")
    return parts if result.verdict != "undecided" or result.good else []


def _run_out(result: Result) -> str | None:
    """Say which arm scored higher, once those that matter have met every item of a sample and stay too close."""
    goal, design = result.question.goal, result.question.design
    if not isinstance(design, Items) or not design.generalize or goal.wanted > 1 or result.good or result.failed:
        return None
    whole = [arm for arm in result.outlines if arm.trials == design.count and arm.arm not in result.bad]
    control = [arm for arm in whole if arm.arm == goal.control_name]
    ranked = sorted((arm for arm in whole if arm not in control), key=lambda arm: -goal.sign * (arm.mean or 0))
    pair = sorted([*control, *ranked[: 1 + goal.ranks]], key=lambda arm: -goal.sign * (arm.mean or 0))
    if result.pending or (result.next and not design.is_table) or len(pair) < 1 + (goal.centre is None):
        return None
    means = [fixed(arm.mean, decimals(result)) for arm in pair]
    opening = f"On {'all ' * (design.count > 1)}{counted(design.count, 'item')}, {quote(pair[0].arm)}"
    if goal.centre is not None:
        return f"{opening} scored {means[0]}, but its gap to the threshold is within noise."
    if pair[0].mean == pair[1].mean:
        return f"{opening} and {quote(pair[1].arm)} both scored {means[0]}, and any gap is within noise."
    gap = "the gap" + " to the margin" * bool(getattr(goal, "accepted", 0))
    scored = f"scored {'higher' if goal.sign > 0 else 'lower'} than {quote(pair[1].arm)}, {' against '.join(means)}"
    return f"{opening} {scored}, but {gap} is within noise."


def _decided(result: Result, found: Sequence[str]) -> str:
    goal, scope = result.question.goal, _scope(result)
    opening = result.verdict.capitalize()
    claim = guarded_claim(result, found) if result.guards else goal.claim(found, result.good, result.bad)
    if not found and isinstance(goal, Labelling) and len(others := rivals(result)) == 1:
        opening, claim = "Not good enough", _failing(result, others[0])
    # After a claim of several parts, the scope would seem to belong to the last.
    has_parts = (goal.wanted > 1 or goal.cheapest or goal.label_all) if found else opening != "None"
    if result.guards and (of_goal := result.question.outcome.scope):  # it does not speak of the guards
        scope, claim = scope.removeprefix(of_goal), f"with the result{of_goal.removeprefix(',')}, {claim}"
    claim = f"{scope.lstrip(', ')}, {claim}" if scope and (has_parts or result.guards) else claim + scope
    if result.retired:
        retired = quote(result.retired[0]) if len(result.retired) == 1 else f"{len(result.retired):,} arms"
        claim = f"with {retired} retired, of the rest {claim}"
    if not result.proven:
        return f"Stopped by a rule of thumb {after(result)}, with no proof: it looks as if {claim}."
    how_sure = "for certain" if result.certain else f"with {confidence(result.question.delta)} confidence"
    return f"{opening}: {claim}, {how_sure}, {after(result)}."


def _failing(result: Result, name: str) -> str:
    """Say how the control's one rival falls short: on a guard that it failed, or else on the goal."""
    for metric, guard in result.guards.items():
        if name in guard.failed:
            statistic = guard.alone.question.outcome.statistic
            return f"on the {statistic} of {quote(metric)}, {_failing(guard.alone, name)}"
    goal = result.question.goal
    assert isinstance(goal, Labelling)
    return (goal.control_name and shortfall(result, name)) or f"{quote(name)} is {goal.what_is_bad}"


def _nearest(result: Result) -> list[str]:
    """Say how far the best of the arms that failed is from the control, unless the verdict has."""
    if not (others := rivals(result)):
        return []
    falls_short = shortfall(result, others[0])
    if len(others) == 1:
        return [] if falls_short else _effect(result, others[0])
    if falls_short:
        return [f"Even {falls_short}."]
    return [f"The nearest is {quote(others[0])}.", *_effect(result, others[0])]


def _effect(result: Result, name: str, *, is_named: bool = True) -> list[str]:
    """Say how far an arm is from the control, if there is one. The sentence before may have named it."""
    arm = result.row(name)
    known = [f"{effect.name} is {effect.phrase(arm)}" for effect in effects(result) if effect.of(arm).mean is not None]
    text = f"Its {', and its '.join(known)}." if is_named else f"For {quote(name)}, the {', and the '.join(known)}."
    return [text] if known else []


def _listed(result: Result) -> str:
    """Lead with the arms that are proven good, while others have no label."""
    question, good, bad = result.question, len(result.good), len(result.bad)
    goal, arms = question.goal, len(result.outlines) - len(result.retired) - (question.control_name is not None)
    leader = quote(result.order(among=result.good)[0])
    which = f"{leader} is" if good == 1 else f"{good:,} of {arms:,} arms, led by {leader}, are"
    how_sure = "for certain" if only_counts(question) else f"with {confidence(question.delta)} confidence"
    how_sure = how_sure if question.parts.proven else "by a rule of thumb with no proof"
    claim = f"{which} {goal.what_is_good}{' and within every guard' * bool(result.guards)}{_scope(result)}, {how_sure}"
    if goal.cheapest:
        return f"Undecided {after(result)}: {claim}, but which good arm is the cheapest is not proven{_yet(result)}."
    rest = [f"{bad:,} {'is' if bad == 1 else 'are'} ruled out"] * bool(bad)
    rest.append(f"{(left := arms - good - bad):,} {'stays' if left == 1 else 'stay'} open")
    return f"{'So far, ' * (result.seed is not None)}{claim}, {after(result)}. Of the rest, {' and '.join(rest)}."


def _yet(result: Result) -> str:
    """No trial can follow a final look."""
    return "" if result.final else " yet"


def _undecided(result: Result) -> str:
    goal, opening = result.question.goal, f"Undecided {after(result)}."
    if not result.guards and (run_out := _run_out(result)):
        return f"{opening} {run_out}"
    if result.good:
        return _listed(result)
    if result.best_guess is None:
        so_far = "" if result.final else " so far"
        return f"{opening} No arm looks good{so_far}, but that is not proven." if result.trials else opening
    if goal.wanted > 1:
        top = [arm.arm for arm in result.page(0, goal.wanted) if arm.mean is not None]
        if len(top) == goal.wanted:
            return f"{opening} The best guess is {named(top)}, which is not proven{_yet(result)}."
        return opening
    guess = next(arm for arm in result.outlines if arm.arm == result.best_guess)
    mean = "" if guess.mean is None else f" ({result.question.outcome.statistic} {fixed(guess.mean, decimals(result))})"
    text = f"{opening} The best guess is {quote(guess.arm)}{mean}, which is not proven{_yet(result)}."
    if result.gap is not None:
        gap = fixed(result.gap, decimals_for(result.gap), towards=1)
        best = "the best of those not retired" if result.retired else "the best"
        question = result.question
        how_sure = "For certain," if only_counts(question) else f"With {confidence(question.delta)} confidence"
        text += f" {how_sure} it is within {gap} of {best}{_scope(result)}."
    return text


def _scope(result: Result) -> str:
    return result.question.outcome.scope + (result._scope or result.question.design.scope)  # noqa: SLF001
