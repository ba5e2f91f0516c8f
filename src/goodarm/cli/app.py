"""The list of commands, and the one place where errors become a line and an exit status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from goodarm.cli.amend import amend
from goodarm.cli.analyze import analyze
from goodarm.cli.ask import ask
from goodarm.cli.cache import cache
from goodarm.cli.export import export
from goodarm.cli.groups import with_settings
from goodarm.cli.history import history
from goodarm.cli.methods import methods
from goodarm.cli.new import new
from goodarm.cli.options import without_type_names
from goodarm.cli.output import Status, say, show_warning
from goodarm.cli.plan import plan
from goodarm.cli.record import record
from goodarm.cli.report import report
from goodarm.cli.reproduce import reproduce
from goodarm.cli.run import run
from goodarm.cli.serve import serve
from goodarm.cli.shares import shares
from goodarm.cli.simulate import simulate
from goodarm.cli.status import status
from goodarm.cli.tell import tell
from goodarm.cli.wording import COMMAND
from goodarm.cli.words import NumbersCommand, without_passwords
from goodarm.errors import GoodarmError, GoodarmWarning, InputError

app = typer.Typer(context_settings={"help_option_names": ["-h", "--help"]})
# Options end at the first word of the user's command, so that its own flags are never taken for ours.
app.command(context_settings={"allow_interspersed_args": False})(with_settings(run))
_ON_A_STUDY = new, ask, shares, tell, record, amend, status, history, export, report, serve
for _command in (*_ON_A_STUDY, analyze, simulate, plan, reproduce, methods):
    app.command(cls=NumbersCommand if _command in (tell, record, amend) else None)(with_settings(_command))
app.add_typer(cache)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"goodarm {version('goodarm')}")
        raise typer.Exit


@app.callback()
def _goodarm(
    version: Annotated[
        bool, typer.Option("--version", metavar="", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Find an option that is good enough, or show that none is, in as few noisy trials as possible."""


def main(args: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    words = list(sys.argv[1:] if args is None else args) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal's encoding lacks must not cost the result.
        sys.stdout.reconfigure(errors="backslashreplace")

    def complain(message: str) -> None:
        say(f"Error: {without_passwords(message, words)}")

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", GoodarmWarning)
            warnings.showwarning = show_warning
            command_line = without_type_names(typer.main.get_command(app))
            code = command_line.main(words, prog_name="goodarm", standalone_mode=False)
        sys.stdout.flush()
        return int(code or Status.OK)
    except typer.TyperException as error:
        message = " ".join(without_passwords(error.format_message(), words).split())
        command = getattr(getattr(error, "ctx", None), "command_path", "goodarm")
        say(f"Error: {message}{'' if message.endswith(('.', '?')) else '.'} See `{command} --help`.")
        return Status.BAD_INPUT
    except GoodarmError as error:
        complain(COMMAND(error))
        return Status.BAD_INPUT if isinstance(error, InputError) else Status.FAILED
    except KeyboardInterrupt:
        return Status.INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            complain(str(error))
        _drop_unwritten_output()
        return Status.FAILED
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        complain(f"unexpected {type(error).__name__}: {error}. Set PYTHONDEVMODE=1 for a traceback to report.")
        return Status.FAILED


def _drop_unwritten_output() -> None:
    """Keep Python from complaining of the same closed pipe or full disk again as it exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
