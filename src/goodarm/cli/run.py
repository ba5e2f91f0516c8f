"""`goodarm run`."""

import shutil
from dataclasses import replace
from typing import Annotated, Any

import typer

from goodarm.cli.arms import StudyOptions
from goodarm.cli.cluster import Cluster, connected
from goodarm.cli.options import Check, CheckAll, Json, option
from goodarm.cli.output import checked_status, print_result, show_warning
from goodarm.cli.signals import interruptible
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
    running: RunSettings,
    cluster: Cluster = None,
    storage: Annotated[
        str | None, option("--study", "STUDY", "Keep the study in this file, or at a postgresql:// URL.", _STORAGE)
    ] = None,
    resume: Annotated[bool, option("--resume", "", "Carry on if the study is already there.", _STORAGE)] = False,
    check: Check = False,
    check_all: CheckAll = False,
    as_json: Json = False,
) -> int:
    """Run a command once for each trial, until there is a verdict.

    The command starts without a shell. {arm}, {trial}, {index}, {seed}, {item},
    {item_id} and {block} are filled in, as is the {NAME} of a factor of --grid or
    a column of --arms-file. The last line that it prints is the outcome. With
    --guard it is JSON, with each guard's name as a key beside "value". Example:

    goodarm run --arms a,b --above 0.8 --binary -- python test.py {arm} {seed}
    """
    from goodarm.runners.command import Command
    from goodarm.runners.failures import FailurePolicy
    from goodarm.runners.loop import check_settings, drive
    from goodarm.study.study import CommandArms, Study

    if storage is None:
        refuse_without("--study", {"--resume": resume})
    words, search = words or [], options.search
    if running.exit_code:
        if replace(search.outcome, binary=False) != OutcomeSettings():
            raise InputError("--exit-code makes each trial a pass or a fail. Use it with --binary, or leave it out.")
        options = replace(options, search=replace(search, outcome=OutcomeSettings(binary=True)))
    settings, policy = options.keywords(), _number_or_word(running.on_failure)
    check_settings(policy, settings)
    refuse_without("--blocks", {"{block}": not settings["blocks"] and any("{block}" in word for word in words)})
    _check_items(words, has_items=options.items is not None)
    if not running.retries or running.timeout is None:
        refuse_without("--retries and --timeout", given(running, "retry_timeouts"))
    command, names = Command(words, settings["outcome"], running, [*(settings["guards"] or ())]), settings.pop("arms")
    unused = _unused_fields(words, names, is_grid=bool(options.grid))
    if storage is not None and cluster is None:
        _check_program(words[0])
    with (
        connected(cluster) as client,
        Study(CommandArms(names, [words, running.exit_code]), storage=storage, resume=resume, **settings) as study,
        interruptible() as interruption,
    ):
        try:
            with command.pool(client) as pool:
                ending = drive(study, pool, FailurePolicy(study, policy))
        except (TrialError, InputError):
            if (so_far := study.result()).trials or so_far.failed:
                print_result(so_far, as_json=as_json)
            raise
        print_result(ending.result, as_json=as_json)
    for caution in ending.cautions:
        show_warning(caution)
    if ending.interrupted:
        return interruption.exit_status()
    if unused:
        show_warning(unused)
    return checked_status(ending.result, check=check, check_all=check_all)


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


def _check_program(program: str) -> None:
    """Catch a mistyped command before a study is stored for it. One with a placeholder is known only in a trial."""
    if "{" not in program and shutil.which(program) is None:
        raise InputError(f"The command {quote(program)} was not found, or is not executable. Check its name.")


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
