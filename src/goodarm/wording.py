"""How a message shows a user's text, a count or a setting.

Python, the command, the page and the HTTP interface each have their own names for things. So a message holds marks in
place of those names, and each shell words the marks at its edge, with its `Wording`.

To write a message, put marks in an f-string, and pass any text of the user's through `quote`:

- `setting(name)` names a setting, `setting(name, value)` gives it a value, and `setting(name, ...)` asks for one.
  The name is Python's keyword, which is the flag's name too. A goal or an outcome goes by its flag, such as "bounded".
- `action(name)` says where something is done, as in "Raise it {action('set_budget')}."
- `term(name)` is a word that differs between shells, such as "failed".

`Wording.actions` and `Wording.terms` list the names. A new action needs a line there, in `cli/wording.py` and in
`web/wording.py`.

A refusal that has ways to go on is a `ChoiceError`, which words them itself. A setting's label on the page is in its
declaration, in `settings/`.

To hand a message to Python's users, wrap it in `Message`, which reads in Python's words and keeps the marks. Errors,
warnings and results do so themselves. To build on any of these, write `f"{marked(error)} More."`.

To show one, call the shell's wording: `COMMAND(error)`, `PAGE(note)`, `result.worded(API)`. Do that before `printable`,
`shorten` or any wrapping, which would spoil the marks.

>>> mend = Message(f"Give {setting('value_column', 'yield')}, or {setting('bounded', ...)}.")
>>> print(mend)
Give value_column="yield", or Bounded(low, high).
>>> settings_named(mend)
['value_column', 'bounded']
"""

import difflib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, Self

_LONGEST_QUOTE, _LONGEST_VALUE = 80, 300
# Unicode keeps its noncharacters for a program's own use. `printable` escapes them, so no user's text holds a mark.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARK = re.compile(f"{_OPEN}(setting|action|term) (\\w+) ?([ -~]*){_CLOSE}")


def setting(name: str, value: object = None) -> str:
    """Mark a setting by its keyword. A value is as Python takes it, with `...` for what the user must fill in."""
    if value is None:
        return f"{_OPEN}setting {name}{_CLOSE}"
    return f"{_OPEN}setting {name} {json.dumps(value, default=lambda _: None)}{_CLOSE}"


def action(name: str) -> str:
    """Mark where something is done. It reads as "with study.tell" or "in the Trials tab"."""
    return f"{_OPEN}action {name}{_CLOSE}"


def term(name: str) -> str:
    """Mark a word that a shell may have its own for."""
    return f"{_OPEN}term {name}{_CLOSE}"


def marked(message: object) -> str:
    """Return the text of a message, an error or a warning, with its marks."""
    text: str = getattr(message, "marked", None) or str(message)
    return text


def settings_named(message: object) -> list[str]:
    """Return the keywords of the settings that a message names, in order."""
    return [name for kind, name, _ in _MARK.findall(marked(message)) if kind == "setting"]


class Wording:
    """Python's names for things. Each other shell has a subclass."""

    actions: ClassVar[Mapping[str, str]] = {
        "ask": "with study.ask",
        "tell": "with study.tell",
        "close": "with study.fail or study.cancel",
        "tell_file": "with study.tell_file",
        "record": "with study.record",
        "record_file": "with study.record_file",
        "amend": "with study.amend",
        "undo": "with study.undo",
        "history": "with study.changes",
        "export": "with study.export",
        "declare": "with study.declare",
        "set_budget": "with study.set_budget(...)",
        "set_max_cost": "with study.set_budget(max_cost=...)",
        "analyze": "with analyze",
    }
    terms: ClassVar[Mapping[str, str]] = {
        "failed": "failed",
        "cancelled": "cancelled",
        "threshold": "threshold",
        "item_ids": "a mapping from the items' ids to the results",
    }
    # The flat settings that Python takes as a class.
    _classes: ClassVar[Mapping[str, str]] = {
        "above": "Above(threshold)",
        "below": "Below(threshold)",
        "beats": "Beats(control)",
        "near_best": "NearBest(tolerance)",
        "binary": "Binary()",
        "bounded": "Bounded(low, high)",
        "sigma": "Normal(sigma)",
        "normal": "Normal()",
        "number": "Number()",
        "quantile": "Quantile(q)",
        "pooled": "Normal(pooled=True)",
    }

    def __call__(self, message: object) -> str:
        """Return a message, an error or a warning in these words."""
        return _MARK.sub(self._word, marked(message))

    def within(self, document: Any) -> Any:
        """Return a document for JSON, with each `Message` in these words."""
        if isinstance(document, dict):
            return {key: self.within(value) for key, value in document.items()}
        if isinstance(document, list | tuple):
            return [self.within(value) for value in document]
        return self(document) if isinstance(document, Message) else document

    def name(self, key: str) -> str:
        """Name a setting."""
        return self._classes.get(key, key)

    def given(self, key: str, value: Any) -> str:
        """Show a setting with a value, in which None is for the user to fill in."""
        return self._classes.get(key) or f"{key}={_literal(value)}"

    def _word(self, mark: re.Match[str]) -> str:
        kind, name, value = mark.groups()
        try:
            if kind != "setting":
                return self.actions[name] if kind == "action" else self.terms[name]
            words = self.given(name, json.loads(value)) if value else self.name(name)
        except (KeyError, ValueError):  # a stored text may be from a release that has more words
            words = name
        return shorten(printable(words), _LONGEST_VALUE)


def _literal(value: object) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_literal(key)}: {_literal(each)}' for key, each in value.items())}}}"
    if isinstance(value, list):
        is_one = len(value) == 1 and "," not in str(value[0])  # a text would be parted at its commas
        return _literal(value[0]) if is_one else f"[{', '.join(map(_literal, value))}]"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return "..." if value is None else repr(value)


PYTHON = Wording()


class Message(str):
    """A text in one shell's words, which keeps its marks for the others."""

    marked: str

    def __new__(cls, text: object, wording: Wording = PYTHON) -> Self:
        message = super().__new__(cls, wording(text))
        message.marked = marked(text)
        return message


def printable(text: str) -> str:
    r"""Return text that a terminal shows and does not obey.

    >>> printable("a\x1b[31m\n")
    'a\\x1b[31m\\n'
    """
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def shorten(text: str, width: int) -> str:
    """Cut the middle out of a long text: names that share a start tend to differ at the end."""
    if len(text) <= width:
        return text
    tail = (width - 1) // 2
    return f"{text[: width - 1 - tail]}…{text[len(text) - tail :]}"


def quote(thing: object) -> str:
    """Show a user's text or value within a one-line message."""
    if isinstance(thing, str):
        return f'"{shorten(printable(thing), _LONGEST_QUOTE)}"'
    return shorten(printable(str(thing)), _LONGEST_QUOTE)


def counted(count: int, noun: str) -> str:
    """Return the likes of "1 trial" and "1,200 trials"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def suggest(word: str, known: Iterable[str]) -> str:
    """Return a sentence that names the nearest known word, or the first few if none is near."""
    words = list(known)
    by_case = {name.casefold(): name for name in words}
    if near := difflib.get_close_matches(word.casefold(), by_case, n=1):
        return f"Did you mean {quote(by_case[near[0]])}?"
    return f"Choose from {', '.join(quote(name) for name in words[:12])}{', …' if len(words) > 12 else '.'}"


def plain(value: float) -> str:
    """Write a setting as a user would: 0.78, not 0.7800000000000001."""
    return f"{value + 0.0:.14g}"


def named(names: Sequence[str]) -> str:
    """List two names or more, or the first few of many."""
    *others, last = map(quote, names) if len(names) <= 5 else (*map(quote, names[:3]), f"{len(names) - 3:,} more")
    return f"{', '.join(others)} and {last}"
