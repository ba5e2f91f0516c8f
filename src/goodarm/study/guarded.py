"""The engine of a study with guards. Each metric has evidence of its own, and one method steers by them all."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from goodarm.core.answers import BAD, FOUND, GOOD, NO_ARM, NONE, UNDECIDED, UNLABELLED, WAIT, Answer
from goodarm.core.arrays import Flags, Ints
from goodarm.core.problem import CONTROL, Problem
from goodarm.core.records import Records
from goodarm.core.states import arrays_of, viewed
from goodarm.core.step import count_asked
from goodarm.core.tally import UNHEARD, Tally
from goodarm.evidence.base import Evidence
from goodarm.goals.labels import Labelling
from goodarm.methods import weakest
from goodarm.methods.top_tc import TopTc
from goodarm.question import Question
from goodarm.study.engine import Engine
from goodarm.study.guard_levels import judges

_FAR = 1e3  # in spreads: where an arm that is out is put, for a method that would else take it for a rival


def new_engine(question: Question, names: Sequence[str], seed: int) -> Engine:
    """Return the engine that a question needs."""
    return (GuardedEngine if question.guards else Engine)(question, names, seed)


class GuardedEngine(Engine):
    """`evidence` is the goal's. The method sees a tally that is made from all the metrics'.

    Attributes:
        judges: For the goal and each guard, the evidence that passes arms, then any other that fails them.
        marks: Each arm's label on each of those metrics.
    """

    def _set_up_evidence(self, question: Question, names: Sequence[str]) -> None:
        order = self.problem.positions
        self.judges: list[list[Evidence]] = [
            [each.evidence(each.metric, each.parts, each.problem(names, order)) for each in metric]
            for metric in judges(question, names, order)
        ]
        self.evidence, self._has_control = self.judges[0][0], question.control_name is not None
        self._compares = np.array([metric[0].problem.control >= 0 for metric in self.judges])
        self._is_ranked = np.zeros(1, bool)  # whether the leader lacks nothing but its guards

    @property
    def _all(self) -> list[Evidence]:
        return [evidence for metric in self.judges for evidence in metric]

    @property
    def labels(self) -> Ints:
        labels = self._joint.labels.copy()
        labels[: self._has_control] = UNLABELLED
        return labels

    def _method_problem(self) -> Problem:
        return weakest.without_control(self.problem)

    def _refresh(self) -> None:
        for evidence in self._all:
            evidence.refresh()
        own = self.evidence.steering
        apart = ("means", "labels", "labelled", "leader", "is_top", "beaten_by", "selected")
        self._joint: Tally = own._replace(**{name: getattr(own, name).copy() for name in apart})
        self._join()
        self._problem, self._steering = viewed(self._method_problem()), viewed(self._joint)
        state = self.method.seeing(self.method_state, self.schedule.fronts, _is_settled, self)
        self._for_method, self._choice = (viewed(state), self._problem, self._steering), None

    def _join(self) -> list[int]:
        """Bring the method's tally up to date. Return the arms whose standing it must be shown again."""
        joint, ranks = self._joint, self.problem.ranks
        self.marks = np.array([_marks(metric[0].proof, metric[-1].proof) for metric in self.judges])
        marks = self.marks[ranks:]
        self._passes, self._out = (marks == GOOD).all(axis=0), (marks == BAD).any(axis=0)
        self._passes[: self._has_control], self._out[: self._has_control] = False, True
        labels = np.where(self._out, BAD, GOOD * (self._passes & (not ranks)))
        changed = labels != joint.labels
        joint.labels[:], joint.labelled[:] = labels, np.bincount(labels, minlength=3)
        leads = [weakest.leads(metric[0].problem, metric[0].steering) for metric in self.judges]
        self._least, (lead, spread) = weakest.weakest(leads[ranks:], marks), leads[0]
        own, is_heard = self.evidence.steering, joint.results > 0
        if ranks:
            is_far = isinstance(self.question.method, TopTc) and joint.results.sum() >= self.problem.modelled
            means = np.where(self._out, own.means[is_heard].min(initial=-UNHEARD) - is_far * _FAR * spread, own.means)
            changed |= self._out & is_heard & (means != joint.means)
        else:
            means = self._method_problem().threshold + np.where(self._passes | np.isinf(self._least), lead, 0.0)
            means += np.where(np.isinf(self._least), 0.0, self._least) * spread
            means = means.clip(0.0, 1.0) if self.problem.bounded else means
        joint.means[:] = np.where(is_heard, means, UNHEARD)
        _lead(joint, leader := self._best(~self._out, joint))
        joint.beaten_by[:] = np.where(self._out, leader, own.beaten_by)
        return list(np.flatnonzero(changed).tolist())

    @staticmethod
    def _best(among: Flags, tally: Tally) -> int:
        return int(np.where(among, tally.means, -np.inf).argmax())

    def _show(self, slots: Sequence[int]) -> None:
        self._choice = None
        for slot in dict.fromkeys([*slots, *self._join()]):
            self._observe(slot)

    def metrics(self) -> list[Engine]:
        views = [Engine.__new__(Engine) for _ in self.judges]
        for view, question, (evidence, *_) in zip(views, self.question.metrics, self.judges, strict=True):
            vars(view).update(vars(self), question=question, evidence=evidence, problem=evidence.problem)
        return views

    def _copy_evidence(self) -> None:
        self.judges = [[evidence.copy() for evidence in metric] for metric in self.judges]
        self.evidence, self._is_ranked = self.judges[0][0], self._is_ranked.copy()

    def saved(self) -> list[NDArray[Any]]:
        arrays = [self._is_ranked]
        for evidence in self._all[1:]:
            growing = evidence.saved()
            arrays += [*arrays_of(evidence.arrays), np.array(len(growing)), *growing]
        return [*arrays, *super().saved()]

    def load(self, saved: Iterator[NDArray[Any]]) -> None:
        self._is_ranked[...] = next(saved)
        for evidence in self._all[1:]:
            for array in arrays_of(evidence.arrays):
                array[...] = next(saved)
            evidence.load([next(saved) for _ in range(next(saved).item())])
        super().load(saved)

    def recommend(self) -> int:
        joint = self._joint
        hopeful = ~self._out & (joint.results > 0) & (self._least > 0)
        hopeful = self._passes if self._passes.any() and not self.problem.ranks else hopeful
        if not hopeful.any():
            return NO_ARM
        if self.problem.ranks:
            return self._best(hopeful, joint)
        hopeful = hopeful & (self.problem.tiers == self.problem.tiers[hopeful].min())
        strength = (joint.means - self._problem.threshold) * np.sqrt(joint.results)
        return int(np.where(hopeful, strength, -np.inf).argmax())

    def _pick(self, batch: Sequence[int], size: int) -> int:
        joint, ranks, blocked = self._joint, self.problem.ranks, self.problem.blocked
        waits_for_control = (self.marks[self._compares] == UNLABELLED).any(axis=0) & ~self._out
        if blocked and not batch and waits_for_control.any():
            return CONTROL
        slot, leader = super()._pick(batch, size), int(joint.leader[0])
        is_spent = slot == WAIT or (self._out[slot] and joint.counts[slot] > 0)
        if ranks and joint.results[leader] and not self._passes[leader] and not self._out[leader]:
            is_due = is_spent or self._is_ranked[0] or (self._least[leader] < 0 and joint.total[0] % 2 == 1)
            is_alone = blocked and len(batch) >= size - 1 and set(batch) == {self.arm_of(leader)}
            if is_due and joint.eligible[leader] and not is_alone:
                slot, is_spent = leader, False
        if is_spent and slot != WAIT and not blocked and (is_open := joint.eligible & ~self._out).any():
            slot = int(np.where(is_open, joint.counts, np.inf).argmin())
        if not (waits_for_control.any() and joint.eligible[CONTROL]):
            return slot
        if slot == WAIT:  # the arms have run out of items, and the control has not
            return CONTROL
        return CONTROL if waits_for_control[slot] and self._is_control_behind(slot, waits_for_control) else slot

    def _is_control_behind(self, slot: int, waiting: Flags) -> bool:
        """On items it must keep up with the arm. Else its trials squared match the sum of the others' (Dunnett)."""
        joint = self._joint
        if self.problem.most_trials:
            return bool(self.schedule.fronts[CONTROL] <= self.schedule.fronts[slot])
        trials = (joint.counts - (joint.results + joint.failures) * self.problem.blocked).astype(float)
        return bool(trials[CONTROL] ** 2 < trials[waiting] @ trials[waiting])

    def _count(self, slot: int) -> None:
        super()._count(slot)
        for evidence in self._all[1:]:
            count_asked(evidence.views.problem, evidence.views.steering, slot, 1)

    def withdraw(self, arm: int, stratum: int, *, failed: bool) -> None:
        if (slot := self.slots[arm]) == NO_ARM:
            return
        place = self.schedule.places(slot, stratum)
        freeing = [evidence for evidence in self._all if not (failed and evidence.lose(slot, place))]
        freed = self.schedule.free(slot, stratum) if freeing else 0
        for evidence in freeing:
            count_asked(evidence.views.problem, evidence.views.steering, slot, -freed)
        self._steering.tried[0] = min(self._steering.tried[0], slot)
        self._show([slot])

    def _each(self, results: Records) -> Iterator[tuple[Evidence, Records]]:
        """Yield all evidence, each with the results of its own metric."""
        names = [guard.name for guard in self.question.guards]
        own = results._replace(columns={name: cells for name, cells in results.columns.items() if name not in names})
        others = (results._replace(values=results.columns.get(name, results.values[:0]), columns={}) for name in names)
        for metric, records in zip(self.judges, (own, *others), strict=True):
            for evidence in metric:
                yield evidence, records

    def steer(self, results: Records, *, asked: bool) -> None:
        results = self._in_slots(results)
        if not asked:
            self.schedule.record(results)
        steered = [evidence.steer(own, asked=asked) for evidence, own in self._each(self._placed(results))]
        self._show([slot for slots in steered for slot in slots])

    def look(self, results: Records) -> Answer:
        return self._review(
            [evidence.weigh(own) for evidence, own in self._each(self._placed(self._in_slots(results)))]
        )

    def take(self, arm: int, value: float, stratum: int, columns: Mapping[str, float]) -> Answer:
        if (slot := self.slots[arm]) == NO_ARM:
            return self._review([() for _ in self._all])
        place, rest = self.schedule.places(slot, stratum), dict(columns)
        values = [value, *(rest.pop(guard.name) for guard in self.question.guards)]
        return self._review(
            [
                evidence.take(slot, own, place, rest if metric is self.judges[0] else {})
                for metric, own in zip(self.judges, values, strict=True)
                for evidence in metric
            ]
        )

    def look_again(self) -> Answer:
        return self._review([self._forget(evidence) for evidence in self._all])

    def _review(self, news: Sequence[Sequence[int]]) -> Answer:
        """Test the claims on the arms that each evidence has new results of, and decide."""
        ranks = self.problem.ranks
        for evidence, slots in list(zip(self._all, news, strict=True))[ranks:]:
            _test(evidence, slots)
        for metric in self.judges[ranks:]:
            _unlabel(metric[0].proof, metric[-1].proof, BAD)
            _unlabel(metric[-1].proof, metric[0].proof, GOOD)
        changed = self._join()
        answer = self._by_rank(news[0]) if ranks else self._by_labels()
        moved = np.flatnonzero(self._joint.counts).tolist() if self.problem.blocked else news[0]
        self._choice = None
        for slot in dict.fromkeys([*moved, *changed]):
            self._observe(slot)
        if answer.status == UNDECIDED or self.question.stopping == "none":
            return Answer()
        self._has_answer[0] = True
        return Answer(answer.status, tuple(map(self.arm_of, answer.arms)))

    def _by_labels(self) -> Answer:
        problem = self._method_problem()._replace(label_all=self.problem.label_all)
        status = Labelling.decide(self.evidence.test, None, problem, self._joint)
        return Answer(status, (int(self._joint.selected[0]),) if status == FOUND else ())

    def _by_rank(self, slots: Sequence[int]) -> Answer:
        """The best arm that has passed its guards is the answer, once it has beaten every arm that is not out."""
        evidence, out, joint = self.evidence, self._out, self._joint
        if out.all():
            return Answer(NONE)
        problem, _, proof, state = evidence.views
        leader = self._best(~out, evidence.proof)
        if not proof.results[leader]:
            return Answer()

        def beats(state: Any, problem: Problem, tally: Tally, first: int, arm: int, *margin: float) -> bool:
            return bool(out[arm] or evidence.test(state, problem, tally, first, arm, *margin))

        _lead(evidence.proof, leader)
        evidence.proof.beaten_by[out] = leader
        _test(evidence, slots)
        self._is_ranked[0] = evidence.parts.decide(beats, state, problem, proof) == FOUND
        joint.beaten_by[:] = np.where(out, joint.leader[0], evidence.proof.beaten_by)
        if self._passes[leader] or not self._passes.any():
            return Answer(FOUND, (leader,)) if self._is_ranked[0] and self._passes[leader] else Answer()
        best = self._best(self._passes, evidence.proof)
        rivals = [leader, *np.flatnonzero(~out).tolist()]
        claims = (
            proof.results[arm] and beats(state, problem, proof, best, arm, problem.tolerance)
            for arm in rivals
            if arm != best
        )
        return Answer(FOUND, (best,)) if all(claims) else Answer()


def _is_settled(engine: GuardedEngine, problem: Problem, tally: Tally, leader: int, arm: int, *claim: float) -> bool:
    """Tell a method whether the leader has nothing left to prove against an arm."""
    return bool(tally.labels[arm] == BAD or engine.evidence.proves(problem, tally, leader, arm, *claim))


def _test(evidence: Evidence, slots: Sequence[int]) -> None:
    problem, _, proof, state = evidence.views
    for slot in slots:
        evidence.parts.review(evidence.test, state, problem, proof, slot)


def _lead(tally: Tally, leader: int) -> None:
    tally.is_top[:] = False
    tally.leader[0], tally.is_top[leader] = leader, True


def _marks(passing: Tally, failing: Tally) -> Ints:
    return np.where(passing.labels == GOOD, GOOD, BAD * (failing.labels == BAD))


def _unlabel(tally: Tally, judge: Tally, label: int) -> None:
    """Take back a label that is another judge's to give, so that the arm is tested again."""
    if tally.labelled[label]:
        tally.labels[(tally.labels == label) & (judge.labels != label)] = UNLABELLED
        tally.labelled[:] = np.bincount(tally.labels, minlength=3)
