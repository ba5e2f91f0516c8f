"""The one loop that runs every method under every stopping rule and design, as it is or compiled."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import CROWDED, FOUND, NO_ARM, UNDECIDED, WAIT
from goodarm.core.arrays import Floats, Ints
from goodarm.core.problem import Problem, to_core
from goodarm.core.scans import entry, fill
from goodarm.core.step import affordable, count_asked, next_arm, observe_tried, review_arm
from goodarm.core.tally import Tally, add_result
from goodarm.methods.base import Method
from goodarm.simulation import batches
from goodarm.simulation.batches import distinct, sort_trials, take_batch
from goodarm.simulation.record import RunResults, regret, score_checkpoints, score_run
from goodarm.simulation.task import Task
from goodarm.simulation.world import World, renew

# Why `advance` returned, besides CROWDED, which is for the method's state as FULL is for the evidence's.
FINISHED, PAUSED, NO_SUCH_ARM, FULL = -10, -11, -12, -13


class Parts(NamedTuple):
    """The functions that one loop is made of, and its kind. The compiler leaves out what a kind has no use for."""

    choose: Callable[..., int]
    observe: Callable[..., None]
    recommend: Callable[..., int]
    weigh: Callable[..., None]
    test: Callable[..., Any]
    review: Callable[..., None]
    decide: Callable[..., int]
    is_wrong: Callable[..., bool]
    stratum: Callable[..., int]
    draw: Callable[..., Any]
    renew: Any  # these may be None
    layout: Any
    seeing: Any
    proves: Any
    note: Any
    look: Any
    is_crowded: Any
    proof_of: Any
    stake: Any
    due: Callable[..., int]
    moves_all: bool
    in_lots: bool
    in_rounds: bool  # whether the method fills batches that are no blocks
    waits: bool

    @classmethod
    def of(cls, task: Task, method: Method) -> "Parts":
        question, stopping = task.question, task.question.parts
        updates, sees = question.evidence.updates, method.seeing is not Method.seeing
        return cls(
            method.choose,
            method.observe,
            method.recommend,
            stopping.rule.observe,
            stopping.rule.test,
            stopping.review,
            stopping.decide,
            question.goal.steps.is_wrong,
            question.design.stratum,
            task.strata.draw,
            task.strata.renew,
            question.design.layout,
            method.seeing if sees else None,
            stopping.beats if sees else None,
            updates and updates.note,
            updates and updates.look,
            updates and updates.is_crowded,
            batches.proof_of if task.batch > 1 and not updates else updates and updates.proof_of,
            stopping.rule.stake,
            stopping.rule.due or batches.never_due,
            question.evidence.moves_all,
            task.lot > 1,
            task.batch > 1,
            task.batch == 1 or question.method.waits,  # with no trial pending, no arm has to be waited for
        )


class Run(NamedTuple):
    """All that one run changes."""

    tally: Tally
    method: Any
    evidence: Any
    marks: Ints  # [the next checkpoint to pass, how many trials of the batch were chosen before a pause, the batches]
    batch: Ints  # its trials' arms, then their strata, then room for a number for each arm
    spending: Floats  # [the cost so far, the dearest arm's]


class Job(NamedTuple):
    """A chunk of runs, which can be paused after any batch."""

    world: World
    problem: Problem
    run: Run
    memory: NDArray[np.uint64]  # holds all of the run's arrays
    fresh: NDArray[np.uint64]  # what it holds before the first trial
    size: int  # the trials of a batch, or of a lot
    means: Floats  # the true ones, scaled
    checkpoints: Ints
    record: RunResults
    cursor: Ints  # [the current run, whether it has begun, the work done: a unit for each run and for each trial]


def _has_money(limit: float, spending: Floats, trials: int) -> bool:
    return affordable(limit, spending[0] + trials * spending[1])


def _step_over(parts: Parts) -> Callable[..., int]:
    """Return the step that asks for a batch, takes its results and judges, again and again."""
    choose, observe, _, weigh, test, review, decide, _, stratum, draw, _, layout, seeing, proves = parts[:14]
    note, look, is_crowded, proof_of, stake, due, moves_all, in_lots, in_rounds, waits = parts[14:]
    stakes, in_batches, takes_batches = bool(stake), bool(layout or in_rounds), in_rounds and not note
    in_blocks, sees, has_updates, grows, has_proof = map(bool, (layout, seeing, note, is_crowded, proof_of))

    # Numba passes a tuple as all its fields, and takes longer to compile with each. So this takes only what it needs.
    def play(
        world: World,
        problem: Problem,
        run: Run,
        size: int,
        until: int,
        rng: np.random.Generator,
        outcomes: np.random.Generator,
    ) -> int:
        """Begin batches while there are fewer than `until` trials. Return the status, or what stood in the way."""
        tally, own, evidence, marks, batch, spending = run
        state, proof = proof_of(evidence) if has_proof else (evidence, tally)
        method = seeing(own, tally.counts, proves, state) if sees else own
        status, laid, room = UNDECIDED, marks[1] if in_batches else 0, size if in_batches else 1
        while status == UNDECIDED and (
            laid or (tally.total[0] < until and _has_money(problem.max_cost, spending, 1 + in_blocks))
        ):
            if grows and is_crowded(evidence, room):
                return FULL
            begun = tally.total[0] - laid
            most = min(size, problem.budget - begun) if in_batches or in_lots else 1
            if in_blocks:
                arm = layout((choose, observe), method, problem, tally, rng, (batch[:laid], most, batch[2 * room :]))
            else:
                arm = next_arm(choose, method, problem, tally, rng, waits)
            if 0 <= arm < problem.arms:  # this also spares each later index its test for a negative number
                batch[laid], batch[room + laid], laid = arm, stratum(tally.counts[arm], begun), laid + 1
                if stakes and tally.counts[arm] == tally.results[arm]:
                    stake(state, problem, proof, arm)
                count_asked(problem, tally, arm, most if in_lots else 1)
                spending[0] += problem.costs[arm] * (most if in_lots else 1)
                if in_batches and laid < most and _has_money(problem.max_cost, spending, 1):
                    observe(method, problem, tally, arm)
                    continue
            elif not (in_rounds and arm == WAIT and laid):  # a method that must wait ends its batch early
                marks[1] = laid
                return arm if arm == CROWDED or (arm == WAIT and problem.most_trials) else NO_SUCH_ARM
            if in_batches:
                marks[1], marks[2] = 0, marks[2] + 1
            if takes_batches:
                for place in range(laid):
                    value = draw(world, problem, batch[place], batch[room + place], outcomes)
                    evidence.told[place] = to_core(world.scale, value)
                steps = observe, weigh, review, test, decide, due
                status, laid = take_batch(steps, method, evidence, problem, tally, batch[:laid]), 0
                continue
            if in_rounds:
                sort_trials(batch[:laid], batch[room : room + laid])
            for place in range(draw(world, problem, arm, most, outcomes) if in_lots else laid):
                if in_lots:
                    value, times = to_core(world.scale, world.strata[0][place]), world.strata[1][place]
                else:
                    arm, times = batch[place] if in_batches else arm, 1
                    value = to_core(world.scale, draw(world, problem, arm, batch[room + place], outcomes))
                if has_updates:
                    note(evidence, problem, tally, arm, value, batch[room + place])
                else:
                    add_result(problem, tally, arm, value, times)
                    weigh(state, arm, value, times)
            moved = distinct(batch[:laid]) if in_rounds else laid
            moved = look(weigh, evidence, problem, tally, batch[:moved]) if has_updates else moved
            if moves_all:
                observe_tried(observe, method, problem, tally)
            for place in range(moved):
                arm = batch[place] if in_batches else arm
                review_arm(observe, method, tally, review, test, state, problem, proof, arm, True)
            status, laid = decide(test, state, problem, proof), 0
        return status

    return play


def loop_over(parts: Parts) -> Callable[..., int]:
    """Return the loop that runs these parts."""
    play, recommend, test, decide = _step_over(parts), parts.recommend, parts.test, parts.decide
    is_wrong, renew_strata, proof_of = parts.is_wrong, parts.renew, parts.proof_of
    has_proof, has_strata, fewest = bool(proof_of), bool(renew_strata), 2 if parts.layout else 1

    def advance(job: Job, pause: int, rng: np.random.Generator, outcomes: np.random.Generator) -> int:
        """Carry a chunk on until about that much work is done. Where it pauses makes no difference to its results."""
        problem, run, cursor, means, stops = job.problem, job.run, job.cursor, job.means, job.checkpoints
        state, proof = proof_of(run.evidence) if has_proof else (run.evidence, run.tally)
        while cursor[0] < len(job.record.trials):
            if cursor[2] >= pause and not run.marks[1]:
                return PAUSED
            status = UNDECIDED
            if not cursor[1]:
                fill(job.memory, entry, (job.fresh,))
                renew(job.world, problem, rng, outcomes)
                if has_strata:
                    renew_strata(job.world, problem, outcomes)
                for arm in range(problem.arms):
                    means[arm] = to_core(job.world.scale, float(job.world.means[arm]))
                cursor[1], cursor[2] = 1, cursor[2] + 1
                status = decide(test, state, problem, proof)  # a study, too, looks before its first trial
            # A checkpoint within a batch gets the answer from before that batch.
            before, last = run.tally.total[0], problem.budget - fewest + 1
            stop = stops[run.marks[0]] if run.marks[0] < len(stops) else problem.budget
            stop = min(stop - job.size + 1, last) if stop < problem.budget else last
            if status == UNDECIDED:
                status = play(job.world, problem, run, job.size, min(stop, before + pause - cursor[2]), rng, outcomes)
            trials = run.tally.total[0]
            cursor[2] += trials - before
            if status < 0 and status != WAIT:
                return status
            ended = status != UNDECIDED or trials >= last or not _has_money(problem.max_cost, run.spending, fewest)
            if ended or trials >= stop:
                status = max(status, UNDECIDED)
                arm = proof.selected[0] if status == FOUND else NO_ARM
                if status == UNDECIDED:
                    arm = recommend(run.method, problem, run.tally)
                if not NO_ARM <= arm < problem.arms:
                    return NO_SUCH_ARM
                wrong, loss = is_wrong(means, problem, proof, status, arm), regret(means, arm, problem.unit)
                # A run's last answer stands for all later checkpoints.
                until = problem.budget if ended else min(trials + job.size, problem.budget) - 1
                score_checkpoints(job.record, stops, run.marks, until, wrong, loss)
                if ended:
                    score_run(job.record, cursor[0], (trials, run.marks[2], run.spending[0]), status, wrong, loss)
                    cursor[0], cursor[1] = cursor[0] + 1, 0
        return FINISHED

    return advance
