"""Users' text in a plot: never mathematics, in a font that has its letters, and short enough to fit."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.ft2font import LoadFlags

from goodarm.results import Result
from goodarm.views.arms import short_names
from goodarm.wording import printable

SIZE = 9.5  # points
_FAMILY = "DejaVu Sans"  # comes with Matplotlib


class Lettering(NamedTuple):
    """Names that are ready to draw, and the text properties to draw them with."""

    texts: list[str]
    style: dict[str, Any]


def lettered(result: Result, names: Sequence[str], inches: float) -> Lettering:
    """Fit names into a width. A letter that no installed font has is written as its escape."""
    found = {letter: _glyph(letter) for letter in set().union(*map(printable, names))}
    escapes = {ord(letter): letter.encode("unicode_escape").decode() for letter in found if found[letter] is None}
    others = sorted({glyph.family for glyph in found.values() if glyph} - {_FAMILY})
    texts = short_names(result, names, inches * 72 / SIZE, write=lambda name: name.translate(escapes), measure=_ems)
    return Lettering(texts, {"family": [_FAMILY, *others], "fontsize": SIZE, "parse_math": False, "usetex": False})


class _Glyph(NamedTuple):
    family: str
    ems: float


def _ems(text: str) -> float:
    # Accents take no width, but a thousand of them on one letter must still be cut short.
    return sum(max(glyph.ems, 0.25) for glyph in map(_glyph, text) if glyph)


@cache
def _glyph(letter: str) -> _Glyph | None:
    if ord(letter) in _letters(_FAMILY):
        font = get_font(findfont(FontProperties(family=[_FAMILY])))
        return _Glyph(_FAMILY, font.load_char(ord(letter), LoadFlags.NO_SCALE).horiAdvance / font.units_per_EM)
    return next((_Glyph(family, 1.0) for family in _fallbacks() if ord(letter) in _letters(family)), None)


@cache
def _fallbacks() -> list[str]:
    regular = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    # Last Resort has a box for every letter, and colour fonts have no outlines to draw.
    usable = (name for name in regular if "Last Resort" not in name and "Color" not in name)
    return sorted(usable, key=lambda name: ("Sans" not in name, name))


@cache
def _letters(family: str) -> frozenset[int]:
    try:
        font = get_font(findfont(FontProperties(family=[family]), fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())
