"""What each kind of event does to a study's state. Events are already checked."""

from goodarm.study.log import asking, settling, watching
from goodarm.study.log.events import Adopted, ArmAdded, Asked, BudgetSet, Declared, Event, Pinned, Recorded, Told
from goodarm.study.log.revisions import UNREVISED, Revisions
from goodarm.study.log.state import StudyState


def apply(state: StudyState, event: Event, revisions: Revisions = UNREVISED) -> None:
    """Take in one event. What it says of earlier ones takes effect through `revisions`."""
    if isinstance(event, Told):
        settling.settle(state, event, revisions)
    elif isinstance(event, Asked):
        asking.reopen(state, event)
    elif isinstance(event, Recorded):
        settling.record(state, event, revisions)
    elif isinstance(event, Adopted):
        state.workers.update((id_ - 1, event.worker) for id_ in event.ids)
    elif isinstance(event, ArmAdded):
        state.add_arm(event)
    elif isinstance(event, BudgetSet):
        state.set_limits(event)
    elif isinstance(event, Declared):
        watching.declare(state, event)
    elif isinstance(event, Pinned):
        state.contents |= event.contents


def apply_logged(state: StudyState, position: int, event: Event, revisions: Revisions, *, weigh: bool = False) -> None:
    """Take in the event at a position of the log, with its answer.

    Only the looks before a revision are to `weigh` again, as if all had been told rightly in the first place.
    """
    if position not in revisions.undone:
        apply(state, event, revisions)
    elif isinstance(event, Recorded):  # its ids stay taken
        settling.record(state, event, revisions, is_undone=True)
    if event.answer is not None and not weigh:
        watching.overrule(state, event.answer)
