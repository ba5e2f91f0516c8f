"""`goodarm run`."""

import shutil
from dataclasses import replace
from typing import Annotated, Any

import typer

from goodarm.cli.arms import StudyOptions
from goodarm.cli.cluster import Cluster, connected
from goodarm.cli.options import Check, CheckAll, Json, Summary, option
from goodarm.cli.output import Status, checked_status, print_result, show_warning
from goodarm.cli.signals import interruptible
from goodarm.cli.timing import WholeCommands, refuse_unfair, timed_keywords
from goodarm.errors import InputError, TrialError
from goodarm.settings import OutcomeSettings, RunSettings, given, refuse_without
from goodarm.wording import printable, quote

_STORAGE = "Storage"


def run(
    *,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="-- COMMAND", help="The command that runs one trial.")
    ] = None,
    options: StudyOptions,
    whole: WholeCommands,
    running: RunSettings,
    cluster: Cluster = None,
    storage: Annotated[
        str | None, option("--study", "STUDY", "Keep the study in this file, or at a postgresql:// URL.", _STORAGE)
    ] = None,
    resume: Annotated[bool, option("--resume", "", "Carry on if the study is already there.", _STORAGE)] = False,
    check: Check = False,
    check_all: CheckAll = False,
    summary: Summary = None,
    as_json: Json = False,
) -> int:
    """Run a command once for each trial, until there is a verdict.

    The command starts without a shell. {arm}, {trial}, {index}, {seed}, {item},
    {item_id} and {block} are filled in, as is the {NAME} of a factor of --grid or
    a column of --arms-file. The last line that it prints is the outcome. With
    --guard it is JSON, with each guard's name as a key beside "value". Example:

    goodarm run --arms a,b --above 0.8 --binary -- python test.py {arm} {seed}

    With --time the outcome is its wall time, and by default the search is for a
    command within 2% of the fastest. Example:

    goodarm run --time --command 'gzip -k -f data' --command 'xz -k -f data'
    """
    from goodarm.runners.caching import study_with_cache
    from goodarm.runners.command import Command
    from goodarm.runners.failures import FailurePolicy
    from goodarm.runners.loop import check_settings, drive
    from goodarm.runners.timing import TimedCommand, TimedFailures
    from goodarm.study.study import CommandArms

    if storage is None:
        refuse_without("--study", {"--resume": resume})
    words, policy = words or [], _number_or_word(running.on_failure)
    if running.time:
        refuse_unfair(options, running, cluster)
        settings = timed_keywords(options, own := whole.by_arm(words, options))
        command: Command = TimedCommand(words, settings["outcome"], running, own)
    else:
        refuse_without("--time", {"--command": whole.commands, "--shell": whole.shell} | given(running, "warmup"))
        settings, own = (_pass_or_fail(options) if running.exit_code else options).keywords(), {}
        command = Command(words, settings["outcome"], running, [*(settings["guards"] or ())])
    check_settings(policy, settings)
    refuse_without("--blocks", {"{block}": not settings["blocks"] and any("{block}" in word for word in words)})
    _check_items(words, has_items=options.items is not None)
    if not running.retries or running.timeout is None:
        refuse_without("--retries and --timeout", given(running, "retry_timeouts"))
    unused = None if own else _unused_fields(words, settings["arms"], is_grid=bool(options.grid))
    if running.time or (storage is not None and cluster is None):
        for program, *_ in filter(None, [words, *own.values()]):
            _check_program(program, is_timed=running.time)
    arms = CommandArms(settings["arms"], [words, "time", own] if running.time else [words, running.exit_code])
    settings |= {"arms": arms, "storage": storage, "resume": resume}
    with (
        connected(cluster) as client,
        study_with_cache(cache=running.cache, depends=running.depends, **settings) as (study, through_cache),
        interruptible() as interruption,
    ):
        failures = (TimedFailures if running.time else FailurePolicy)(study, policy)
        try:
            with command.pool(client) as pool:
                ending = drive(study, through_cache(pool), failures)
        except (TrialError, InputError):
            # A timed search's best guess may be the very command that failed.
            if not running.time and ((so_far := study.result()).trials or so_far.failed):
                print_result(so_far, as_json=as_json, summary=summary)
            raise
        print_result(result := ending.result, as_json=as_json, summary=summary)
    for caution in ending.cautions:
        show_warning(caution)
    if ending.interrupted:
        return interruption.exit_status()
    if unused:
        show_warning(unused)
    if running.time and result.verdict == "undecided" and not result.withheld:
        show_warning(
            "The budget is spent. A time on the margin is never decided: allow more leeway, or raise --budget."
        )
    if running.time and check_all and result.retired:  # a command that failed is not good
        return Status.NONE_IS_GOOD
    return checked_status(result, check=check, check_all=check_all)


def _pass_or_fail(options: StudyOptions) -> StudyOptions:
    if replace(options.search.outcome, binary=False) != OutcomeSettings():
        raise InputError("--exit-code makes each trial a pass or a fail. Use it with --binary, or leave it out.")
    return replace(options, search=replace(options.search, outcome=OutcomeSettings(binary=True)))


def _unused_fields(words: list[str], arms: list[str] | dict[str, Any], *, is_grid: bool) -> str | None:
    """Say so if the command cannot tell some arms apart. Refuse a factor whose placeholder means something else."""
    from goodarm.runners.command import OWN_PLACEHOLDERS, placeholders

    used, configs = placeholders(words), [*filter(None, arms.values())] if isinstance(arms, dict) else []
    fields = [*configs[0]] if configs else []
    if is_grid and (taken := [name for name in fields if name in used and name in OWN_PLACEHOLDERS]):
        raise InputError(f"{{{taken[0]}}} is one of goodarm's own placeholders. Give that factor another name.")
    filled = [name for name in fields if name in used and name not in OWN_PLACEHOLDERS]
    if "arm" in used or max(1, len({tuple(config[name] for name in filled) for config in configs})) == len(arms):
        return None
    if not filled:
        return "The command has no {arm} in it, so every arm ran the same thing."
    lacking = [name for name in fields if name not in filled and len({config[name] for config in configs}) > 1]
    return f"The command has neither {{arm}} nor {{{printable(lacking[0])}}} in it, so some arms ran the same thing."


def _check_items(words: list[str], *, has_items: bool) -> None:
    """Catch a command that ignores the items. Without any, `{item}` is left alone, as it may be the command's own."""
    uses_items = any("{item}" in word or "{item_id}" in word for word in words)
    if has_items and words and not uses_items:
        raise InputError("The command has no {item} or {item_id} in it, so it cannot know its item. Add one.")
    if uses_items and not has_items:
        show_warning("{item} and {item_id} are filled in only with --items, so the command gets them as they are.")


def _check_program(program: str, *, is_timed: bool) -> None:
    """Catch a mistyped command before a study is stored for it. One with a placeholder is known only in a trial."""
    if "{" not in program and shutil.which(program) is None:
        mend = "Give each whole command with --command" if is_timed and " " in program else "Check its name"
        raise InputError(f"The command {quote(program)} was not found, or is not executable. {mend}.")


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
