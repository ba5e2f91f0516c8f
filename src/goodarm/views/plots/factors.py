"""The plot of which levels seem to matter."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure, SubFigure

from goodarm.level_effects import MOST_NUMBERS, LevelEffect
from goodarm.results import Result
from goodarm.views.numbers import decimals_for, fixed
from goodarm.views.plots.frame import WIDTH, Plot
from goodarm.views.plots.lettering import SIZE, lettered
from goodarm.views.plots.marks import MARKS, ROW, name_rows, number_axis
from goodarm.wording import counted, quote

_MOST_FACTORS, _MOST_LEVELS = 6, 12
_TITLE = "Which levels seem to matter (not proven)"


def factors_plot(result: Result) -> Plot:
    """Return a panel of bars for each of the factors whose effects differ most, on one scale."""
    sign, factors = result.question.goal.sign, result.question.factors
    names = sorted(result.factors, key=lambda name: -np.ptp(_effects(result.factors[name])))
    numeric = {name for at, name in enumerate(factors.names) if factors.is_numeric(at)}
    panels = {name: _shown(result.factors[name], sign, in_order=name in numeric) for name in names[:_MOST_FACTORS]}
    reach = max(abs(effect) for levels in panels.values() for effect in _effects(levels)) or 1.0
    heights = [len(levels) + 0.2 for levels in panels.values()]

    def draw(figure: Figure | SubFigure) -> None:
        grid = figure.subplots(len(panels), 1, squeeze=False, height_ratios=heights)[:, 0]
        for axes, (name, levels) in zip(grid, panels.items(), strict=True):
            effects, is_last = [level.effect or 0.0 for level in levels], axes is grid[-1]
            colours = [MARKS["undecided" if sign * effect > 0 else "retired"].colour for effect in effects]
            axes.barh(range(len(levels)), effects, 0.66, color=colours)
            axes.axvline(0, color=MARKS["control"].colour, lw=0.8)
            axes.set_xlim(-1.08 * reach, 1.08 * reach)
            name_rows(
                axes,
                result,
                [str(level.level) for level in levels],
                f"Effect on the {result.question.outcome.statistic}" * is_last,
            )
            number_axis(axes, "x")
            axes.tick_params(labelbottom=is_last)
            for row, level in enumerate(levels):
                tried = f"{level.tried:,} of {level.arms:,}"
                place = axes.get_yaxis_transform()
                axes.text(1.02, row, tried, transform=place, va="center", color="#666666", fontsize=SIZE - 1)
            of = len(result.factors[name])
            (title,), style = lettered(result, [name], WIDTH / 3)
            title += f" ({len(levels)} of {of:,})" * (of > len(levels))
            axes.set_title(title, loc="left", y=1, pad=4, fontweight="bold", **style)
        grid[0].annotate(
            "Arms tried", (1.02, 1), (0, 4), "axes fraction", "offset points", color="#666666", size=SIZE - 1
        )

    caption = (
        f"A bar is what a level seems to add to an arm's {result.question.outcome.statistic}, "
        "against its factor's average level and allowing for the "
        f"other factors. Blue is better, which here is {'higher' if sign > 0 else 'lower'}. These are estimates, and "
        "no verdict rests on them: levels may help only together, and few tried arms say little."
    )
    if any(len(result.factors[name]) > MOST_NUMBERS for name in numeric & panels.keys()):
        caption += " Where a number has many levels, neighbours share an effect."
    if rest := len(names) - len(panels):
        caption += f" Not shown: {counted(rest, 'factor')} with smaller effects."
    bests = {name: max(levels, key=lambda level: sign * (level.effect or 0)) for name, levels in panels.items()}
    alt = " ".join(
        f"Of {quote(name)}, {quote(str(best.level))} seems best, by {fixed(abs(best.effect), decimals_for(reach))}."
        for name, best in bests.items()
        if best.effect
    )
    height = 0.5 + 0.33 * len(panels) + 0.85 * ROW * sum(heights)
    return Plot(_TITLE, height, draw, caption, alt or "No level stands out yet.")


def _effects(levels: Sequence[LevelEffect]) -> list[float]:
    return [level.effect or 0.0 for level in levels]


def _shown(levels: list[LevelEffect], sign: float, *, in_order: bool) -> list[LevelEffect]:
    """Return numbers in their order, and else the best level first. Of many, take a spread, or the two ends."""
    if len(levels) > _MOST_LEVELS:
        levels = [level for level in levels if level.effect is not None] or levels
    if in_order:
        places = np.linspace(0, len(levels) - 1, min(len(levels), _MOST_LEVELS))
        return [levels[round(place)] for place in places]
    ranked = sorted(levels, key=lambda level: (level.effect is None, -sign * (level.effect or 0)))
    worst = _MOST_LEVELS // 3
    return ranked if len(ranked) <= _MOST_LEVELS else ranked[: _MOST_LEVELS - worst] + ranked[-worst:]
