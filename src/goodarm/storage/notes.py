"""What a folder remembers of each study beside its file: enough to list it when the file shows nothing any more."""

import json
import os
import uuid
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

OWN_FOLDER = ".goodarm"
_SUFFIX = ".json"


class Note(NamedTuple):
    """It is about the study with this `birth`, and not about a later one in a file of the same name."""

    birth: str | None = None
    archived: bool = False
    former_names: tuple[str, ...] = ()


def _notes_in(folder: Path) -> Path:
    return folder / OWN_FOLDER / "notes"


def _note_of(file: Path) -> Path:
    return _notes_in(file.parent) / (file.name + _SUFFIX)


def read_note(file: Path) -> Note | None:
    """Return the note on a file, if there is one that can be read."""
    try:
        fields = json.loads(_note_of(file).read_bytes())
        return Note(fields["birth"], bool(fields["archived"]), tuple(map(str, fields["former_names"])))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def write_note(file: Path, note: Note) -> None:
    """Replace the note on a file, all at once."""
    for folder in (file.parent / OWN_FOLDER, _notes_in(file.parent)):
        folder.mkdir(exist_ok=True)
    draft = _notes_in(file.parent) / uuid.uuid4().hex
    try:
        draft.write_text(json.dumps(note._asdict()), "ascii")
        draft.replace(_note_of(file))
    finally:
        draft.unlink(missing_ok=True)


def drop_stale_notes(folder: Path) -> None:
    """Forget the files that have gone, and leave nothing behind once all have."""
    with suppress(OSError):
        for name in os.listdir(notes := _notes_in(folder)):
            if name.endswith(_SUFFIX) and not os.path.lexists(folder / name.removesuffix(_SUFFIX)):
                (notes / name).unlink()
        notes.rmdir()
        notes.parent.rmdir()
