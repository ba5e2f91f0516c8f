"""`goodarm run`."""

from dataclasses import asdict, replace
from typing import Annotated

import typer

from goodarm.cli.options import (
    ArmOptions,
    Budget,
    Check,
    GoalOptions,
    Json,
    MethodName,
    OutcomeOptions,
    ProofOptions,
    Seed,
    option,
)
from goodarm.cli.output import Status, checked_status, print_result, show_warning
from goodarm.cli.signals import interruptible
from goodarm.errors import InputError, TrialError

_TRIALS = "Running trials"


def run(
    *,
    words: Annotated[
        list[str] | None, typer.Argument(metavar="-- COMMAND", help="The command that runs one trial.")
    ] = None,
    arms: ArmOptions,
    goal: GoalOptions,
    outcome: OutcomeOptions,
    proof: ProofOptions,
    exit_code: Annotated[
        bool, option("--exit-code", "", "Exit status 0 is a pass, 1 a fail, and others a failed trial.", _TRIALS)
    ] = False,
    timeout: Annotated[float | None, option("--timeout", "SECONDS", "Fail a trial that runs longer.", _TRIALS)] = None,
    on_failure: Annotated[
        str, option("--on-failure", "WHAT", "stop, skip (can bias the answer) or a value to count instead.", _TRIALS)
    ] = "stop",
    jobs: Annotated[int, option("--jobs", "N", "Run this many trials at once.", _TRIALS)] = 1,
    method: MethodName = "auto",
    budget: Budget = None,
    seed: Seed = None,
    check: Check = False,
    as_json: Json = False,
) -> int:
    """Run a command once for each trial, until there is a verdict.

    The command starts without a shell. {arm}, {trial}, {index} and {seed} are
    filled in, and the last line that it prints is the outcome. Example:

    goodarm run --arms a,b --above 0.8 --binary -- python test.py {arm} {seed}
    """
    from goodarm.runners.command import Command
    from goodarm.runners.failures import FailurePolicy
    from goodarm.runners.loop import check_settings, drive
    from goodarm.study import Study

    if exit_code:
        if replace(outcome, binary=False) != OutcomeOptions():
            raise InputError("--exit-code makes each trial a pass or a fail. Use it with --binary, or leave it out.")
        outcome = OutcomeOptions(binary=True)
    names = arms.required()
    aim, kind, policy = goal.required(), outcome.required(), _number_or_word(on_failure)
    check_settings(policy, outcome=kind, stopping=proof.stopping, budget=budget, option="--on-failure")
    command = Command(words or [], exit_code=exit_code, timeout=timeout)
    study = Study(
        names,
        goal=aim,
        outcome=kind,
        method=method,
        budget=budget,
        seed=seed,
        **asdict(proof),
    )
    failures = FailurePolicy(study, policy, option="--on-failure")

    with interruptible() as interruption:
        try:
            with command.workers(jobs) as workers:
                ending = drive(study, workers, failures)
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
    return checked_status(ending.result) if check else Status.OK


def _number_or_word(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text
