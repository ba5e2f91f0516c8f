"""`goodarm run`."""

import shutil
from dataclasses import asdict, replace
from typing import Annotated

import typer

from goodarm.choices import refuse_without
from goodarm.cli.cluster import Cluster, connected
from goodarm.cli.items import ItemOptions
from goodarm.cli.options import (
    ArmOptions,
    BlockOptions,
    Budget,
    Check,
    CheckAll,
    CostOptions,
    GoalOptions,
    Json,
    MaxArms,
    MethodName,
    OutcomeOptions,
    ProofOptions,
    Seed,
    option,
)
from goodarm.cli.output import checked_status, print_result, show_warning
from goodarm.cli.signals import interruptible
from goodarm.errors import InputError, TrialError
from goodarm.wording import quote

_TRIALS = "Running trials"
_STORAGE = "Storage"


def run(
    *,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="-- COMMAND", help="The command that runs one trial.")
    ] = None,
    arms: ArmOptions,
    goal: GoalOptions,
    outcome: OutcomeOptions,
    items: ItemOptions,
    blocks: BlockOptions,
    costs: CostOptions,
    proof: ProofOptions,
    exit_code: Annotated[
        bool, option("--exit-code", "", "Exit status 0 is a pass, 1 a fail, and others a failed trial.", _TRIALS)
    ] = False,
    timeout: Annotated[float | None, option("--timeout", "SECONDS", "Fail a trial that runs longer.", _TRIALS)] = None,
    retries: Annotated[
        int, option("--retries", "N", "Run a failed trial again up to N times, after a growing wait.", _TRIALS)
    ] = 0,
    retry_timeouts: Annotated[
        bool,
        option(
            "--retry-timeouts", "", "Retry after --timeout too. It can favour arms that are slow when bad.", _TRIALS
        ),
    ] = False,
    on_failure: Annotated[
        str, option("--on-failure", "WHAT", "stop, skip (can bias the answer) or a value to count instead.", _TRIALS)
    ] = "stop",
    jobs: Annotated[
        int | None,
        option("--jobs", "N", "Run this many trials at once: by default 1, or a cluster's threads.", _TRIALS),
    ] = None,
    cluster: Cluster = None,
    storage: Annotated[
        str | None, option("--study", "STUDY", "Keep the study in this file, or at a postgresql:// URL.", _STORAGE)
    ] = None,
    resume: Annotated[bool, option("--resume", "", "Carry on if the study is already there.", _STORAGE)] = False,
    max_arms: MaxArms = None,
    method: MethodName = "auto",
    budget: Budget = None,
    seed: Seed = None,
    check: Check = False,
    check_all: CheckAll = False,
    as_json: Json = False,
) -> int:
    """Run a command once for each trial, until there is a verdict.

    The command starts without a shell. {arm}, {trial}, {index}, {seed}, {item},
    {item_id} and {block} are filled in, and the last line that it prints is the
    outcome. Example:

    goodarm run --arms a,b --above 0.8 --binary -- python test.py {arm} {seed}
    """
    from goodarm.checks import whole
    from goodarm.runners.command import Command
    from goodarm.runners.failures import FailurePolicy
    from goodarm.runners.loop import check_settings, drive
    from goodarm.study.study import CommandArms, Study

    if storage is None:
        refuse_without("--study", {"--resume": resume})
    if exit_code:
        if replace(outcome, binary=False) != OutcomeOptions():
            raise InputError("--exit-code makes each trial a pass or a fail. Use it with --binary, or leave it out.")
        outcome = OutcomeOptions(binary=True)
    names = arms.required()
    aim, kind, policy = goal.required(), outcome.required(), _number_or_word(on_failure)
    check_settings(
        policy, outcome=kind, stopping=proof.stopping, budget=budget or costs.max_cost, option="--on-failure"
    )
    refuse_without("--blocks", {"{block}": blocks == BlockOptions() and any("{block}" in w for w in words or [])})
    _check_items(words or [], has_items=items.items is not None)
    if not retries or timeout is None:
        refuse_without("--retries and --timeout", {"--retry-timeouts": retry_timeouts})
    command = Command(
        words or [], kind, exit_code=exit_code, timeout=timeout, retries=retries, retry_timeouts=retry_timeouts
    )
    if jobs is not None:
        whole(jobs, "--jobs", least=1)
    if storage is not None and words and cluster is None:
        _check_program(words[0])
    with (
        connected(cluster) as client,
        Study(
            CommandArms(names, [words, exit_code]),
            goal=aim,
            outcome=kind,
            method=method,
            budget=budget,
            max_arms=max_arms,
            storage=storage,
            resume=resume,
            seed=seed,
            **items.keywords(),
            **blocks.keywords(),
            **costs.keywords(arms.costs()),
            **asdict(proof),
        ) as study,
        interruptible() as interruption,
    ):
        failures = FailurePolicy(study, policy, option="--on-failure")
        try:
            with command.pool(jobs, client) as pool:
                ending = drive(study, pool, failures)
        except (TrialError, InputError):
            if (so_far := study.result()).trials or so_far.failed:
                print_result(so_far, as_json=as_json)
            raise
        print_result(ending.result, as_json=as_json)
    for caution in ending.cautions:
        show_warning(caution)
    if ending.interrupted:
        return interruption.exit_status()
    if len(names) > 1 and not any("{arm}" in word for word in words or []):
        show_warning("The command has no {arm} in it, so every arm ran the same thing.")
    return checked_status(ending.result, check=check, check_all=check_all)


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
