"""A search that takes from a cache what was paid for before, and keeps what it pays for."""

import asyncio
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from goodarm.designs.history import MOST_COLUMNS, packed
from goodarm.designs.items import Items, item_set
from goodarm.errors import GoodarmError, GoodarmWarning, InputError, StorageError
from goodarm.outcomes import Outcome
from goodarm.question import Question
from goodarm.runners.attempts import Raised
from goodarm.runners.pools import Pool
from goodarm.runners.retries import CannotRunError
from goodarm.storage.claims import Claims
from goodarm.storage.scores import Kept, Key, ScoreFile
from goodarm.study import Study, Trial
from goodarm.study.score import Cached, Score, Substitute, checked_score
from goodarm.study.worker import pin_inputs
from goodarm.wording import marked, plain, quote, setting

if TYPE_CHECKING:
    from goodarm.runners.cache.keys import Keys


@contextmanager
def study_with_cache(
    *, cache: object, depends: object, evaluate: object = None, reduce: str | None = None, **settings: Any
) -> Iterator[tuple[Study, Callable[[Pool], Pool]]]:
    """Yield the study of these settings, and what puts the cache before a pool."""
    if cache is None:
        if depends is not None:
            raise InputError(f"{setting('depends')} speaks of cached scores. Give {setting('cache')}, or leave it out.")
        with Study(**settings) as study:
            yield study, lambda pool: pool
        return
    from goodarm.runners.cache.files import Files
    from goodarm.runners.cache.keys import Scoring, keys_for

    file, storage = ScoreFile(cache), settings.get("storage")
    stored = [os.fspath(storage).removeprefix("sqlite:///")] if isinstance(storage, str | os.PathLike) else []
    if str(file.path) in map(os.path.realpath, map(os.path.expanduser, stored)):
        raise InputError(f"{file.name} is also the study's file. Give each a file of its own.")
    of_items = "generalize", "weights", "weight_column", "macro"
    items = item_set(settings.get("items"), **{name: settings.get(name) for name in of_items})
    control = getattr(settings["goal"], "control_name", None)
    scorer = getattr(cache, "scorer", None)
    scoring = Scoring(evaluate if scorer is None else scorer, depends, reduce)
    keys = keys_for(settings["arms"], items, scoring, Files([str(file.path), *stored]), [control])
    assert items.design is not None
    with closing(file):
        file.create()
        history = _history(file, keys, settings["outcome"])
        settings["items"] = items._replace(design=replace(items.design, history=history))
        with Study(**settings) as study, closing(_Search(file, keys, study.question)) as search:
            pin_inputs(study, keys.contents)
            yield study, search.before
    for caution in search.cautions():
        warnings.warn(GoodarmWarning(caution), stacklevel=5)


def _history(file: ScoreFile, keys: "Keys", outcome: object) -> str | None:
    """Return what the cache holds on these items, as predictions."""
    if not (isinstance(outcome, Outcome) and outcome.is_bounded):
        return None
    known = {}
    for key, pairs in file.on_items(keys.items, keys.arms.values(), MOST_COLUMNS).items():
        known[key] = np.full(len(keys.items), np.nan)
        numbers, values = zip(*pairs, strict=True)
        known[key][list(numbers)] = values
    own = {name: known.pop(key) for name, key in keys.arms.items() if key in known}
    for name, scores in own.items():
        # To pay again for just these would keep the others, picked by their values.
        for value in scores[~(np.isnan(scores) | outcome.accepts(scores))][:1]:
            raise InputError(
                f"{file.name} has a score of {plain(value)} for {quote(name)}, which {outcome!r} does not allow. If "
                f"the scoring has changed, name it in {setting('depends')}, or prune that arm."
            )
    return packed(own, list(known.values()), outcome.low, outcome.high)


def _is_on_event_loop() -> bool:
    with suppress(RuntimeError):
        return asyncio.get_running_loop().is_running()
    return False


class _Call(Future[object]):
    """A trial that is served from the cache, waits for another job's call, or is `paid` for by a call of its own.

    It is finished only once its score is on disk.
    """

    def __init__(self, search: "_Search", trial: Trial, number: int, key: Key, files: tuple[str, ...]) -> None:
        super().__init__()
        self._search, self.trial, self.number, self.key, self.files = search, trial, number, key, files
        self.stamps: object = None
        self.paid: Future[object] | None = None

    @property
    def is_finished(self) -> bool:
        return super().done()

    def finish(self) -> None:
        """End as the paid call did."""
        assert self.paid is not None
        if self.paid.cancelled():
            super().cancel()
        elif (error := self.paid.exception()) is not None:
            self.set_exception(error)
        else:
            self.set_result(self.paid.result())

    def done(self) -> bool:
        """An interrupted search must find every result that has come back."""
        if not self.is_finished and self.paid is not None and self.paid.done():
            self._search.settle(self)
        return self.is_finished

    def cancel(self) -> bool:
        return super().cancel() if self.paid is None else self.paid.cancel() and self.done()


class _Search:
    """Stands between one search's loop and its pool."""

    def __init__(self, file: ScoreFile, keys: "Keys", question: Question) -> None:
        assert isinstance(question.design, Items)
        self._file, self._keys, self._question, self._design = file, keys, question, question.design
        self._claims, self._is_closed = Claims(file), False
        self._waiting: list[_Call] = []
        self._returned: list[_Call] = []
        self._thread, self._settling = threading.current_thread(), threading.RLock()
        self._trouble: GoodarmError | None = None
        held = {key for _, key, *_ in file.arms()}
        self._rescored = [
            arm
            for arm, key in keys.arms.items()
            if key not in held and any(k.endswith(keys.contents[arm]) for k in held)
        ]
        with suppress(StorageError):  # a cache that is read-only still serves
            file.rename(*keys.names(keys.arms, range(len(keys.items))))

    def before(self, pool: Pool) -> Pool:
        """Return a pool that asks this one only for what the cache lacks."""
        self._pool = pool
        return replace(pool, submit=self._submit, recount=self._recount)

    def _recount(self) -> int:
        """The loop calls this at each turn, and only its thread may use the pool."""
        self.settle()
        self._waiting = [call for call in self._waiting if not call.done() and not self._start(call)]
        return self._pool.jobs if self._pool.recount is None else self._pool.recount()

    def _submit(self, trial: Trial) -> Future[object]:
        number = self._design.number_of(trial.item_id)
        assert number is not None
        if trial.arm not in self._keys.arms:  # it was added to a stored study
            return self._pool.submit(trial)
        call = _Call(self, trial, number, *self._keys.of(trial.arm, number))
        if not self._start(call):
            self._waiting.append(call)
        return call

    def _start(self, call: _Call) -> bool:
        """Give a call its cached score, or have it paid for. Return False if another job is paying for it."""
        try:
            if self._keys.files.changed.isdisjoint(call.files):
                if (score := self._cached(call.key)) is None:
                    with self._file.writing():
                        if (score := self._cached(call.key)) is None and not self._claims.take(call.key):
                            return False
                if score is not None:
                    call.set_result(score)
                    return True
        except GoodarmError as error:
            call.set_result(Raised(CannotRunError(marked(error))))
            return True
        call.stamps = self._keys.files.stamps(call.files)
        call.paid = self._pool.submit(call.trial)
        call.paid.add_done_callback(partial(self._on_return, call))
        call.done()
        return True

    def _cached(self, key: Key) -> Score | None:
        """Return the oldest score that has all the columns which the study reads."""
        for value, cost, info, columns in self._file.get(key):
            wanted = {name: cell for name, cell in (columns or {}).items() if name in self._question.columns}
            with suppress(InputError):
                return checked_score(Cached(value, cost, info, wanted), self._question, "")
        return None

    def _on_return(self, call: _Call, _: object) -> None:
        self._returned.append(call)
        if threading.current_thread() is self._thread:
            return  # a batch's results come one by one, and are written together before the loop's next turn
        if _is_on_event_loop():  # the user's must not wait for the disk
            threading.Thread(target=self.settle, name="goodarm-cache").start()
        else:
            self.settle()

    def settle(self, *more: _Call) -> None:
        """Write what has come back, with one sync, and only then finish those calls. They may outlast the search."""
        with self._settling:
            returned = self._returned[:]
            if calls := [call for call in dict.fromkeys([*returned, *more]) if not call.is_finished]:
                try:
                    self._keep(calls)
                except GoodarmError as error:  # the study is still told what was paid for
                    self._trouble = error
                if self._is_closed:
                    self._file.close()
                for call in calls:
                    call.finish()
            del self._returned[: len(returned)]

    def _keep(self, calls: list[_Call]) -> None:
        scores = [(call, kept) for call in calls if (kept := self._kept(call)) is not None]
        with self._file.writing():
            for call, kept in scores:
                # Should two jobs have paid, the first score stands, unless it is one that cannot be used.
                if self._cached(call.key) is None:
                    self._file.put([(call.key, kept)], *self._keys.names([call.trial.arm], [call.number]), replace=True)
            for call in calls:
                self._claims.release(call.key)

    def _kept(self, call: _Call) -> Kept | None:
        assert call.paid is not None
        if call.paid.cancelled() or call.paid.exception() or isinstance(call.paid.result(), Raised | Substitute):
            return None
        if call.stamps is None or call.stamps != self._keys.files.stamps(call.files):
            return None
        try:
            score = checked_score(call.paid.result(), self._question, "")
        except InputError:
            return None
        return Kept(score.value, score.cost, score.info, score.columns)

    def close(self) -> None:
        try:
            self.settle()
        finally:
            self._is_closed = True
            self._claims.close()

    def cautions(self) -> Iterator[str]:
        """Say why scores were paid for again, or not kept."""
        from goodarm.runners.cache.files import near

        for arm in self._rescored[:1]:
            yield (
                f"The cached scores of {quote(arm)} were not served: the code that makes them has changed, or a value "
                "that it reads. If that has no bearing on them, as a run's id has none, give a version of your own, "
                'as in cache=Cache(path, scorer="v1").'
            )
        for path in sorted(self._keys.files.changed)[:1]:
            yield (
                f"{quote(near(path))} changed during the search, so the scores that depend on it were not cached from "
                "then on. If it is an input, the results mix two versions: search again. If the trials write it, keep "
                "its name out of the command and the configs."
            )
        if self._trouble is not None:
            yield f"Some scores were not cached. {marked(self._trouble)}"
