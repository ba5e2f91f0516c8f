"""What every view of the arms shares: their labels and short names, the line to compare with, and the span shown."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from goodarm.goals.base import Line
from goodarm.results import ArmResult, GuardResult, Result
from goodarm.views.decimals import decimals
from goodarm.views.effects import effects, margins
from goodarm.views.items import is_of_a_set, only_counts
from goodarm.views.numbers import fixed, money
from goodarm.wording import counted, printable, quote, shorten

_LONGEST = 200  # no view has room for more characters of a name


class Span(NamedTuple):
    """The stretch of outcomes that a picture shows."""

    left: float
    right: float

    def share(self, value: float) -> float:
        """Return how far along the span a value lies, from 0 to 1."""
        return min(1.0, max(0.0, (value - self.left) / (self.right - self.left)))


def labels(result: Result) -> dict[str, str]:
    """Return "good", "bad", "retired" or "control" for each arm that is one."""
    control = result.question.control_name
    kinds = {"good": result.good, "bad": result.bad, "retired": result.retired, "control": [control] if control else []}
    return {name: kind for kind, names in kinds.items() for name in names}


def leading(result: Result, most: int) -> list[ArmResult]:
    """Return the arms that a view has room for. The control is always among them, and of many, few untried."""
    arms, control = result.page(0, most), result.question.goal.control_name
    if result.trials and len(result.outlines) > most:
        arms = arms[:2] + [arm for arm in arms[2:] if arm.trials]
    if control is not None and len(arms) < most and all(arm.arm != control for arm in arms):
        return [*arms, result.row(control)]
    return arms if control is None or any(arm.arm == control for arm in arms) else [*arms[:-1], result.row(control)]


def table(result: Result, arms: Sequence[ArmResult], *, brief: bool = False) -> list[list[str]]:
    """Return the headings, then each arm's figures. If `brief`, only the margin's own effect has its bounds."""
    question, places, against = result.question, decimals(result), effects(result)
    # In blocks, a retired arm's mean is not adjusted like the others, and must not be read beside them.
    means = [None if question.design.cancels_levels and arm.arm in result.retired else arm.mean for arm in arms]
    columns = [["trials", *(f"{arm.trials:,}" for arm in arms)]]
    if question.costs is not None:
        columns.append(["price", *(money((result.prices or question.costs)[arm.arm]) for arm in arms)])
    columns.append([question.outcome.statistic, *(fixed(mean, places) for mean in means)])
    if not against and not question.design.cancels_levels:
        columns.append(["low", *(fixed(arm.low, places, towards=-1) for arm in arms)])
        columns.append(["high", *(fixed(arm.high, places, towards=1) for arm in arms)])
    for effect in against:
        rows = [["diff" if brief and effect.name == "difference" else effect.name, "low", "high"]]
        rows += [[""] * 3 if arm.arm == question.goal.control_name else effect.figures(arm) for arm in arms]
        columns += [list(column) for column in zip(*rows, strict=True)][: 1 if brief and effect != against[0] else 3]
    columns += [] if brief else [_guard_column(name, guard, arms) for name, guard in result.guards.items()]
    return [list(row) for row in zip(*columns, strict=True)]


def guard_table(guard: GuardResult, arms: Sequence[ArmResult]) -> list[list[str]]:
    """Return the headings, then each arm's estimate on a guard, its bounds, and whether it passed."""
    rows = table(guard.alone, [guard.row(arm.arm) for arm in arms], brief=True)
    words = dict.fromkeys(guard.passed, "passed") | dict.fromkeys(guard.failed, "failed")
    first = 1 + (guard.alone.question.costs is not None)
    return [
        [*row[first:], word] for row, word in zip(rows, ["", *(words.get(arm.arm, "") for arm in arms)], strict=True)
    ]


def _guard_column(name: str, guard: GuardResult, arms: Sequence[ArmResult]) -> list[str]:
    (headings, *rows), cells = guard_table(guard, arms), [f"guard {printable(name)}"]
    low = headings.index("low")
    for row in rows:
        effect = f"{headings[low - 1]} " * (low > 1)
        bounds = f" ({effect}{row[low]} to {row[low + 1]})" * any(cell.strip("–") for cell in row[low : low + 2])
        cells.append(row[0] + bounds + f", {row[-1]}" * bool(row[-1]))
    return cells


def pictured(result: Result, arms: Sequence[ArmResult]) -> tuple[list[ArmResult], list[Line]]:
    """Return the arms as a picture draws them, and its lines. Against a control, it draws their effects.

    An arm that needs no bounds, being the control, or can have none, being in blocks or retired, is a bare dot.
    """

    def dot(arm: ArmResult, value: float | None) -> ArmResult:
        return ArmResult(arm.arm, arm.trials, value, value, value)

    if against := effects(result):
        control = result.question.goal.control_name
        shown = [dot(arm, 0.0 if arm.trials else None) if arm.arm == control else against[0].of(arm) for arm in arms]
        return shown, margins(result, against[0])
    if result.question.design.cancels_levels:
        return [dot(arm, None if arm.arm in result.retired else arm.mean) for arm in arms], lines(result)
    return [dot(arm, arm.mean) if arm.arm in result.retired else arm for arm in arms], lines(result)


def lines(result: Result) -> list[Line]:
    """Return the threshold, or the mean of the control or the last leader, then where a margin moves it."""
    goal = result.question.goal
    anchor = result.page(goal.wanted - 1, 1)[0] if goal.control_name is None else result.row(goal.control_name)
    statistic = result.question.outcome.statistic
    marks = [mark._replace(name=mark.name.replace("'s mean", f"'s {statistic}")) for mark in goal.lines(anchor.mean)]
    marks = marks[:1] + [mark for mark in marks[1:] if mark.value != marks[0].value]
    return [mark._replace(text=mark.text or fixed(mark.value, decimals(result))) for mark in marks]


def how_to_read(result: Result) -> str:
    """Say what a table's columns mean."""
    question, parts, word = result.question, [], result.question.outcome.statistic
    valid = "valid at this one look" if result.final else "valid however often one looks"
    bounds = "the ends of an interval on" if result.final else "each a one-sided bound on"
    valid = "whatever any missing scores are" if only_counts(question) else valid
    value, mean = (
        ("the full run's value", "mean in the full run")
        if is_of_a_set(question)
        else ("the true value", f"true {word}")
    )
    if (control := question.goal.control_name) is not None:
        parts.append(
            f"The difference is an arm's {word} less that of {quote(control)}, and the lift is that as a share of it. "
            f"Low and high are {bounds} {value}, {valid}."
        )
    elif not question.design.cancels_levels:
        parts.append(f"Low and high are {bounds} the arm's {mean}, {valid}.")
    if question.design.cancels_levels and question.outcome.quantile is not None:
        parts.append(f"Each {word} is set against that of the control or the leader, in the rounds that held both.")
    elif question.design.cancels_levels:
        parts.append(
            "Means are adjusted for the blocks' levels, and two arms are compared in the blocks that held both."
        )
    if question.design.averages:
        parts.append("An arm's mean in a block counts as one result.")
    if question.design.has_items and control is not None and question.outcome.quantile is None:
        parts.append("A mean is over the items that its arm has met, and a difference over those that both have.")
    elif question.design.has_items:
        parts.append(f"A {word} is over the items that its arm has met, which may be easier or harder than the rest.")
    if question.costs is not None:
        parts.append("The price is that of one trial.")
    return " ".join([*parts, "A dash means that nothing is known yet."])


def span(arms: Sequence[ArmResult], marks: Sequence[Line]) -> Span:
    """Return a span with every mean and line in it, and the bounds too unless they would dwarf all else."""
    core = [arm.mean for arm in arms if arm.mean is not None] + [mark.value for mark in marks] or [0.0]
    widths = [arm.high - arm.low for arm in arms if arm.low is not None and arm.high is not None]
    left, right = min(core), max(core)
    reach = 3 * max(right - left, min(filter(None, widths), default=0))
    ends = core + [bound for arm in arms for bound in (arm.low, arm.high) if bound is not None]
    left, right = max(min(ends), left - reach), min(max(ends), right + reach)
    pad = 0.04 * (right - left) or abs(left) / 10 or 1.0
    pad = max(pad, 1e-12 * abs(left))
    return Span(left - pad, right + pad)


def shares(bar: ArmResult, shown: Span) -> tuple[float, float, float] | None:
    """Return how far along a picture an arm's low, mean and high lie. A missing bound lies at its edge."""
    low, high = 0 if bar.low is None else shown.share(bar.low), 1 if bar.high is None else shown.share(bar.high)
    return None if bar.mean is None else (low, shown.share(bar.mean), high)


def short_names(
    result: Result,
    names: Sequence[str],
    room: float,
    *,
    write: Callable[[str], str] = str,
    measure: Callable[[str], float] = len,
) -> list[str]:
    """Return printable names that fit the room. Those that would then look alike get their place in the study.

    `write` replaces the letters that a medium lacks, and `measure` gives the room that a text takes in it.
    """

    def fit(name: str, suffix: str) -> str:
        name = printable(name)
        length = min(len(name), _LONGEST)
        while (size := measure(text := write(shorten(name, length)) + suffix)) > room and length > 1:
            length = max(1, min(length - 1, int(length * room / size) + 1))
        return text

    short = {name: fit(name, "") for name in names}
    uses = Counter(short.values())
    numbers = {arm.arm: number for number, arm in enumerate(result.outlines, 1)} if len(uses) < len(short) else {}
    return [fit(name, f" #{numbers[name]}") if uses[text] > 1 else text for name, text in short.items()]


def never_tried(result: Result) -> str:
    """Say how many arms have no result."""
    has, was = ("has", "was") if result.untried == 1 else ("have", "were")
    lacking = f"{has} no result" if result.pending or result.failed or result.missing else f"{was} never tried"
    return f"Of the {len(result.outlines):,} arms, {result.untried:,} {lacking}."


def the_rest(result: Result, shown: Sequence[ArmResult]) -> str:
    """Sum up the arms after the leading ones, if there are any."""
    names, label_of = {arm.arm for arm in shown}, labels(result)
    rest = [arm for arm in result.outlines if arm.arm not in names]
    if not rest:
        return ""
    kinds = Counter(label_of.get(arm.arm, "undecided" if arm.trials else "untried") for arm in rest)
    parts = [f"{kinds[kind]:,} {kind}" for kind in ("good", "bad", "untried", "retired") if kinds[kind]]
    if means := [arm.mean for arm in rest if arm.mean is not None]:
        low, high = (fixed(mean, decimals(result)) for mean in (min(means), max(means)))
        word = result.question.outcome.statistic
        parts.append(f"{word} {low}" if low == high else f"{word}s {low} to {high}")
    return f"{counted(len(rest), 'more arm')}: {', '.join(parts)}"
