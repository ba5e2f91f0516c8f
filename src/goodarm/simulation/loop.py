"""The one loop that runs every method under every stopping rule. `simulation.compiler` compiles it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import CROWDED, FOUND, NO_ARM, UNDECIDED
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem
from goodarm.core.step import affordable, count_asked, next_arm, review_arm
from goodarm.core.tally import Tally, add_result
from goodarm.simulation.record import RunResults, regret, score_checkpoints, score_run
from goodarm.simulation.world import World, draw, renew

# Why `advance` returned, besides CROWDED.
FINISHED, PAUSED, NO_SUCH_ARM = -10, -11, -12


class Parts(NamedTuple):
    """The functions that one loop is made of."""

    choose: Callable[..., int]
    observe: Callable[..., None]
    recommend: Callable[..., int]
    weigh: Callable[..., None]
    test: Callable[..., Any]
    review: Callable[..., None]
    decide: Callable[..., int]
    is_wrong: Callable[..., bool]
    stratum: Callable[..., int]


class Run(NamedTuple):
    """All that one run changes."""

    tally: Tally
    method: Any
    rule: Any
    checkpoint: Ints  # [the next one to pass]
    spending: Floats  # [the cost so far, the dearest arm's]


class Job(NamedTuple):
    """A chunk of runs, which can be paused after any trial."""

    world: World
    problem: Problem
    run: Run
    memory: NDArray[np.uint64]  # holds all of the run's arrays
    fresh: NDArray[np.uint64]  # what it holds before the first trial
    checkpoints: Ints
    record: RunResults
    cursor: Ints  # [the current run, whether it has begun]


def _has_money(limit: float, spending: Floats) -> bool:
    return affordable(limit, spending[0] + spending[1])


# Numba passes a tuple as all its fields, and takes longer to compile with each. So this takes no more than it needs.
def _play(
    parts: Any,
    world: World,
    problem: Problem,
    run: Run,
    until: int,
    rng: np.random.Generator,
    outcomes: np.random.Generator,
) -> int:
    """Run trials until there are `until` in all. Return the status, or what stood in the way."""
    choose, observe, weigh, test, review, decide, stratum = parts
    tally, method, rule, _, spending = run
    status: int = UNDECIDED
    while status == UNDECIDED and tally.total[0] < until and _has_money(problem.max_cost, spending):
        arm = next_arm(choose, method, problem, tally, rng, True)  # no trial is ever pending
        if not 0 <= arm < problem.arms:  # this also spares each later index its test for a negative number
            return CROWDED if arm == CROWDED else NO_SUCH_ARM
        value, shared = draw(world, problem, arm, outcomes), stratum(tally.counts[arm], tally.total[0])
        count_asked(problem, tally, arm, 1)
        spending[0] += problem.costs[arm]
        add_result(problem, tally, arm, value)
        weigh(rule, arm, value, shared)
        review_arm(observe, method, review, test, rule, problem, tally, arm, True)
        status = decide(test, rule, problem, tally)
    return status


def loop_over(parts: Parts) -> Callable[..., int]:
    """Return the loop that runs these parts."""
    choose, observe, recommend, weigh, test, review, decide, is_wrong, stratum = parts

    def advance(job: Job, allowance: int, rng: np.random.Generator, outcomes: np.random.Generator) -> int:
        """Carry a chunk on for about `allowance` trials. Where it pauses makes no difference to its results."""
        problem, run, cursor = job.problem, job.run, job.cursor
        while cursor[0] < len(job.record.trials):
            if allowance <= 0:
                return PAUSED
            status = UNDECIDED
            if not cursor[1]:
                for word in range(len(job.memory)):
                    job.memory[word] = job.fresh[word]
                renew(job.world, problem, rng, outcomes)
                cursor[1] = 1
                if problem.arms == 1:
                    status = decide(test, run.rule, problem, run.tally)
            before = run.tally.total[0]
            stop = job.checkpoints[run.checkpoint[0]] if run.checkpoint[0] < len(job.checkpoints) else problem.budget
            if status == UNDECIDED:
                steps = choose, observe, weigh, test, review, decide, stratum
                status = _play(steps, job.world, problem, run, min(stop, before + allowance), rng, outcomes)
            if status < 0:
                return status
            trials, means = run.tally.total[0], job.world.scaled_means
            allowance -= trials - before + 1
            ended = status != UNDECIDED or trials == problem.budget or not _has_money(problem.max_cost, run.spending)
            if ended or trials == stop:
                arm = run.tally.selected[0] if status == FOUND else NO_ARM
                if status == UNDECIDED:
                    arm = recommend(run.method, problem, run.tally)
                if not NO_ARM <= arm < problem.arms:
                    return NO_SUCH_ARM
                wrong, loss = is_wrong(means, problem, run.tally, status, arm), regret(means, arm, problem.unit)
                until = problem.budget if ended else trials  # a run's last answer stands for all later checkpoints
                score_checkpoints(job.record, job.checkpoints, run.checkpoint, until, wrong, loss)
                if ended:
                    score_run(job.record, cursor[0], trials, run.spending[0], status, wrong, loss)
            if ended:
                cursor[0] += 1
                cursor[1] = 0
        return FINISHED

    return advance
