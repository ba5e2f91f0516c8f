"""The plots of a result: each arm's interval, the evidence over time, and where the trials went."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib.figure import Figure, SubFigure

from goodarm.errors import InputError
from goodarm.results import Result
from goodarm.views.arms import labels, leading, lines, never_tried, pictured, span
from goodarm.views.decimals import decimals
from goodarm.views.effects import effects
from goodarm.views.items import full_run, is_of_a_set
from goodarm.views.numbers import fixed, share
from goodarm.views.plots.factors import factors_plot
from goodarm.views.plots.frame import WIDTH, Plot, figure_of
from goodarm.views.plots.lettering import SIZE, lettered
from goodarm.views.plots.marks import MARKS, ROW, add_key, draw_lines, name_rows, number_axis, short_count
from goodarm.views.plots.style import label_axes
from goodarm.wording import counted, quote

_MOST_INTERVALS = 20
_MOST_BARS = 12


def result_plots(result: Result) -> dict[str, Callable[[], Plot]]:
    """Return the plots that a result has, by name."""
    plots = {"intervals": _intervals, "evidence": _evidence, "trials": _trials, "factors": factors_plot}
    if not result.question.factors.names:
        del plots["factors"]
    if result.seed is None or not result.question.bounds_stand_alone:
        del plots["evidence"]
    return {name: partial(plot, result) for name, plot in plots.items()}


def result_figure(result: Result, which: str | None) -> Figure:
    """Draw one of a result's plots, or all."""
    if which == "evidence" and which not in result_plots(result):
        cause = (
            "Data collected elsewhere has no order in time"
            if result.seed is None
            else "In blocks or with a pooled spread, an arm has no bounds of its own to follow over time"
        )
        raise InputError(f'{cause}. Plot "intervals" or "trials".')
    if which == "factors" and which not in result_plots(result):
        raise InputError("These arms have no factors. Give them as a grid, or with configs that share some levels.")
    return figure_of(result_plots(result), which)


def _intervals(result: Result) -> Plot:
    shown, label_of, against = leading(result, _MOST_INTERVALS), labels(result), effects(result)
    arms, marks = pictured(result, shown)
    axis, caption = _about_intervals(result)
    left, right = span(arms, marks)

    def draw(figure: Figure | SubFigure) -> None:
        axes, kinds = figure.subplots(), [label_of.get(arm.arm, "undecided") for arm in arms]
        for row, (arm, kind) in enumerate(zip(arms, kinds, strict=True)):
            if arm.mean is None:
                backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
                words = "retired" if kind == "retired" else "not compared yet" if arm.trials else "no results"
                axes.text(left, row, words, va="center", color="#666666", fontsize=SIZE, bbox=backing)
                continue
            colour, marker = MARKS[kind]
            low, high = -math.inf if arm.low is None else arm.low, math.inf if arm.high is None else arm.high
            axes.plot([max(low, left), min(high, right)], [row, row], color=colour, lw=2, solid_capstyle="butt")
            axes.plot(arm.mean, row, marker, color=colour, mec="white", mew=0.6, ms=6, zorder=3)
            for beyond, edge, arrow in ((low < left, left, "<"), (high > right, right, ">")):
                if beyond:
                    axes.plot(edge, row, arrow, color=colour, ms=5, clip_on=False)
        axes.set_xlim(left, right)
        name_rows(axes, result, [arm.arm for arm in arms], axis)
        number_axis(axes, "x")
        if against and marks[0].value:
            axes.axvline(0, color=MARKS["control"].colour, lw=0.8)
        add_key(figure, draw_lines(axes, marks, upright=True), kinds if label_of else ())

    goal = result.question.goal
    who = (
        "Each arm" if len(arms) == len(result.outlines) else f"The leading {len(arms)} of {len(result.outlines):,} arms"
    )
    first, places = shown[shown[0].arm == goal.control_name], decimals(result)
    if against and against[0].of(first).mean is not None:
        how = f"a {against[0].name} of {against[0].phrase(first)}"
    else:
        low, high = fixed(first.low, places, towards=-1), fixed(first.high, places, towards=1)
        how = f"a {result.question.outcome.statistic} of {fixed(first.mean, places)}"
        how += f" and bounds of {low} and {high}" * (first.low is not None)
    alt = f"{quote(first.arm)} comes first, with {how}. The table of arms has every figure."
    height = 1.15 + ROW * len(arms)
    return Plot(f"{who} against the {goal.against}", height, draw, caption, alt if result.trials else "No results yet.")


def _about_intervals(result: Result) -> tuple[str, str]:
    """Return the name of the axis, and the caption."""
    goal, whose = result.question.goal, "the full run's" if is_of_a_set(result.question) else "the true"
    for effect in effects(result)[:1]:
        axis = "Lift over the control, in %" if effect.unit else "Difference from the control"
        return axis + result.question.outcome.scope, (
            f"A dot is an arm's {effect.name} against {quote(goal.control_name)} so far, and its bar runs between the "
            f"bounds on {whose} {effect.name}. An arm is good once its bar lies wholly "
            f"{'right' if goal.sign > 0 else 'left'} of the {'dashed line' if goal.tolerance else 'orange line'}."
        )
    if result.question.design.cancels_levels:
        return "Mean result, adjusted for blocks", (
            "A dot is the mean so far, adjusted for the blocks' levels. It has no bounds of its own: "
            "a verdict weighs two arms at a time, within the blocks that held both."
        )
    word = result.question.outcome.statistic
    caption = f"A dot is the {word} so far, and its bar runs between the bounds on {whose} {word}."
    return f"{word.capitalize()} result, with its bounds", f"{caption} {goal.how_to_read}"


def _evidence(result: Result) -> Plot:
    traces, marks, label_of = result.traces, lines(result), labels(result)
    end = result.trials - (0 if full_run(result) else result.waiting)
    # Where a study was recorded arm by arm, its own clock would squeeze each arm's story into a sliver.
    bunched = len(result.outlines) > 1 and all(
        np.ptp(trace.trials) < min(end / 5, trace.own[-1]) for trace in traces.values()
    )
    if bunched:
        end = max((int(trace.own[-1]) for trace in traces.values()), default=0)

    def draw(figure: Figure | SubFigure) -> None:
        if not traces:
            why = "Summaries do not show how their results came in." if end else "No result counts yet."
            figure.text(0.5, 0.5, why, ha="center", va="center", color="#666666")
            return
        low, high = span([arm for arm in result.outlines if arm.arm in traces], marks)
        low, high = low - 0.3 * (high - low), high + 0.3 * (high - low)
        outcome, (names, style) = result.question.outcome, lettered(result, list(traces), WIDTH - 1.2)
        low, high = max(low, outcome.low), min(high, outcome.high)
        whose = "this arm" if bunched else "all arms"
        panels = figure.subplots(len(traces), 1, squeeze=False)[:, 0]
        for axes, name, (arm, trace) in zip(panels, names, traces.items(), strict=True):
            colour, marker = MARKS[label_of.get(arm, "undecided")]
            clock = np.append(trace.own, trace.own[-1]) if bunched else np.append(trace.trials, end)
            means, lows, highs = (np.append(column, column[-1]) for column in (trace.means, trace.lows, trace.highs))
            band = np.clip([lows, highs], 2 * low - high, 2 * high - low)
            axes.fill_between(clock, band[0], band[1], step="post", color=colour, alpha=0.22, linewidth=0)
            axes.step(clock, means, where="post", color=colour, lw=1.4)
            # The last look has no width of its own, and may be the only one.
            axes.plot([clock[-1]] * 2, band[:, -1], color=colour, lw=2, solid_capstyle="butt")
            axes.plot(clock[-1], means[-1], marker, color=colour, mec="white", mew=0.6, ms=6, zorder=3)
            handles = draw_lines(axes, marks, upright=False)
            axes.set(xlim=(0, 1.02 * end), ylim=(low, high))
            axes.set_title(name, loc="left", y=1, pad=4, **style)
            label_axes(axes, f"Results so far, of {whose}" if axes is panels[-1] else "", "")
            number_axis(axes, "x", counts=True)
            number_axis(axes, "y")
            axes.tick_params(labelbottom=axes is panels[-1])
        add_key(figure, handles)

    caption = (
        f"The {result.question.outcome.statistic} and bounds of the leading arms, "
        "in the order in which trials were asked for or recorded. "
        "A band narrows as its arm's results come in. A batch is judged only as a whole, so a band that clears "
        "the line in the middle of one proves nothing."
    ) + f" {result.question.goal.how_to_read}" * (result.question.goal.control_name is not None)
    alt = f"The bounds of {', '.join(map(quote, traces))} over {counted(end, 'result')}." if traces else "No results."
    return Plot("Evidence over time", 0.8 + 1.4 * len(traces), draw, caption, alt)


def _trials(result: Result) -> Plot:
    by_trials, label_of = sorted(result.ranked, key=lambda arm: -arm.trials), labels(result)
    if len(by_trials) > _MOST_BARS and by_trials[0].trials:
        by_trials = [arm for arm in by_trials if arm.trials]
    arms, rest = by_trials[:_MOST_BARS], by_trials[_MOST_BARS:]

    items = result.question.design.most_trials if full_run(result) else 0
    others, of = sum(arm.trials for arm in rest), " of the set" * bool(items)
    remark = (
        f"{counted(len(rest), 'more arm')} had {counted(others, 'trial')} ({share(others, result.trials)})."
        if rest
        else ""
    )

    def draw(figure: Figure | SubFigure) -> None:
        axes, kinds = figure.subplots(), [label_of.get(arm.arm, "undecided") for arm in arms]
        counts = [float(arm.trials) for arm in arms]
        bars = axes.barh(range(len(arms)), counts, 0.66, color=[MARKS[kind].colour for kind in kinds])
        texts = [f"{short_count(arm.trials)} ({share(arm.trials, items or result.trials)}{of})" for arm in arms]
        axes.bar_label(bars, texts, padding=3, fontsize=SIZE - 1, parse_math=False, usetex=False)
        axes.set_xlim(0, max(items, (1.9 if items else 1.45) * max(1, *counts)))
        if items:
            axes.barh(range(len(arms)), items, 0.66, color="#ECECEC", zorder=0)
        name_rows(axes, result, [arm.arm for arm in arms], f"Trials\n{remark}".strip())
        number_axis(axes, "x", counts=True)
        axes.grid(False)
        axes.xaxis.label.set(x=1, ha="right", fontsize=SIZE)
        add_key(figure, [], kinds if label_of else ())

    caption = "The most tried arms." + (
        " Trials that goodarm chooses go where they settle the question soonest, so unequal shares are expected."
        * (result.seed is not None)
    )
    caption += f" {never_tried(result)}" * (len(by_trials) < len(result.outlines))
    caption += f" The pale bars are the full run, of {counted(items, 'item')} for each arm." * bool(items)
    most = f"{quote(arms[0].arm)} had {arms[0].trials:,} of {counted(result.trials, 'trial')}, and no arm had more."
    return Plot(
        "Where the trials went",
        0.7 + ROW * (len(arms) + bool(rest) + bool(label_of)),
        draw,
        caption,
        f"{most} {remark}".strip(),
    )
