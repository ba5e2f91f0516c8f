"""Adds a summary to the end of a file, as CI expects, and never to a study or to data."""

import os
from pathlib import Path

from goodarm.errors import InputError, StorageError
from goodarm.wording import quote

# How a summary begins, by which a file of earlier ones is known. It must not change.
OPENING = "<!-- A goodarm summary -->"
_LOOKED_AT = 4096


def check_summary_path(path: str | os.PathLike[str]) -> Path:
    """Refuse a path that a summary cannot be added to."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path) or "\0" in os.fspath(path):
        raise InputError(f"The summary's path is {quote(path)}. Give a file's name, such as summary.md.")
    target, place = Path(path), quote(os.fspath(path))
    try:
        if target.is_dir():
            raise InputError(f"{place} is a folder. Give a file's name for the summary, such as summary.md.")
        if not (os.access(target, os.W_OK) if target.exists() else os.access(target.parent, os.W_OK)):
            raise InputError(f"The summary cannot be written to {place}. Check its folder and its permissions.")
        if target.is_file() and not _takes_markdown(target):
            cause = f"{place} already holds something other than Markdown, so no summary is added to it"
            raise InputError(f"{cause}. Give a new file, or one whose name ends in .md.")
    except OSError as error:
        raise InputError(f"{place} cannot be used: {error.strerror}. Give another name.") from None
    return target


def _takes_markdown(target: Path) -> bool:
    with target.open("rb") as file:
        start = file.read(_LOOKED_AT)
    if not start or start.lstrip().startswith(OPENING.encode()):
        return True
    real, of_the_step = target.resolve(), os.environ.get("GITHUB_STEP_SUMMARY")
    is_markdown = real.suffix.lower() == ".md" or bool(of_the_step and Path(of_the_step).resolve() == real)
    return is_markdown and b"\0" not in start


def add_summary(text: str, path: str | os.PathLike[str]) -> None:
    """Append a summary in one write, so that those of several processes do not mix."""
    target = check_summary_path(path)
    try:
        with target.open("ab") as file:
            file.write(b"\n\n" * bool(os.fstat(file.fileno()).st_size) + text.encode())
    except OSError as error:
        place = quote(os.fspath(path))
        raise StorageError(f"{place} cannot be written: {error.strerror}. Check the disk and try again.") from None
