"""The command's names for things: flags that are ready to paste, and commands."""

import re
import shlex
from collections.abc import Mapping
from typing import Any, ClassVar

from goodarm.settings import SETTINGS, Setting
from goodarm.wording import Wording, plain


def flag(key: str) -> str:
    """Return a setting's flag."""
    return f"--{key.replace('_', '-')}"


class _Command(Wording):
    actions: ClassVar[Mapping[str, str]] = {
        "ask": "with goodarm ask",
        "tell": "with goodarm tell",
        "close": "with goodarm tell --failed or --cancel",
        "tell_file": "with goodarm tell --file",
        "record": "with goodarm record",
        "record_file": "with goodarm record --file",
        "amend": "with goodarm amend",
        "undo": "with goodarm amend --undo",
        "history": "with goodarm history",
        "export": "with goodarm export",
        "declare": "with goodarm amend",
        "set_budget": "with goodarm amend --budget",
        "set_max_cost": "with goodarm amend --max-cost",
        "analyze": "with goodarm analyze",
    }
    terms: ClassVar[Mapping[str, str]] = {**Wording.terms, "item_ids": "--item ID for each"}

    def name(self, key: str) -> str:
        return flag(key)

    def given(self, key: str, value: Any) -> str:
        about = SETTINGS.get(key, Setting("", ""))
        if isinstance(value, bool):
            return "--normal " * (key == "pooled") + flag(key if value else f"no_{key}")
        if value is None or (about.metavar.startswith("WORD") and _has_comma(value)):
            placeholders = filter(str.isupper, re.split(r"[|\[]", about.metavar))
            return f"{flag(key)} {next(placeholders, 'VALUE')}"
        parts = value if about.repeats and isinstance(value, list) else [value]
        return " ".join(f"{flag(key)} {shlex.quote(_argument(part))}" for part in parts)


def _has_comma(words: Any) -> bool:
    """A flag's text is parted at commas, so it cannot name a word that has one."""
    return not isinstance(words, str) and any("," in str(word) for word in words)


def _argument(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}={_argument(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ",".join(map(_argument, value))
    return "NUMBER" if value is None else plain(value) if isinstance(value, float) else str(value)


COMMAND = _Command()
