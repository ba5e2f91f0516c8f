"""A file on its way into a study. A preview runs the same code, and gives the key that makes just that change."""

import hashlib
import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

from goodarm.errors import InputError, nothing_recorded
from goodarm.study.files.receipt import Receipt
from goodarm.study.files.recording import record_table
from goodarm.study.files.sheets import tell_sheet
from goodarm.study.files.tool_logs import tell_log
from goodarm.study.index import LogIndex
from goodarm.study.log.events import Recorded, Told
from goodarm.study.log.journal import Write
from goodarm.study.log.state import StudyState
from goodarm.tables import Source
from goodarm.tables.logs import recognised
from goodarm.tables.sources import is_file, opened
from goodarm.tables.trace import ReadingTrace
from goodarm.wording import setting


class Preview(NamedTuple):
    """What a file would do, and the ids of the results that it would replace. It has a `key` if it does anything."""

    receipt: Receipt
    replaced: list[int]
    key: str | None


@dataclass(frozen=True)
class Submission:
    """A sheet or a log of the study's trials, or a table of other results, with the keywords that say how to take it.

    With `recall`, what those leave unsaid is as it was for the last table.
    """

    source: Source
    is_sheet: bool
    keywords: Mapping[str, Any]
    recall: bool = False

    def taken(self, index: LogIndex, write: Write, trace: ReadingTrace | None = None) -> Receipt:
        """Read the file, and hand what is new in it to `write`."""
        with nothing_recorded():
            if self.is_sheet:
                return self._told(index, write, trace or ReadingTrace())
            return record_table(index, self.source, self.keywords, write, trace or ReadingTrace(), recall=self.recall)

    def _told(self, index: LogIndex, write: Write, trace: ReadingTrace) -> Receipt:
        source, keywords = self.source, self.keywords
        if is_file(source) and not keywords.get("sheet"):
            source = opened(source, keywords.get("encoding"))  # a pipe can be read only once
            if (logs := recognised([source])) is not None:
                return tell_log(index, logs, keywords, write, trace)
        for name in (name for name in ("arm", "where") if keywords.get(name)):
            raise InputError(f"{setting(name)} is for a tool's log, and a sheet's ids name its trials. Leave it out.")
        return tell_sheet(index, source, keywords, write, trace)

    def preview(self, index: LogIndex, trace: ReadingTrace) -> Preview:
        """Return what the file would do, and change nothing."""
        replaced, key = list[int](), None

        def rehearse(make: Callable[[StudyState], Any]) -> Any:
            nonlocal key
            with index.reading() as state:
                if (event := make(state)) is not None:
                    stem = f"{self._content}-{_digest(vars(event))}"
                    key = next(f"{stem}-{turn}" for turn in count() if not index.keyed(f"{stem}-{turn}"))
                    replaced.extend(getattr(event, "replaces", None) or ())
            return event

        return Preview(self.taken(index, rehearse, trace), replaced, key)

    def has_key(self, key: str | None) -> bool:
        """Say whether a key is from a preview of this file, taken in this way."""
        return (key or "").startswith(self._content)

    def as_previewed(self, make: Callable[[StudyState], Any], state: StudyState, key: str) -> Told | Recorded:
        """Return the file's event with its key, if it still does what the preview with that key showed."""
        with suppress(InputError):  # the next preview will give the cause
            event: Told | Recorded | None = make(state)
            if event is not None and key.startswith(f"{self._content}-{_digest(vars(event))}-"):
                event.key = key
                return event
        raise InputError(
            "The study has changed since this preview, and the file would now do something else. Check the new one."
        )

    @cached_property
    def _content(self) -> str:
        return _digest([self.source, self.is_sheet, self.keywords])


def _digest(fields: object) -> str:
    text = json.dumps(fields, default=lambda data: hashlib.sha256(bytes(data)).hexdigest(), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]
