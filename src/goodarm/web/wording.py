"""The page's names for things, which are its labels and tabs, and those of the HTTP interface."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

from goodarm.settings import SETTINGS, Setting
from goodarm.wording import Wording, quote


class _Page(Wording):
    actions: ClassVar[Mapping[str, str]] = {
        "ask": "in the Trials tab",
        "tell": "in the Trials tab",
        "close": "in the Trials tab",
        "tell_file": "in the Upload tab",
        "record": "in the Results tab",
        "record_file": "in the Upload tab",
        "amend": "in the Results tab",
        "undo": "in the History tab",
        "history": "in the History tab",
        "export": "in the Results tab",
        "declare": "below",
        "set_budget": "in the History tab",
        "set_max_cost": "in the History tab",
        "analyze": "as a finished experiment",
    }
    # "Failed" would pass for a result where trials pass or fail.
    terms: ClassVar[Mapping[str, str]] = {
        **Wording.terms,
        "failed": "spoiled",
        "cancelled": "not run",
        "threshold": "target",
        "item_ids": "the item's id",
    }

    def name(self, key: str) -> str:
        return f"“{_about(key).label}”"

    def given(self, key: str, value: Any) -> str:
        about = _about(key)
        if isinstance(value, str | bool) and value in about.choices:
            return f"“{about.label} {about.choices[value]}”"
        parts = value if isinstance(value, list) else [value]
        shown = [quote(part) for part in parts if part and not isinstance(part, bool | dict)]
        return f"{self.name(key)} {', '.join(shown)}".rstrip()


def _about(key: str) -> Setting:
    return SETTINGS.get(key) or Setting(key.replace("_", " ").capitalize(), "")


class _Interface(Wording):
    actions: ClassVar[Mapping[str, str]] = {
        **_Page.actions,
        "ask": "with POST /api/ask",
        "tell": "with POST /api/tell",
        "close": "with POST /api/tell",
        "record": "with POST /api/record",
        "amend": "with POST /api/amend",
        "declare": "with POST /api/declare",
    }
    terms: ClassVar[Mapping[str, str]] = {**Wording.terms, "item_ids": 'their ids as "items"'}

    def name(self, key: str) -> str:
        return f'"{key}"'

    def given(self, key: str, value: Any) -> str:
        return self.name(key) if value is None else f"{self.name(key)}: {json.dumps(value, ensure_ascii=False)}"


PAGE, API = _Page(), _Interface()
