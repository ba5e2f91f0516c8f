"""A figure's frame: a title, a grid of panels, one legend outside them, and a caption."""

import math
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

_LETTERS_AN_INCH = 14  # of the caption's 9 points
_LINE = 0.17  # inches


class Sheet(NamedTuple):
    """A figure, the part of it above the caption, and the axes of its panels."""

    figure: Figure
    body: SubFigure
    panels: list[Axes]


def new_sheet(title: str, panels: Sequence[str], caption: Sequence[str]) -> Sheet:
    """Return a sheet with an empty panel for each of those titles, over the caption's paragraphs."""
    across = min(3, len(panels))
    down = math.ceil(len(panels) / across)
    width, height = (8.5, 5.6) if len(panels) == 1 else (1.2 + 4.6 * across, 1.4 + 3.4 * down)
    lines = [line for paragraph in caption for line in textwrap.wrap(paragraph, int(width * _LETTERS_AN_INCH))]
    foot = _LINE * (len(lines) + 1)
    figure = Figure(figsize=(width, height + foot), layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.07))
    body, below = figure.subfigures(2, 1, height_ratios=[height, foot], squeeze=False)[:, 0]
    body.suptitle(textwrap.fill(title, int(width * 9)), fontsize=13, fontweight="bold", parse_math=False)
    below.text(0.015, 0.95, "\n".join(lines), va="top", fontsize=9, color="#333333", parse_math=False)
    grid = body.add_gridspec(down, across)
    sheet = Sheet(figure, body, [body.add_subplot(grid[divmod(place, across)]) for place in range(len(panels))])
    for axes, name in zip(sheet.panels, panels, strict=True):
        axes.set_title(name, fontsize=10.5, parse_math=False)
    return sheet


def save_sheet(sheet: Sheet, path: Path) -> None:
    """Add the legend of everything drawn, under the panels where it hides nothing, and write the file."""
    entries = {
        label: handle for axes in sheet.panels for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    if entries:
        across = int(sheet.figure.get_figwidth() // 2.4)
        sheet.body.legend(
            entries.values(), entries, loc="outside lower center", ncols=across, frameon=False, handlelength=3
        )
    for text in sheet.figure.findobj(Text):
        text.set_parse_math(False)
    sheet.figure.savefig(path, dpi=110)
