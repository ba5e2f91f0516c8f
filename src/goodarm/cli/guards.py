"""`--guard`, whose text holds a name and the flags of a goal and an outcome."""

import re
import shlex
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goodarm.cli.groups import with_settings
from goodarm.cli.options import option
from goodarm.errors import InputError
from goodarm.settings import GoalSettings, OutcomeSettings
from goodarm.wording import marked, printable, quote

if TYPE_CHECKING:
    from goodarm.goals.guards import Guards

_EXAMPLE = '"impurity --below 2 --bounded 0 20"'
GuardOptions = Annotated[
    list[str] | None,
    option("--guard", "TEXT", f"A further metric to pass, as in {_EXAMPLE}. Repeat it.", "Goal: what counts as good"),
]


def _asked(*, goal: GoalSettings, outcome: OutcomeSettings) -> Any:
    return goal.required(), outcome.required()


def guards_of(texts: list[str] | None) -> "Guards":
    """Return the guards as the library takes them. A name is all that stands before the first flag."""
    if not texts:
        return None
    app, guards = typer.Typer(add_completion=False), {}
    app.command(add_help_option=False)(with_settings(_asked))
    command = typer.main.get_command(app)
    for text in texts:
        if not (parts := re.fullmatch(r"""\s*(?!--)(["']?)(.+?)\1\s+(--.*)""", text, re.DOTALL)):
            raise InputError(f"--guard is {quote(text)}. Give a name, a goal and an outcome, as in {_EXAMPLE}.")
        if (name := parts[2]) in guards:
            raise InputError(f"--guard is given twice for {quote(name)}. Keep one.")
        try:
            guards[name] = command.main(shlex.split(parts[3]), standalone_mode=False)
        except InputError as error:
            raise InputError(f"The guard {quote(name)}: {marked(error)}") from None
        except (ValueError, typer.TyperException) as error:
            cause = printable(getattr(error, "format_message", error.__str__)().rstrip("."))
            raise InputError(f"The guard {quote(name)}: {cause}. Write it like {_EXAMPLE}.") from None
    return guards
