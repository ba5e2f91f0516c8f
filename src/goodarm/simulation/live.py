"""Plays runs through a live study's own state, for designs that the compiled loop does not know."""

from collections.abc import Iterator

import numpy as np

from goodarm.core.answers import FOUND, NO_ARM, UNDECIDED, Answer
from goodarm.core.problem import to_core
from goodarm.core.seeds import generators
from goodarm.simulation.record import new_run_results, regret, score_checkpoints, score_run
from goodarm.simulation.strata import StratifiedWorld, WorldMaker
from goodarm.simulation.task import Task
from goodarm.study.engine import Engine
from goodarm.study.log.applying import apply
from goodarm.study.log.asking import ask
from goodarm.study.log.events import Ask, Told
from goodarm.study.log.settings import Settings
from goodarm.study.log.state import StudyState


class LivePlayer:
    """Asks for one batch of the design's size at a time, and tells it whole. Nothing is compiled, or logged."""

    def __init__(self, task: Task, world: WorldMaker) -> None:
        self._task, self._world = task, world
        self.record = new_run_results(0, 0)

    def play(self, chunk: int, runs: int) -> Iterator[int]:
        task = self._task
        self.record = new_run_results(runs, len(task.checkpoints))
        seeds, outcomes = generators(task.seed, chunk)
        for run in range(runs):
            settings = Settings(
                task.question, task.names, [None] * len(task.names), int(seeds.integers(2**63)), False, ""
            )
            yield from self._run(run, settings, self._world(task.source, task.question, task.names, outcomes))
        yield runs

    def _run(self, run: int, settings: Settings, world: StratifiedWorld) -> Iterator[int]:
        """A checkpoint within a batch gets the answer from before that batch."""
        state, stops, place = StudyState(settings), self._task.checkpoints, np.zeros(1, np.int64)
        size = state.question.design.batch_size(len(state.names))
        while not state.is_over and state.room > 0:
            most = int(min(size, state.room))
            if place[0] < len(stops) and stops[place[0]] < state.spent + most:
                judged = _judged(state.engine, state.answer, world)
                score_checkpoints(self.record, stops, place, state.spent + most - 1, *judged)
            if (asked := ask(state, Ask(most))) is None:
                break
            rows = range(state.spent - len(asked.arms), state.spent)
            results = [world.result(state.ledger.arms[row], state.ledger.strata[row]) for row in rows]
            told = Told([row + 1 for row in rows], [value for value, _ in results])
            told.columns = {name: [columns[name] for _, columns in results] for name in state.ledger.columns}
            apply(state, told)
            yield run
        judged = _judged(state.engine, state.answer, world)
        score_checkpoints(self.record, stops, place, stops.max(initial=0), *judged)
        score_run(self.record, run, state.spent, state.spending.cost, state.answer.status, *judged)


def _judged(engine: Engine, answer: Answer, world: StratifiedWorld) -> tuple[bool, float]:
    """Return whether the verdict, or else the best guess, is wrong, and its regret."""
    status = answer.status
    slot = engine.slots[answer.arms[0]] if status == FOUND else NO_ARM
    if status == UNDECIDED:
        slot = engine.recommend()
    means = to_core(engine.evidence.scale, world.means[engine.problem.positions])
    wrong = engine.question.goal.steps.is_wrong(means, engine.problem, engine.evidence.proof, status, slot)
    return bool(wrong), regret(means, slot, engine.problem.unit)
