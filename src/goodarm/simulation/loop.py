"""The one loop that runs every method under every stopping rule. `simulation.compiler` compiles it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.problem import CROWDED, NO_ARM, UNDECIDED, Floats, Ints, Problem
from goodarm.core.tally import Tally, add_result, count_trials
from goodarm.simulation.world import World, any_label_is_wrong, best_mean, draw, is_wrong, regret, renew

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


class Run(NamedTuple):
    """All that one run changes."""

    tally: Tally
    method: Any
    rule: Any
    checkpoint: Ints  # [the next one to pass]


class Record(NamedTuple):
    """What a block of runs leaves behind: an entry for each run, then sums over runs for each checkpoint."""

    trials: Ints
    verdicts: Ints
    wrong: Ints  # the verdict, or else the last recommendation
    regrets: Floats
    wrong_at: Ints
    regret_at: Floats
    squared_regret_at: Floats


class Job(NamedTuple):
    """A block of runs, which can be paused after any trial."""

    world: World
    problem: Problem
    run: Run
    memory: NDArray[np.uint64]  # holds all of the run's arrays
    fresh: NDArray[np.uint64]  # what it holds before the first trial
    checkpoints: Ints
    record: Record
    cursor: Ints  # [the current run, whether it has begun]


def _play(parts: Any, job: Job, until: int, rng: np.random.Generator, outcomes: np.random.Generator) -> int:
    """Run trials until there are `until` in all. Return the verdict, or what stood in the way."""
    choose, observe, weigh, test, review, decide = parts
    problem, tally = job.problem, job.run.tally
    verdict: int = UNDECIDED
    while verdict == UNDECIDED and tally.total[0] < until:
        if tally.total[0] < problem.arms or problem.arms == 1:
            arm = min(tally.total[0], problem.arms - 1)
        else:
            arm = choose(job.run.method, problem, tally, rng)
        if not 0 <= arm < problem.arms:  # this also spares each later index its test for a negative number
            return CROWDED if arm == CROWDED else NO_SUCH_ARM
        value = draw(job.world, problem, arm, outcomes)
        count_trials(tally, arm, 1)
        add_result(problem, tally, arm, value)
        weigh(job.run.rule, arm, value)
        review(test, job.run.rule, problem, tally, arm)
        observe(job.run.method, problem, tally, arm)
        verdict = decide(test, job.run.rule, problem, tally)
    return verdict


def _judge(job: Job, verdict: int, answer: int, ended: bool) -> None:
    """Score an answer at the checkpoints that it stands for. A run's last answer stands for all that remain."""
    world, problem, record, place = job.world, job.problem, job.record, job.run.checkpoint
    trials, best = job.run.tally.total[0], best_mean(world)
    wrong, loss = is_wrong(world, problem, best, answer), regret(world, problem, best, answer)
    if problem.label_all and verdict != UNDECIDED:
        wrong = any_label_is_wrong(world, problem, job.run.tally)
    while place[0] < len(job.checkpoints) and (ended or job.checkpoints[place[0]] <= trials):
        record.wrong_at[place[0]] += wrong
        record.regret_at[place[0]] += loss
        record.squared_regret_at[place[0]] += loss * loss
        place[0] += 1
    if ended:
        run = job.cursor[0]
        record.trials[run], record.wrong[run], record.regrets[run] = trials, wrong, loss
        record.verdicts[run] = problem.positions[verdict] if verdict >= 0 else verdict


def loop_over(parts: Parts) -> Callable[..., int]:
    """Return the loop that runs these parts."""
    choose, observe, recommend, weigh, test, review, decide = parts

    def advance(job: Job, allowance: int, rng: np.random.Generator, outcomes: np.random.Generator) -> int:
        """Carry a block on for about `allowance` trials. Where it pauses makes no difference to its results."""
        problem, run, cursor = job.problem, job.run, job.cursor
        while cursor[0] < len(job.record.trials):
            if allowance <= 0:
                return PAUSED
            verdict = UNDECIDED
            if not cursor[1]:
                for word in range(len(job.memory)):
                    job.memory[word] = job.fresh[word]
                renew(job.world, problem, rng, outcomes)
                cursor[1] = 1
                if problem.arms == 1:
                    verdict = decide(test, run.rule, problem, run.tally)
            before = run.tally.total[0]
            stop = job.checkpoints[run.checkpoint[0]] if run.checkpoint[0] < len(job.checkpoints) else problem.budget
            if verdict == UNDECIDED:
                verdict = _play(
                    (choose, observe, weigh, test, review, decide), job, min(stop, before + allowance), rng, outcomes
                )
            if verdict < UNDECIDED:
                return verdict
            allowance -= run.tally.total[0] - before + 1
            ended = verdict != UNDECIDED or run.tally.total[0] == problem.budget
            if ended or run.tally.total[0] == stop:
                answer = recommend(run.method, problem, run.tally) if verdict == UNDECIDED else verdict
                if not NO_ARM <= answer < problem.arms:
                    return NO_SUCH_ARM
                _judge(job, verdict, answer, ended)
            if ended:
                cursor[0] += 1
                cursor[1] = 0
        return FINISHED

    return advance
