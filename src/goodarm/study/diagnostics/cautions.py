"""What no check can settle, such as dropped trials, and why a study may bring no verdict."""

from collections.abc import Sequence

import numpy as np

from goodarm.core.answers import NO_ARM, UNLABELLED
from goodarm.core.problem import CONTROL
from goodarm.designs import Items
from goodarm.evidence.unknown_spread import all_equal
from goodarm.question import Question
from goodarm.study.engine import Engine
from goodarm.study.log.state import StudyState
from goodarm.views.items import NO_ITEM_LEFT
from goodarm.wording import action, counted, quote, setting, term

_ENOUGH, _STALLED = 5, 100


def stalled(state: StudyState) -> str | None:
    """Say why more trials will bring no verdict, if the arm just tried keeps giving one value."""
    prefixes = ["", *(f"On the guard {quote(guard.name)}: " for guard in state.question.guards)]
    causes = (_stalled(state, engine) for engine in state.engine.metrics())
    return next((prefix + cause for prefix, cause in zip(prefixes, causes, strict=True) if cause), None)


def _stalled(state: StudyState, engine: Engine) -> str | None:
    if not _estimates_spread(engine) or not len(state.ledger):
        return None
    arm = state.ledger.arms[-1]
    slot = engine.slots[arm]
    if slot == NO_ARM or (engine.problem.pooled and engine.evidence.proof.residuals[0] > 0):
        return None
    if engine.evidence.proof.results[slot] < _STALLED or not all_equal(slot, engine.problem, engine.evidence.proof):
        return None
    open_arms = (engine.evidence.proof.labels == UNLABELLED) & ~all_equal(
        slice(None), engine.problem, engine.evidence.proof
    )
    others_may_decide = open_arms.any() and not (engine.problem.ranks or engine.problem.label_all)
    if others_may_decide and len(set(state.ledger.arms[-_STALLED:])) > 1:
        return None
    return _all_equal(state.names[arm], int(engine.evidence.proof.results[slot]))


def _estimates_spread(engine: Engine) -> bool:
    return not engine.problem.spread_known and engine.question.outcome.quantile is None


def _all_equal(name: str, results: int) -> str:
    return (
        f"All {results:,} results of {quote(name)} are equal, so its spread cannot be estimated, nor the arm judged. "
        f"Ask anew with {setting('binary', True)}, {setting('bounded', ...)} or {setting('sigma', ...)}."
    )


def dropped_trials(failed: int, question: Question) -> str:
    """Return the caution for trials that failed or were dropped."""
    if question.design.has_items:
        return f"{counted(failed, 'trial')} gave no score. A verdict holds whatever the missing scores would have been."
    return f"{counted(failed, 'trial')} gave no result. That biases the answer, unless it is unrelated to the outcome."


def substituted_trials(count: int) -> str:
    """Return the caution for failures that `on_failure` turned into values."""
    return (
        f"{counted(count, 'failed trial')} got a set value in place of a result, and the verdict is about those values "
        "too. If the fault was not the arm's, as with a rate limit, it may be wrong: start anew, with retries."
    )


def cautions(engine: Engine, names: Sequence[str], failed: int) -> list[str]:
    """Return a sentence for each sign."""
    tally, notes = engine.evidence.steering, []
    if failed:
        notes.append(dropped_trials(failed, engine.question))
        means = engine.evidence.scale.origin + engine.evidence.scale.unit * tally.means[tally.results > 0]
        if engine.question.outcome.is_binary and len(means) and (means == 1).all():
            closing = f'"{term("failed")}" is for one with none'
            notes.append(f"No result is 0. A trial that did not pass has the result 0; {closing}.")
    notes += engine.evidence.notes()
    if (
        engine.problem.relative
        and engine.problem.control >= 0
        and tally.results[CONTROL]
        and engine.evidence.scale.origin + engine.evidence.scale.unit * tally.means[CONTROL] <= 0
    ):
        whose = f"The control's {engine.question.outcome.statistic}"
        notes.append(f"{whose} is not above 0, so a share of it is no margin. Give one in the outcome's units.")
    if not _estimates_spread(engine):
        return notes
    constant = np.where(all_equal(slice(None), engine.problem, tally), tally.results, 0)
    if constant.max() >= _ENOUGH and not engine.problem.blocked:
        notes.append(_all_equal(names[engine.arm_of(int(constant.argmax()))], int(constant.max())))
    return notes


def run_out(engine: Engine) -> list[str]:
    """Say why an undecided study has no more trials to ask for, if its items are the cause."""
    design, tally = engine.question.design, engine.evidence.steering
    is_pending = tally.total[0] > tally.results.sum() + tally.failures.sum()
    if not isinstance(design, Items) or design.is_table or is_pending or not engine.is_exhausted:
        return []
    if design.generalize:
        return [f"{NO_ITEM_LEFT} That takes a new search on more items, or a larger tolerance."]
    mend = f"Give the {term('failed')} trials their scores, {action('amend')}: those decide it."
    return [f"{NO_ITEM_LEFT} {mend}"]
