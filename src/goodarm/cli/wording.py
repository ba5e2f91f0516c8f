"""The command's names for things: flags that are ready to paste, and commands."""

import shlex
from collections.abc import Mapping
from typing import Any, ClassVar

from goodarm.wording import Wording, plain

_METAVARS = {
    "bounded": "LOW HIGH",
    "beats": "CONTROL",
    "near_best": "EPS",
    "sigma": "S",
    "split": "ARM=SHARE,ARM=SHARE",
}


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

    def name(self, key: str) -> str:
        return "--normal --pooled" if key == "pooled" else f"--{key.replace('_', '-')}"

    def given(self, key: str, value: Any) -> str:
        if isinstance(value, bool):
            return self.name(key if value else f"no_{key}")
        return f"{self.name(key)} {_METAVARS.get(key, 'VALUE') if value is None else shlex.quote(_argument(value))}"


def _argument(value: object) -> str:
    if isinstance(value, dict):
        return ",".join(f"{key}={_argument(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ",".join(map(_argument, value))
    return "NUMBER" if value is None else plain(value) if isinstance(value, float) else str(value)


COMMAND = _Command()
