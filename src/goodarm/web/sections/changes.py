"""A change in the page's words: what it did, and what undoing it would do."""

from goodarm.question import Question
from goodarm.study.history import LoggedChange, declared, given_by, score_at, source_of
from goodarm.study.log.events import Amended, ArmAdded, BudgetSet, Declared, Recorded, Retired, Told, Undone
from goodarm.views.numbers import money
from goodarm.web.sections.routes import in_words
from goodarm.wording import counted, quote, term

_MOST_VALUES = 400


def what_it_did(change: LoggedChange, question: Question) -> str:
    """Return a change as a sentence."""
    event, arm = change.event, quote(change.arm)
    source = f" from {quote(name)}" if (name := source_of(event)) else ""
    match event:
        case Told(ids=[]):
            return f"Saved notes{source}."
        case Told(ids=[id_]):
            return f"Saved trial {id_}, of {arm}, as {in_words(given_by(event)[id_], question)}{source}."
        case Told():
            closed = {term(closing): event.dispositions.count(closing) for closing in ("failed", "cancelled")}
            results = len(event.ids) - sum(closed.values())
            parts = [counted(results, "result")] * bool(results) + [f"{n:,} {word}" for word, n in closed.items() if n]
            first, last = min(event.ids), max(event.ids)
            trials = f"{'among' if last - first >= len(event.ids) else 'for'} trials {first} to {last}"
            return f"Saved {' and '.join(parts)}{source}, {trials}."
        case Recorded() if not source and change.arm is not None:
            first_given = in_words(score_at(event, 0), question)
            what = f"the result {first_given}" if event.size == 1 else counted(event.size, "result")
            return f"Added {what} for {arm}, which nobody asked for."
        case Recorded():
            replacing = ", in place of earlier ones" * bool(event.replaces)
            return f"Added {counted(event.results, 'result')}{source}{replacing}."
        case Amended(disposition="dropped"):
            return f"Dropped the result of trial {event.id}, of {arm}."
        case Amended():
            return f"Corrected trial {event.id}, of {arm}, to {in_words(given_by(event)[event.id], question)}."
        case ArmAdded():
            return f"Added the arm {quote(event.name)}."
        case Retired():
            return f"Retired the arm {quote(event.name)}."
        case Declared():
            return f"Declared {declared(event)}."
        case BudgetSet():
            limits = [f"the budget to {counted(event.budget, 'trial')}"] if event.budget else []
            limits += [f"the spending limit to {money(event.max_cost)}"] if event.max_cost else []
            return f"Set {' and '.join(limits)}."
    assert isinstance(event, Undone)
    if change.target is None:
        return "Undid an earlier change."
    return f"Undid change {change.target.number}, which was: {what_it_did(change.target, question)}"


def values_saved(change: LoggedChange, question: Question) -> list[str]:
    """Return what a save of several trials gave each that was run."""
    if not isinstance(change.event, Told) or len(change.event.ids) < 2:
        return []
    run = sorted((id_, given) for id_, given in given_by(change.event).items() if given != "cancelled")
    more = [f"and {len(run) - _MOST_VALUES:,} more"] * (len(run) > _MOST_VALUES)
    return [f"Trial {id_}: {in_words(given, question)}" for id_, given in run[:_MOST_VALUES]] + more


def what_undoing_does(change: LoggedChange) -> str:
    """Say what would follow from taking a change back."""
    match event := change.event:
        case Told(ids=[]):
            return "These notes will be removed."
        case Told(ids=[id_]):
            return f"Trial {id_} will be pending again, and any correction to it goes too."
        case Told():
            return f"These {len(event.ids):,} trials will be pending again, and any corrections to them go too."
        case Recorded():
            back = " The results that it replaced will count again." * bool(event.replaces)
            these = "This result" if event.results == 1 else f"These {event.results:,} results"
            return f"{these} will no longer count.{back}"
        case Amended():
            return f"Trial {event.id} will be as it was before, unless it was corrected again later."
        case ArmAdded():
            return f"The arm {quote(event.name)} will be removed."
        case Retired():
            return f"The arm {quote(event.name)} will be back in the study."
        case Declared():
            return "The results will be checked as if that had not been said."
        case BudgetSet():
            return "Each limit that it set will be as it was before, unless it was changed again later."
    assert change.target is not None
    return f"Change {change.target.number} will stand again."
