"""Gathers single trials into batches, so that the loop and the cache deal in single trials only."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from dataclasses import dataclass, field
from itertools import islice, takewhile
from typing import TYPE_CHECKING, Any

from goodarm import checks
from goodarm.errors import InputError
from goodarm.runners.batch_attempts import Batch
from goodarm.runners.pools import Pool
from goodarm.wording import setting

if TYPE_CHECKING:
    from goodarm.study import Trial

# A batch that is this share of all before it can overshoot a verdict by no more than that.
_GROWTH = 1 / 3


def checked_size(batch: object, blocks: bool | int) -> tuple[int, bool | int]:
    """Return how many trials a call gets at most, and the study's `blocks`. With blocks, each call is one of them."""
    size = checks.whole(batch, setting("batch"), most=checks.LARGEST_BATCH)
    if blocks is False:
        return size, blocks
    block = size if blocks is True else checks.whole(blocks, "The size of a block", most=checks.LARGEST_BATCH)
    if block > size:
        raise InputError(
            f"A block of {block:,} trials does not fit into a batch of {size:,}. Raise {setting('batch')}."
        )
    return block, block


@dataclass
class _Call:
    batch: Batch
    futures: dict[int, Future[object]]  # of its trials that have no result yet, by id
    whole: Future[Any] = field(default_factory=Future)


class Batches:
    """Only the loop's thread sends batches and hands out their results, so it sees all of a call's at once.

    Args:
        calls: Runs a `Batch`. Its jobs are calls.
        size: The most trials in a batch.
        first: If given, batches start at this size and grow with the search.
    """

    def __init__(self, calls: Pool, size: int, first: int | None = None) -> None:
        self._calls, self._most, self._first = calls, size, first or size
        self._jobs, self._sent = calls.jobs, 0
        self._gathered: dict[Future[object], Trial] = {}
        self._running: list[_Call] = []
        self.pool = Pool(self._gather, calls.jobs * self._size, recount=self._capacity)

    @property
    def _size(self) -> int:
        return min(self._most, max(self._first, int(_GROWTH * self._sent)))

    def _gather(self, trial: Trial) -> Future[object]:
        future: Future[object] = Future()
        self._gathered[future] = trial
        return future

    def _capacity(self) -> int:
        """Return how many trials may be in flight: those that are, and a full batch for each idle job."""
        if self._calls.recount is not None:
            self._jobs = self._calls.recount()
        return sum(len(call.futures) for call in self._running) + max(self._jobs - len(self._running), 0) * self._size

    def send(self, on_end: Callable[[Future[Any]], None]) -> None:
        """Give each idle job a batch of what has been gathered, full or not."""
        self._gathered = {future: trial for future, trial in self._gathered.items() if not future.cancelled()}
        size = self._size
        while self._gathered and len(self._running) < self._jobs:
            call = self._next_call(size)
            self._running.append(call)  # before it starts, so that an interrupt finds it
            self._sent += len(call.futures)
            try:
                call.whole = self._calls.submit(call.batch)
            except Exception as error:
                call.whole.set_exception(error)
            call.whole.add_done_callback(on_end)

    def _next_call(self, size: int) -> _Call:
        block = next(iter(self._gathered.values())).block
        chosen = list(takewhile(lambda pair: pair[1].block == block, islice(self._gathered.items(), size)))
        for future, _ in chosen:
            future.set_running_or_notify_cancel()
            del self._gathered[future]
        return _Call(Batch([trial for _, trial in chosen]), {trial.id: future for future, trial in chosen})

    def deliver(self) -> None:
        """Hand each trial the result that it has by now. It is safe to repeat after an interrupt."""
        for call in list(self._running):
            is_over, error, settled = call.whole.done(), None, call.batch.settled
            if is_over and (error := CancelledError() if call.whole.cancelled() else call.whole.exception()) is None:
                settled = call.whole.result()  # another process has settled a copy
            for id_, value in sorted(settled.copy().items()):
                if (future := call.futures.get(id_)) is not None and not future.done():
                    future.set_result(value)
                call.futures.pop(id_, None)
            if is_over:
                for future in (future for future in call.futures.values() if not future.done()):
                    future.set_exception(error)
                self._running.remove(call)

    def cancel(self) -> None:
        """Spare an executor the calls that it has queued."""
        for call in self._running:
            call.whole.cancel()
