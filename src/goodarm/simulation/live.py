"""Plays runs through a live study's own state: for its checks, or for evidence that does not compile."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from goodarm.core.answers import FOUND, NO_ARM, UNDECIDED
from goodarm.core.arrays import Floats
from goodarm.core.groups import NO_STRATUM
from goodarm.core.problem import to_core
from goodarm.core.seeds import generators
from goodarm.simulation import guarded
from goodarm.simulation.record import new_run_results, regret, score_checkpoints, score_run
from goodarm.simulation.task import Task
from goodarm.simulation.world import quantiles_of, renew
from goodarm.study.log.applying import apply
from goodarm.study.log.asking import ask
from goodarm.study.log.events import Ask, Told
from goodarm.study.log.settings import Settings
from goodarm.study.log.state import StudyState


class LivePlayer:
    """Asks for one batch at a time, and tells it whole. Nothing is compiled, or logged."""

    def __init__(self, task: Task) -> None:
        self._task, (self._world, self._problem) = task, task.staged()
        self._rows = [task.rows.only(task.rows.arms == arm) for arm in range(len(task.names))] if task.rows else []
        self.record = new_run_results(0, 0)

    def play(self, chunk: int, runs: int) -> Iterator[int]:
        task, world, problem = self._task, self._world, self._problem
        self.record = new_run_results(runs, len(task.checkpoints))
        seeds, outcomes = generators(task.seed, chunk)

        def drawn(arm: int, stratum: int) -> tuple[float, dict[str, float]]:
            if not self._rows:
                return task.strata.draw(world, problem, slots[arm], stratum, outcomes), {}
            own = self._rows[arm]
            row = int(outcomes.random() * len(own.values)) if own.strata[0] == NO_STRATUM else stratum
            return own.values.item(row), {name: column.item(row) for name, column in own.columns.items()}

        for run in range(runs):
            renew(world, problem, seeds, outcomes)
            if task.strata.renew:
                task.strata.renew(world, problem, outcomes)
            slots, configs = np.argsort(problem.positions), [None] * len(task.names)
            means = np.array(list(map(task.question.outcome.truth, self._rows))) if self._rows else world.means[slots]
            if (quantile := task.question.outcome.quantile) is not None and not self._rows:
                # One that is exactly on a threshold is not beyond it, and ties can prove that.
                means = np.nextafter(quantiles_of(world, problem, quantile)[slots], -task.question.goal.sign * np.inf)
            if guards := task.question.guards:
                rest = (
                    [guard.outcome.truth(own._replace(values=own.columns[guard.name])) for own in self._rows]
                    for guard in guards
                )
                means = np.array([means, *rest])
            state = StudyState(Settings(task.question, task.names, configs, int(seeds.integers(2**63)), False, ""))
            yield from self._run(run, state, drawn, means)
        yield runs

    def _run(self, run: int, state: StudyState, drawn: Callable[[int, int], Any], means: Floats) -> Iterator[int]:
        """A checkpoint within a batch gets the answer from before that batch."""
        stops, place = self._task.checkpoints, np.zeros(1, np.int64)
        size = self._task.size
        while not state.is_over and state.room > 0:
            most = int(min(size, state.room))
            if place[0] < len(stops) and stops[place[0]] < state.spent + most:
                score_checkpoints(self.record, stops, place, state.spent + most - 1, *_judged(state, means))
            if (asked := ask(state, Ask(most))) is None:
                break
            rows = range(state.spent - len(asked.arms), state.spent)
            results = [drawn(state.ledger.arms[row], state.ledger.strata[row]) for row in rows]
            told = Told([row + 1 for row in rows], [value for value, _ in results])
            told.columns = {name: [columns[name] for _, columns in results] for name in state.ledger.columns}
            apply(state, told)
            yield run
        judged = _judged(state, means)
        score_checkpoints(self.record, stops, place, stops.max(initial=0), *judged)
        took = state.spent, state.ledger.batches, state.spending.cost
        score_run(self.record, run, took, state.answer.status, *judged)


def _judged(state: StudyState, truth: Floats) -> tuple[bool, float]:
    """Return whether the verdict, or else the best guess, is wrong, and its regret."""
    engine, status = state.engine, state.answer.status
    slot = engine.slots[state.answer.arms[0]] if status == FOUND else NO_ARM
    if status == UNDECIDED:
        slot = engine.recommend()
    if state.question.guards:
        return guarded.judged(engine, truth, status, slot)
    means = to_core(engine.evidence.scale, truth[engine.problem.positions])
    wrong = engine.question.goal.steps.is_wrong(means, engine.problem, engine.evidence.proof, status, slot)
    return bool(wrong), regret(means, slot, engine.problem.unit)
