"""From a look's answer to the study's verdict, by way of the checks of its premises."""

from goodarm.core.answers import UNDECIDED, Answer
from goodarm.evidence.registry import AUTO
from goodarm.study.log.events import Declared
from goodarm.study.log.state import StudyState
from goodarm.study.premises.live import gravest_doubt, needs_replicates
from goodarm.study.premises.watch import overturns


def conclude(state: StudyState, answer: Answer, *, alone: bool = False, at_once: bool = False) -> None:
    """Take a look's answer for the verdict, if it passes the checks. `at_once`, none may be delayed."""
    if state.answer.status != UNDECIDED:
        return
    watch, results = state.watch, state.ledger.results
    if state.is_watched and (
        watch.is_due(results, has_answer=answer.status != UNDECIDED, alone=alone) or (at_once and watch.has_doubt)
    ):
        engine = state.engine
        if watch.has_doubt:
            answer = engine.look_again()
        has_answer, papers = answer.status != UNDECIDED, state.question.stopping not in AUTO
        may_delay = not at_once and not state.question.design.has_items and state.room > 0
        watch.take(gravest_doubt(state, answer), results, has_answer=has_answer, may_delay=may_delay, papers=papers)
        if has_answer and may_delay and not (papers or watch.withheld) and needs_replicates(state, answer):
            watch.replicate(answer.arms[0] if answer.arms else engine.arm_of(int(engine.evidence.proof.means.argmax())))
        watch.passed = len(state.ledger), results
    if answer.status != UNDECIDED and not watch.has_doubt:
        state.answer = answer


def declare(state: StudyState, event: Declared) -> None:
    """Take note of what the checks may take for granted, which may release a verdict."""
    state.split, state.skips_blanks = event.split or state.split, state.skips_blanks or bool(event.blanks)
    state.watch.passed = None
    if state.watch.has_doubt:
        conclude(state, state.answer, at_once=True)


def overrule(state: StudyState, logged: Answer) -> None:
    """Take a logged answer, which is a fact, whatever this release would conclude."""
    state.has_diverged |= logged != state.answer
    state.answer = logged
    if state.is_decided:
        state.watch.withheld = state.watch.delayed = state.watch.replicated = None


def overturned(state: StudyState) -> str | None:
    """Say why the results that came after the verdict contradict its premises, if they do."""
    watch = state.watch
    if not state.is_watched or watch.passed == (size := (len(state.ledger), state.ledger.results)):
        return None
    if state.overturning[0] != (known := (size, state.ledger.pending_count, state.split, state.skips_blanks)):
        doubt = gravest_doubt(state, state.answer)
        state.overturning = known, doubt.text if overturns(doubt) else None
    return state.overturning[1]
