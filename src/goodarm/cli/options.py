"""The options that only commands have, and how they read lists of numbers."""

import re
from typing import Annotated, Any

import typer

from goodarm.errors import InputError
from goodarm.wording import quote


def option(flag: str, metavar: str, text: str, panel: str | None = None) -> Any:
    """Declare an option: its flag, its value's name (empty for a switch), its help and its section of the help."""
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel)


def without_type_names(command: Any, parent: typer.Context | None = None) -> Any:
    """Return a command whose help, like its subcommands', shows no `<bool>` beside the switches that Typer adds."""
    context = typer.Context(command, parent, **command.context_settings)
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        without_type_names(subcommand, context)
    return command


def numbers(text: str, flag: str) -> list[float]:
    """Read numbers that are separated by commas."""
    values = []
    for word in text.split(","):
        try:
            values.append(float(word))
        except ValueError:
            raise InputError(f"{flag}: {quote(word)} is not a number. Give numbers with commas, as in 1,2.5.") from None
    return values


# A str, since a Path would take a slash out of a URL.
Storage = Annotated[str, typer.Argument(metavar="STUDY", help="The study's file, or a postgresql:// URL.")]
Json = Annotated[bool, option("--json", "", "Print one JSON document.")]
Short = Annotated[bool, option("--short", "", "With --json: leave out the table of arms.")]
Check = Annotated[
    bool,
    option(
        "--check",
        "",
        "Exit with 3 if no arm is good, and 4 if nothing is proven. Gate with --beats: "
        "under --near-best, any winner gives 0.",
    ),
]
CheckAll = Annotated[
    bool, option("--check-all", "", "As --check, but every arm must be proven good. Use it with --label-all.")
]


def _summary_path(path: str | None) -> str | None:
    """Refuse a bad path before any trial is paid for."""
    if path is not None:
        from goodarm.views.gate.saving import check_summary_path

        check_summary_path(path)
    return path


Summary = Annotated[
    str | None,
    typer.Option(
        "--summary",
        metavar="FILE",
        help="Add a summary in Markdown to this file, such as $GITHUB_STEP_SUMMARY, whatever the verdict.",
        callback=_summary_path,
    ),
]
Jobs = Annotated[int | None, option("--jobs", "N", "How many cores to use.")]


def per_arm(text: str, flag: str) -> list[float] | dict[str, float]:
    """Read a number for each arm: in order, or by name."""
    if "=" not in text:
        return numbers(text, flag)
    found: dict[str, float] = {}
    for name, number in re.findall(r"(.+?)(?:=([^=,]*)(?:,|$)|$)", text):  # a name may hold a comma
        if name.strip() in found:
            raise InputError(f"{flag} has two numbers for {quote(name.strip())}. Keep one.")
        if not number:
            raise InputError(f"{flag} has no number for {quote(name.strip())}. Give each as in small=0.03,large=0.5.")
        found[name.strip()] = numbers(number, flag)[0]
    return found
