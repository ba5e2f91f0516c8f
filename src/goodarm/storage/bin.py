"""A folder's bin, in which each removed study has a folder of its own. Nothing empties it."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from goodarm.storage.file_names import name_of
from goodarm.storage.notes import OWN_FOLDER
from goodarm.storage.site import Removed

_TIME = "%Y%m%d-%H%M%S.%f"
_ENTRY = re.compile(r"(\d{8}-\d{6}\.\d{6})-([0-9a-f]+)")


class Bin:
    """An entry's folder is named by the time of its removal, in UTC, and the study's id."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / OWN_FOLDER / "bin"

    def room_for(self, file: str, id: str) -> tuple[Removed, Path]:
        """Return a new entry, and where its file is to go."""
        now = datetime.now(UTC)
        return Removed(id, name_of(file), now), self._path / f"{now:{_TIME}}-{id}" / file

    def files(self) -> dict[Removed, Path]:
        """Return each entry's file, the latest first."""
        found = {}
        for folder in sorted(self._path.glob("*"), reverse=True):
            with suppress(OSError, ValueError):
                if entry := _ENTRY.fullmatch(folder.name):
                    # Side files have longer names, and a Mac's file browser leaves one of its own.
                    file = min(set(os.listdir(folder)) - {OWN_FOLDER, ".DS_Store"}, key=len)
                    when = datetime.strptime(entry[1], _TIME).replace(tzinfo=UTC)
                    found[Removed(entry[2], name_of(file), when)] = folder / file
        return found
