"""The page's names for things, which are its labels and tabs, and those of the HTTP interface."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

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
    terms: ClassVar[Mapping[str, str]] = {**Wording.terms, "failed": "spoiled", "cancelled": "not run"}

    def name(self, key: str) -> str:
        return f"“{key.replace('_', ' ').capitalize()}”"

    def given(self, key: str, value: Any) -> str:
        return self.name(key) if value is None or value is True else f"{self.name(key)}: {quote(value)}"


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

    def name(self, key: str) -> str:
        return f'"{key}"'

    def given(self, key: str, value: Any) -> str:
        return self.name(key) if value is None else f"{self.name(key)}: {json.dumps(value, ensure_ascii=False)}"


PAGE, API = _Page(), _Interface()
