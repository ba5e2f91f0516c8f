"""Building a state from a log's events, and going back in it when a revision changes what they mean."""

import sys
from collections.abc import Sequence

import numpy as np

from goodarm.core.arrays import Ints
from goodarm.errors import GoodarmError
from goodarm.methods.registry import is_built_in
from goodarm.study.log.applying import apply_logged
from goodarm.study.log.checkpoints import Checkpoint, thin
from goodarm.study.log.events import ArmAdded, Event, Recorded
from goodarm.study.log.formats import EVENTS, NONSENSE
from goodarm.study.log.reading import Events
from goodarm.study.log.revisions import UNREVISED, Placed, reach_of, revisions_among
from goodarm.study.log.soundness import check_in_place
from goodarm.study.log.state import StudyState

_CODES = {kind: code for code, kind in enumerate(EVENTS, 1)}
_BYTES_COPIED = 512  # the most for each entry and row, where checkpoints are large


class Replay:
    """A state that has taken in the log's first entries, with checkpoints that are `gap` entries and rows apart.

    Attributes:
        kinds: A code for the kind of each entry that it has taken in, from the header on.
        first_rows: The ledger's row at which each record begins.
        last: The position of the last revision that it allows for. Every look before that is weighed again.
        revisions: What those say of the entries still to come.
        saved: How many of its entries and rows the stored snapshot would spare another process.
    """

    def __init__(self, events: Events, gap: int, state: StudyState) -> None:
        self.events, self.gap, self.state = events, gap, state
        self.kinds, self.revisions, self.last, self.saved = bytearray(1), UNREVISED, 0, 0
        self.first_rows: list[int] = []
        self.checkpoints: list[Checkpoint] = []
        self.can_save = is_built_in(events.settings.question.method)
        self._due = gap

    @property
    def length(self) -> int:
        return len(self.kinds)

    @property
    def size(self) -> int:
        """As a checkpoint's."""
        return len(self.kinds) + len(self.state.ledger.arms)

    def positions(self, *kinds: type[Event]) -> Ints:
        """Return where the events of these kinds lie."""
        is_wanted = np.zeros(len(_CODES) + 1, bool)
        is_wanted[[_CODES[kind.kind] for kind in kinds]] = True
        return np.flatnonzero(is_wanted[np.array(self.kinds, np.uint8)])

    def advance(self, stop: int = sys.maxsize, *, weigh: bool = False) -> bool:
        """Take in the events before `stop`. Return False at a revision that it does not allow for.

        With `weigh`, another is yet to come. A replay under that would have room from the start for an added arm.
        """
        for position, event in self.events.between(len(self.kinds), stop):
            is_news = event.revises or (weigh and isinstance(event, ArmAdded) and self.state.retired)
            if is_news and position > self.last:
                return False
            self.take(event, weigh=weigh)
        return True

    def take(self, event: Event, *, weigh: bool = False) -> None:
        """Take in the log's next event."""
        position, events = len(self.kinds), self.events
        try:
            if events.are_unchecked and position not in self.revisions.undone:
                check_in_place(event, self.state)
            apply_logged(self.state, position, event, self.revisions, weigh=weigh or position < self.last)
        except NONSENSE as error:
            if isinstance(error, GoodarmError) or not (events.log and self.can_save):
                raise
            raise events.nonsense(position, error) from error
        self.count(event)

    def count(self, event: Event) -> None:
        """Move past an event that the state has taken in."""
        kinds, rows = self.kinds, len(self.state.ledger.arms)
        kinds.append(_CODES[event.kind])
        if type(event) is Recorded:
            self.first_rows.append(rows - event.size)
        if len(kinds) + rows >= self._due:
            self._keep_checkpoint()

    def _keep_checkpoint(self) -> None:
        state, kept = self.state, self.checkpoints
        since, bytes_ = (kept[-1].size, len(kept[-1].data)) if kept else (0, 0)
        gap = max(self.gap, len(state.names), bytes_ // _BYTES_COPIED)
        if self.size >= since + gap:
            since = self.size
            if self.can_save and not state.has_diverged:
                kept.append(Checkpoint.of(state, self.length))
                thin(kept)
        self._due = since + gap

    def checkpoint_before(self, news: Sequence[Placed]) -> Checkpoint | None:
        """Return the latest checkpoint that has taken in nothing of which these events change the meaning."""
        has_retired = bool(self.state.retired)
        if has_retired and self.positions(ArmAdded).max(initial=0) > self.last:
            return None
        position, ids = reach_of([event for _, event in news], self.events.at, has_retired=has_retired)
        return next((each for each in reversed(self.checkpoints) if each.precedes(position, ids)), None)


def revised(events: Events, gap: int, before: Replay | None, news: Sequence[Placed]) -> Replay:
    """Return a replay that allows for the events after `before` that revise or add an arm. It has yet to advance."""
    checkpoint = before.checkpoint_before(news) if before else None
    earlier = events.revising(checkpoint.length if checkpoint else 1, before.length) if before else []
    revisions = revisions_among([*earlier, *news], events.at)
    if before is None or checkpoint is None:
        replay = Replay(events, gap, StudyState(events.settings, revisions))
    else:
        replay = Replay(events, gap, checkpoint.restored(events.settings, before.state.ledger.arrays))
        replay.kinds, replay.saved = before.kinds[: checkpoint.length], min(before.saved, checkpoint.size)
        replay.first_rows = before.first_rows[: replay.kinds.count(_CODES[Recorded.kind])]
        replay.checkpoints = [each for each in before.checkpoints if each.length <= checkpoint.length]
    replay.revisions = revisions
    replay.last = max((position for position, event in news if event.revises), default=0)
    return replay
