"""The files that a command may read, as far as that shows before it runs."""

import ast
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from goodarm.runners.cache.files import is_file

_BETWEEN_PATHS = re.compile(r"""[\s=,:;@<>|&()'"]+""")
_REDIRECTION = re.compile(r"""\B>>?\s*("[^"]*"|'[^']*'|\S+)""")
_LONGEST_SHEBANG = 256
_DEEPEST = 3  # folders within the working one, which may be a whole home


def paths_in(words: Sequence[str]) -> Iterator[str]:
    """Yield each part of a command that could name a file that it reads, within a shell's script too."""
    parts: list[str] = []
    for word in words:
        yield from (word, word.partition("=")[2])
        script = _REDIRECTION.sub("", word)
        with suppress(ValueError):
            yield from shlex.split(script)
        parts += _BETWEEN_PATHS.split(script)
    yield from parts
    for before, part in zip(["", *parts], parts, strict=False):
        if before == "-m":  # Python's module
            yield from (part.replace(".", "/") + ending for ending in ("", ".py"))
        elif part.startswith("-"):
            yield part[2:]


def scripts_of(script: str) -> list[str]:
    """Return the user's modules that a Python script imports, or the scripts that a shell's names, and so on."""
    found = [os.path.abspath(script)]
    for file in map(Path, found):  # which grows
        language, named = _language(file), list[str]()
        if language == "python":
            for level, names in _imports(file):
                tops = [Path(found[0]).parent, file.parent, Path.cwd(), Path.cwd() / "src"]
                homes = file.parents[level - 1 : level] if level else tops
                places = [home.joinpath(*names[:end]) for home in homes for end in range(1, len(names) + 1)]
                named += [f"{place}{ending}" for place in places for ending in (".py", f"{os.sep}__init__.py")]
        elif language and file.is_relative_to(Path.cwd()):
            words = {*paths_in(file.read_text(errors="replace").splitlines())} - {""}
            named = [os.path.abspath(home / word) for word in sorted(words) for home in (Path.cwd(), file.parent)]
        new = (each for each in dict.fromkeys(named) if each not in found and is_file(each))
        found += [each for each in new if language == "python" or _language(Path(each))]
    return found[1:]


def _language(file: Path) -> str | None:
    """Tell a script by its name's ending or its first line."""
    with suppress(OSError), file.open("rb") as opened:
        first = opened.readline(_LONGEST_SHEBANG)
        if file.suffix == ".py" or (first.startswith(b"#!") and b"python" in first):
            return "python"
        return "shell" if file.suffix == ".sh" or first.startswith(b"#!") else None
    return None


def _imports(file: Path) -> Iterator[tuple[int, list[str]]]:
    """Yield how many dots each import begins with, and the parts of its name."""
    with suppress(SyntaxError, ValueError, OSError):  # it may be for another Python
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((0, each.name.split(".")) for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                above = node.module.split(".") if node.module else []
                yield from ((node.level, [*above, each.name]) for each in node.names)


def namesakes() -> Iterator[tuple[str, str]]:
    """Yield the name, without its ending, and the path of each file and folder near the top of the working folder."""
    for folder, folders, files in os.walk(top := os.getcwd()):
        if folder != top and not {"pyvenv.cfg", "CACHEDIR.TAG"}.isdisjoint(files):
            folders[:], files = [], []
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in ("__pycache__", "node_modules"))
        yield from ((os.path.splitext(name)[0], os.path.join(folder, name)) for name in sorted(files))
        yield from ((name, os.path.join(folder, name)) for name in folders)
        if folder.removeprefix(top).count(os.sep) >= _DEEPEST:
            folders.clear()
