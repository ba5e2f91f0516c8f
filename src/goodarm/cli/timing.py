"""What `run --time` makes of the other options: its defaults, its refusals, and arms that are whole commands."""

import math
import re
import shlex
import sys
from dataclasses import dataclass, replace
from typing import Annotated, Any

from goodarm.cli.arms import StudyOptions
from goodarm.cli.options import option
from goodarm.errors import InputError
from goodarm.settings import OutcomeSettings, RunSettings, given, refuse_without
from goodarm.settings.search import ARMS
from goodarm.wording import quote, shorten

_NEAR = "2%"
_ROUNDS_AT_THE_MEDIAN = 1000
_LONGEST_NAME = 200
_QUOTED = r"""'[^']*'|"[^"]*\"""" if sys.platform == "win32" else r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
_SHELL_SIGN = re.compile(r"[|&;<>$`*\n]")


@dataclass(frozen=True)
class WholeCommands:
    """Arms that are each a command of their own."""

    commands: Annotated[
        list[str] | None,
        option("--command", "'WORDS'", "With --time: a whole command as an arm. Repeat it. --arms names them.", ARMS),
    ] = None
    shell: Annotated[
        str | None, option("--shell", "PROGRAM", "Run each --command by this shell, such as sh or bash.", ARMS)
    ] = None

    def by_arm(self, words: list[str], options: StudyOptions) -> dict[str, list[str]]:
        """Return the words of each arm that is a command. One after `--` is an arm if there are none, and has none."""
        if not self.commands:
            refuse_without("--command", {"--shell": self.shell})
            has_arms = options.arms or options.arms_file or options.grid
            return {} if has_arms or not words else {shorten(shlex.join(words), _LONGEST_NAME): []}
        if words:
            raise InputError(f"{quote(words[0])} is part of no --command. Put each whole command in quotes.")
        if options.arms_file or options.grid:
            raise InputError(
                "Each --command is an arm. Leave out --arms-file and --grid, or give one command after --."
            )
        texts = [shorten(text.strip(), _LONGEST_NAME) for text in self.commands]
        names = [text + f" #{place + 1}" * (text in texts[:place]) for place, text in enumerate(texts)]
        names = [name.strip() for name in options.arms.split(",")] if options.arms else names
        if not len(set(names)) == len(names) == len(texts):
            raise InputError(f"Each --command needs a name of its own. Give {len(texts):,} in --arms, in their order.")
        return dict(zip(names, map(self._words, self.commands), strict=True))

    def _words(self, text: str) -> list[str]:
        if not text.strip():
            raise InputError("A --command is empty. Give a program and its arguments, in quotes.")
        if self.shell is not None:
            return [self.shell, "-c", text]
        lexer = shlex.shlex(text, posix=True)
        lexer.whitespace_split, lexer.commenters = True, ""
        lexer.escape = "" if sys.platform == "win32" else lexer.escape
        try:
            words = list(lexer)
        except ValueError:
            raise InputError(f"The command {quote(text)} ends within a quote or an escape. Close it.") from None
        if sign := _SHELL_SIGN.search(re.sub(_QUOTED, "", text.strip())):
            cause = f"The command {quote(text)} has {quote(sign[0])}, and no shell is there to read it"
            raise InputError(f"{cause}. Give --shell sh, or put it in quotes to pass it on as text.")
        return words


def refuse_unfair(options: StudyOptions, running: RunSettings, cluster: str | None) -> None:
    """Refuse what would bias the times, or let a command that fails win."""
    together = "runs that overlap slow each other down"
    search, by_rounds = options.search, "each round runs every arm that is still in question once"
    causes = {
        "--cache": (running.cache is not None, "an earlier time says nothing of the machine as it is now"),
        "--depends": (running.depends, "times are never cached"),
        "--exit-code": (running.exit_code, "the result is the time, and any status but 0 is a failure"),
        "--jobs": (running.jobs not in (None, 1), together),
        "--cluster": (cluster is not None, f"machines differ in speed, and {together}"),
        "--retries": (running.retries, "a retry would let a command that fails win"),
        "--guard": (options.guards, "what the command prints is not read"),
        "--items": (options.items is not None, "each run of an arm must do the same work"),
        "--blocks": (search.blocks, by_rounds),
        "--block-size": (search.block_size is not None, by_rounds),
        "--method": (options.study.method != "auto", by_rounds),
    }
    for flag, (is_given, cause) in causes.items():
        if is_given:
            raise InputError(f"--time cannot be used with {flag}: {cause}. Leave out {flag}.")
    if running.on_failure not in ("stop", "skip"):
        raise InputError("A run that fails has no time. Give --on-failure stop, or skip to go on without its arm.")
    for name, is_given in given(replace(search.outcome, quantile=None, bounded=None)).items():
        if is_given:
            mend = "Leave it out for the median, or give --quantile Q. For the mean, give --bounded 0 SECONDS."
            raise InputError(f"{name} has no proof for times, which stall and drift. {mend}")


def timed_keywords(options: StudyOptions, own: dict[str, list[str]]) -> dict[str, Any]:
    """Return the arguments of `Study`. By default it seeks the lowest median, and gives up after many rounds."""
    from goodarm.designs.rounds import rounds_for

    goal, outcome = options.search.goal, options.search.outcome
    if goal.above is None and goal.below is None:
        near_best = _NEAR if goal.beats is None and goal.near_best is None else goal.near_best
        goal = replace(goal, near_best=near_best, minimize=True)
    search = replace(options.search, goal=goal, outcome=OutcomeSettings(quantile=0.5))
    search = search if outcome == OutcomeSettings() else replace(search, outcome=outcome)
    settings = replace(options, search=search, arms="own" if own else options.arms).keywords()
    arms, q = list(own) or settings["arms"], settings["outcome"].quantile
    if settings["goal"].ranks and len(arms) < 2:
        mend = "Give a limit, as in --below 0.5, or several commands, each with --command."
        raise InputError(f"There is one command, and nothing to compare it with. {mend}")
    if settings["budget"] is None:
        rounds = _ROUNDS_AT_THE_MEDIAN if q is None else math.ceil(_ROUNDS_AT_THE_MEDIAN / (4 * q * (1 - q)))
        settings["budget"] = rounds * len(arms)
    if q is None:
        return settings | {"arms": arms, "blocks": True}
    rounds_of = rounds_for(q, compares=settings["goal"].centre is None)
    return settings | {"arms": arms, "blocks": rounds_of, "method": "uniform"}
