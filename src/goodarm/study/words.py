"""The one rule of every search: each word must occur, in any order, and case and accents do not count."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from goodarm.core.arrays import Flags, Ints

MISSING, PART, WHOLE = range(3)  # how close a text comes to a word

_BETWEEN = re.compile(r"""[\s/;·"“”„]+|,(?!\d)|(?<!\d),""")
_ACCENTS = dict.fromkeys(range(0x300, 0x370)) | str.maketrans("øłđħı−’", "oldhi-'")  # the strokes do not decompose


def words_of(text: str) -> list[str]:
    """Return a text's words as they are compared.

    >>> words_of('"Crème/BRÛLÉE", 2,5 µg')
    ['creme', 'brulee', '2,5', 'μg']
    """
    plain = text.lower() if text.isascii() else unicodedata.normalize("NFKD", text).casefold().translate(_ACCENTS)
    return [word for word in _BETWEEN.split(plain) if word]


class Names:
    """Names to search, each with any details, such as an arm's config."""

    def __init__(self, names: Sequence[str], details: Iterable[Iterable[str]] = ()) -> None:
        self._names = [" ".join(words_of(name)) for name in names]
        more = [" ".join(words_of(" ".join(own))) for own in details]
        self._texts = [f"{name} {own}" for name, own in zip(self._names, more, strict=True)] if more else self._names

    def __len__(self) -> int:
        return len(self._names)

    def having(self, word: str) -> Ints:
        """Return how close each comes to a word. 25 is whole in "S25", and part of 125 and of 0.25."""
        letter = r"[^\W\d_]"
        before = r"(?<!\d)(?<!\d[.,])" if word[0].isdigit() else f"(?<!{letter})"
        after = r"(?![.,]?\d)" if word[-1].isdigit() else f"(?!{letter})"
        whole = re.compile(before + re.escape(word) + after).search
        return np.array([(WHOLE if whole(text) else PART) if word in text else MISSING for text in self._texts], int)

    def spelled_by(self, words: Iterable[str], among: Ints) -> Flags:
        """Say of those `among` them whether every word of the name is one of these."""
        known, flags = set(words), np.zeros(len(self), bool)
        flags[among] = [known.issuperset(self._names[at].split()) for at in among.tolist()]
        return flags
