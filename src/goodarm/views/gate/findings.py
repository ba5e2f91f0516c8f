"""Why a gate did not pass, and what to do next. The texts keep their marks."""

from typing import NamedTuple

from goodarm.results import Result
from goodarm.views.decimals import decimals
from goodarm.views.effects import effects
from goodarm.views.gate.examples import Examples, examples
from goodarm.views.items import NO_ITEM_LEFT
from goodarm.views.numbers import fixed, money
from goodarm.wording import action, counted, marked, quote, setting

EXAMPLES = "The worst, as examples and not as proof:"
_MOST_EXAMPLES, _FEWEST_EXAMPLES, _MOST_LISTS = 5, 2, 3


class Finding(NamedTuple):
    """How one arm stands on the goal or on a guard."""

    text: str
    items: Examples | None


def candidates(result: Result) -> list[str]:
    """Return the arms that could pass, best first."""
    left_out = {result.question.control_name, *result.retired}
    return [name for name in result.order() if name not in left_out]


def findings(result: Result, *, of_all: bool) -> list[Finding]:
    """Speak of the arm that came nearest to passing or, where all must pass, of the worst that failed."""
    arms, good, bad = candidates(result), set(result.good), set(result.bad)
    tried = {row.arm for row in result.outlines if row.trials}
    short = [name for name in arms if name in tried and name not in good] or [*filter(tried.__contains__, arms)]
    if not short:
        return []
    failed, still_open = [name for name in short if name in bad], [name for name in short if name not in bad]
    is_worst = of_all and bool(failed)
    arm = failed[-1] if is_worst else (still_open or short)[0]
    which = f"the worst of {len(failed):,} bad arms" if is_worst else "the nearest to passing"
    aside = f", {which}," * (len(failed if is_worst else short) > 1)

    unsettled = "" if result.withheld else "has not settled"
    parts: list[tuple[str, str | None, str]] = []  # the arm, the guard, and how it stands there
    for name, guard in result.guards.items():
        if guard.failed:
            first = arm if arm in guard.failed else result.order(among=guard.failed)[0]
            parts.append((first, name, "failed"))
        elif arm not in guard.passed and arm not in bad and result.verdict == "undecided":
            parts.append((arm, name, unsettled))
    parts.sort(key=lambda part: (part[2] != "failed", part[0] != arm))
    is_ruled_out = (arm in bad or result.verdict == "none") and result.question.parts.proven
    if not result.guards:
        stands = "failed" if is_ruled_out else unsettled
    else:  # a label is of all the metrics together
        stands = "failed" if is_ruled_out and (arm, "failed") not in {(part[0], part[2]) for part in parts} else ""
    parts.insert(0, (arm, None, stands))

    listed = [part for part in parts if part[2] or not _looks_good(result, arm, part[1])][:_MOST_LISTS]
    most = max(_FEWEST_EXAMPLES, (_MOST_EXAMPLES + (len(listed) > 1)) // max(len(listed), 1))
    return [
        Finding(
            _standing(result, name, guard, stands, aside * (guard is None)),
            examples(result, name, guard, most) if (name, guard, stands) in listed else None,
        )
        for name, guard, stands in parts
    ]


def _looks_good(result: Result, name: str, guard: str | None) -> bool:
    """Say whether an arm's estimate lies on the good side of the goal or a guard."""
    result = result if guard is None else result.guards[guard].alone
    goal, arm = result.question.goal, result.row(name)
    control = None if goal.control_name is None else result.row(goal.control_name).mean
    lines = goal.lines(control)
    if goal.ranks or not lines or arm.mean is None:
        return True
    mean = arm.mean if control is None or arm.difference is None else control + arm.difference
    return goal.sign * (mean - lines[-1].value) > 0


def _standing(result: Result, name: str, guard: str | None, stands: str, aside: str) -> str:
    metric = result if guard is None else result.guards[guard].alone
    goal, word, arm = metric.question.goal, metric.question.outcome.statistic, metric.row(name)
    what = f"{'the goal' if guard is None else f'the guard {quote(guard)}'} ({goal.what_is_good})"
    opening = f"{quote(name)}{aside} {stands} {what}: its" if stands else f"On {what}, {quote(name)}{aside} has a"
    places, link = decimals(metric), "is" if stands else "of"
    if against := effects(metric):
        if against[0].of(arm).mean is None:
            return f"{opening} {against[0].name} {'that ' * (not stands)}is not known yet."
        return f"{opening} {against[0].name} {link} {against[0].phrase(arm)}."
    low, high = fixed(arm.low, places, towards=-1), fixed(arm.high, places, towards=1)
    bounds = {
        (True, True): f" ({low} to {high})",
        (True, False): f" (at least {low})",
        (False, True): f" (at most {high})",
    }
    span = bounds.get((arm.low is not None, arm.high is not None), "")
    return f"{opening} {word} {link} {fixed(arm.mean, places)}{span}."


def next_step(result: Result, *, of_all: bool) -> str:
    """Say what to do about a gate that did not pass."""
    question = result.question
    if result.withheld:
        return "Deal with the cause that withholds the verdict. Until then these figures prove nothing, either way."
    if result.verdict != "undecided" and not result.proven:
        return f"A rule of thumb passes no gate. Run it again without {setting('stopping')}."
    if result.verdict == "none" or (of_all and result.bad):
        return "Mend what fell short, then run the gate again. Rerunning it unchanged until it passes proves nothing."
    if result.verdict == "found":
        return f"One good arm ends the search. To judge them all, give the goal {setting('label_all', True)}."
    if question.stopping == "none":
        return f"A study with {setting('stopping', 'none')} gives no verdict. Run it again without that."
    if result.final:
        return "This was the only look. Plan a new and larger experiment, and judge it on its own results."
    if result.pending:
        return f"Give the results of the {counted(result.pending, 'pending trial')} {action('tell')}."
    for note in map(marked, result.notes):
        if note.startswith(NO_ITEM_LEFT):
            return note
    if (limit := result._limit) is not None:  # noqa: SLF001
        spent = counted(question.budget or 0, "trial") if limit == "budget" else money(question.max_cost or 0)
        return (
            f"The budget of {spent} ran out before a proof either way. Run the gate with a larger {setting(limit)}, "
            f"or raise it {action(f'set_{limit}')} and resume."
        )
    if result.seed is None:
        more = "a table with more items" if question.design.has_items else "them again with more added"
        return f"These results prove nothing either way. Analyze {more}."
    return f"Nothing is proven either way yet. Resume the search, or get more trials {action('ask')}."
