"""What is paid for once is never paid for again, and nothing else is served."""

import asyncio
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import goodarm as ga
from goodarm.designs.history import unpacked
from goodarm.errors import StorageError
from goodarm.storage.scores import ScoreFile

ITEMS = {f"q{number}": f"question {number}" for number in range(4)}
ARMS = {"old": "Be brief.", "new": "Think first."}
WHOLE = {"goal": ga.Above(0.5), "outcome": ga.Bounded(0, 1), "stopping": "none", "method": "uniform"}
CACHE = ga.Cache("scores.db", scorer="v1")  # so that a test may probe it with another function

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def search(evaluate, arms=ARMS, items=ITEMS, **settings):
    budget = len(arms) * (items if isinstance(items, int) else len(items or "a"))
    return ga.find(evaluate, arms, **WHOLE | {"items": items, "cache": CACHE, "budget": budget} | settings)


def paid(*arguments, score=0.5, **settings):
    """Run every arm on every item, and return how many calls each arm took."""
    calls = []
    search(lambda trial: calls.append(trial.arm) or score, *arguments, **settings)
    return Counter(calls)


def held(path="scores.db"):
    return sum(arm.scores for arm in ga.Cache(path).list())


def test_a_second_search_pays_nothing_and_has_the_same_scores():
    first = search(lambda trial: ga.Score(int(trial.item_id[1]) / 4, cost=2, info={"why": trial.item}))
    second = search(lambda trial: 1 / 0, storage="study.db")
    assert (first.ran, first.cached, first.cost) == (8, 0, 16)
    assert (second.ran, second.cached, second.trials, second.cost) == (0, 8, 8, 0)
    with ga.Study.open("study.db") as study:
        rows = {*study.export().select("item", "value", "why").rows()}
    assert rows == {(f"q{n}", n / 4, f"question {n}") for n in range(4)}
    assert sorted(path.name for path in Path().iterdir()) == ["scores.db", "study.db"]


def test_names_ids_and_positions_do_not_count():
    paid()
    assert not paid({"new": ARMS["old"], "other": ARMS["new"]}, [*ITEMS.values()][::-1])


def test_only_what_changed_is_paid_for():
    paid()
    assert paid(ARMS | {"new": "Think twice."}) == {"new": 4}
    assert paid(ARMS, ITEMS | {"q0": "mended"}) == {"old": 1, "new": 1}
    assert paid(depends="v2") == {"old": 4, "new": 4}
    assert paid(score=[0.5], reduce="max") == {"old": 4, "new": 4}


@pytest.mark.parametrize("depends", ["rules/a.txt", "rules", [Path("rules")], {"grader": "rules/a.txt"}], ids=str)
def test_a_changed_dependency_is_never_served(depends):
    Path("rules").mkdir()
    for text, calls in [("one", 8), ("one", 0), ("two", 8), ("one", 0)]:
        Path("rules/a.txt").write_text(text)
        assert paid(depends=depends).total() == calls


def test_a_folder_that_holds_the_cache_and_the_study_is_not_changed_by_them():
    assert paid(depends=".", storage="study.db").total() == 8
    Path("study.db").unlink()
    assert not paid(depends=".")


def test_a_file_that_changes_during_a_search_voids_what_follows():
    (file := Path("prompt.txt")).write_text("one")

    def evaluate(trial):
        if trial.id == 3:
            file.write_text("other")
        return 0.5

    with pytest.warns(ga.GoodarmWarning, match='"prompt.txt" changed during the search'):
        search(evaluate, depends=file)
    assert held() == 2


def test_copies_of_an_arm_or_an_item_have_samples_of_their_own():
    paid({"old": "same"})
    assert paid({"a": "same", "old": "same"}, goal=ga.Beats("old"), budget=8) == {"a": 4}
    assert not paid({"a": "same", "old": "same"})
    assert paid({"old": "same"}, [*ITEMS.values(), ITEMS["q0"]]) == {"old": 1}


@pytest.mark.parametrize("on_failure", ["skip", 0])
@pytest.mark.parametrize("bad", [lambda: 1 / 0, lambda: 7, lambda: None, lambda: float("nan")])
def test_failures_substitutes_and_invalid_values_are_not_kept(bad, on_failure):
    search(lambda trial: bad() if trial.id == 3 else 0.5, on_failure=on_failure)
    assert paid().total() == 1


def test_a_score_without_a_guards_column_is_a_miss_and_one_with_more_is_a_hit():
    def guarded(name):
        guards = {name: (ga.Below(0.5), ga.Bounded(0, 1))}
        return paid(score=ga.Score(0.5, guards={name: 0.5}), guards=guards, method="auto").total()

    assert [guarded("seconds"), paid().total(), guarded("tokens"), guarded("seconds")] == [8, 0, 8, 0]


def test_a_score_that_the_outcome_forbids_is_refused():
    paid()
    with pytest.raises(ga.InputError, match=r"score of 0.5 for .* depends"):
        paid(outcome=ga.Binary())


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"arms": ["old", "new"]}, "has only a name.*mapping"),
        ({"arms": {"old": object()}}, 'The arm "old" cannot be cached'),
        ({"items": [object()]}, "The item 0 cannot be cached"),
        ({"depends": Path("lost.py")}, "depends cannot be cached"),
        ({"items": None}, "there are no items"),
        ({"items": 4}, "only numbers or ids.*depends"),
        ({"items": 4, "reduce": "max"}, "only numbers or ids"),
        ({"items": dict.fromkeys("ab")}, "only numbers or ids"),
        ({"cache": None, "depends": "v1"}, "Give cache"),
        ({"cache": True}, "path of a file"),
        ({"cache": "postgresql://me:secret@localhost/db"}, "^cache must be the path of a file, such as scores.db.$"),
        ({"cache": "."}, "is a folder"),
        ({"storage": "scores.db"}, "also the study's file"),
    ],
)
def test_a_refusal_comes_before_any_file_is_made(settings, said):
    with pytest.raises(ga.InputError, match=said):
        paid(**settings)
    assert not [*Path().iterdir()]


def test_depends_may_hold_the_contents_of_counted_items():
    assert [paid(items=3, depends=version).total() for version in ("v1", "v1", "v2")] == [6, 0, 6]


@pytest.mark.parametrize("kind", ["study", "text", "byte", "cut", "cut page", "scribbled", "newer"])
def test_another_kind_of_file_or_a_damaged_one_is_refused_and_left_alone(kind):
    file = Path("scores.db")
    if kind == "study":
        paid(cache=None, storage=file)
    elif kind == "newer":
        paid()
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA user_version = 2")
    else:
        paid()
        whole = file.read_bytes()
        cut = {"cut": whole[:-100], "cut page": whole[:-4096], "scribbled": whole[:-4096] + b"\xff" * 4096}
        file.write_bytes((cut | {"text": b"arm,score\n" * 99, "byte": b"\n"})[kind])
    before = file.read_bytes()
    with pytest.raises(ga.StorageError, match=r"damaged|a study|newer"):
        paid()
    assert file.read_bytes() == before


def test_a_full_disk_loses_no_result(monkeypatch):
    def put(*_, **__):
        raise StorageError("The disk is full.")

    monkeypatch.setattr(ScoreFile, "put", put)
    with pytest.warns(ga.GoodarmWarning, match="not cached. The disk is full"):
        assert search(lambda trial: 0.5).trials == 8


def test_the_study_gets_what_is_known_as_history_and_keeps_it_when_resumed():
    search(lambda trial: int(trial.item_id[1]) / 3, {"judge": "cheap"}, depends="other")
    paid({"old": ARMS["old"]}, {"q1": ITEMS["q1"]}, score=1, generalize=False)
    first = search(lambda trial: 0.5, storage="study.db", budget=2, generalize=False).question.design.history
    arms, scores, known = unpacked(first)
    assert arms == ["old"]
    np.testing.assert_allclose(scores[known], [1, 0, 1 / 3, 2 / 3, 1], atol=0.003)
    assert known[0].tolist() == [False, True, False, False]
    assert search(lambda trial: 0.5, storage="study.db", resume=True).question.design.history == first


def test_a_score_is_on_disk_before_the_next_call():
    seen = []
    search(lambda trial: seen.append(held()) or 0.5)
    assert seen == [*range(8)]


def test_batches_and_async_calls_are_kept():
    async def evaluate(trial):
        return 0.5

    assert search(lambda trials: [0.5] * len(trials), {"old": ARMS["old"]}, batch=3).ran == 4
    result = asyncio.run(ga.afind(evaluate, ARMS, items=ITEMS, cache=CACHE, budget=8, jobs=3, **WHOLE))
    assert (result.ran, result.cached, held()) == (4, 4, 8)
    assert search(lambda trials: 1 / 0, batch=3).cached == 8


def test_a_call_that_outlasts_an_interrupt_is_kept():
    started, over = threading.Event(), threading.Event()

    def evaluate(trial):
        if trial.id == 2:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        return over.wait() / 2

    with ThreadPoolExecutor(2) as threads:
        assert search(evaluate, executor=threads, jobs=2).trials == 0
        over.set()
    assert held() == 1


@pytest.mark.parametrize("fails", [False, True])
def test_a_job_waits_for_a_score_that_another_is_paying_for(fails, monkeypatch):
    from goodarm.storage.claims import Claims

    paying, refused, take = threading.Event(), threading.Event(), Claims.take
    monkeypatch.setattr(Claims, "take", lambda *arguments: take(*arguments) or refused.set())
    one = {"arms": {"a": 1}, "items": ["only"], "generalize": False}

    def slow(trial):
        paying.set()
        refused.wait()
        return None if fails else 0.5

    with ThreadPoolExecutor(1) as thread:
        thread.submit(search, slow, **one)
        paying.wait()
        result = search(lambda trial: 1, **one)
    assert (result.arms[0].mean, result.cached, result.ran) == ((1, 0, 1) if fails else (0.5, 1, 0))


JOB = """
import os, signal, sys, goodarm as ga
def evaluate(trial):
    if str(trial.id) == sys.argv[1]:
        os.kill(os.getpid(), signal.SIGKILL)
    with open("calls", "a") as calls:
        print(trial.arm, trial.item, file=calls)
    return 0.5
ga.find(evaluate, {"a": 1, "b": 2}, items=[f"q{n}" for n in range(40)], cache="scores.db", goal=ga.Above(0.5),
        outcome=ga.Bounded(0, 1), stopping="none", method="uniform", budget=80, seed=0, jobs=int(sys.argv[2]))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_nothing_is_paid_for_twice_across_a_kill_and_jobs_at_once():
    assert subprocess.call([sys.executable, "-c", JOB, "11", "1"]) == -signal.SIGKILL
    assert held(shutil.copy("scores.db", "copy.db")) == 10
    jobs = [subprocess.Popen([sys.executable, "-W", "ignore", "-c", JOB, "", count]) for count in "134"]
    assert [job.wait() for job in jobs] == [0, 0, 0]
    calls = Path("calls").read_text().splitlines()
    assert len(calls) == len(set(calls)) == held() == 80
    assert sorted(path.name for path in Path().iterdir()) == ["calls", "copy.db", "scores.db"]


TABLE = {"arm": ["old"] * 4 + ["judge"] * 4, "item": [*ITEMS] * 2, "score": [0.25, 0.5, 0.75, 1] * 2}
READ = {"items": ITEMS, "item_column": "item", "value_column": "score"}


def test_a_table_fills_it_and_arms_without_a_config_only_predict():
    cache = CACHE
    assert cache.fill(TABLE, {"old": ARMS["old"]}, depends="v1", **READ) == 8
    assert [(arm.arm, arm.key is None, arm.mean) for arm in cache.list()] == [
        ("judge", True, 0.625),
        ("old", False, 0.625),
    ]
    assert paid({"old": ARMS["old"], "judge": "judge"}, cache=cache, depends="v1") == {"judge": 4}
    with pytest.warns(ga.GoodarmWarning, match="had 4 scores"):
        cache.fill(TABLE | {"score": [0] * 8}, {"old": ARMS["old"]}, depends="v1", **READ)
    assert cache.list()[-1].mean == 0.625


def test_a_tables_guards_are_kept():
    guards = {"seconds": (ga.Below(2), ga.Bounded(0, 9))}
    CACHE.fill(TABLE | {"seconds": [2] * 8}, {"old": 1}, guards=guards, **READ)
    result = search(lambda trial: 1 / 0, {"old": 1}, guards=guards, method="auto")
    assert result.guards["seconds"].arms[0].mean == 2


@pytest.mark.parametrize(
    ("table", "settings", "said"),
    [
        (TABLE, {"arms": {"olf": 1}}, 'Did you mean "old"'),
        (TABLE, {"arms": ["old"]}, "only a name"),
        (TABLE, {"blanks": 0}, "stands in for a failure"),
        (TABLE, {"values": {"error": 0}}, "stands in for a failure"),
        (TABLE, {"outcome": ga.Bounded(0, 0.5)}, "outside"),
        (TABLE, {"items": {"x": "y"}}, "have ids like"),
        (TABLE | {"item": [1, 2, 3, 4] * 2}, {"items": [*ITEMS.values()]}, "positions, from 0"),
        ({"arm": ["old"] * 2, "item": [1, 2], "score": [0, 1]}, {"items": [*ITEMS.values()]}, "may count from 1"),
        ({"arm": ["old"], "score": [1]}, {"item_column": None}, "which item"),
    ],
)
def test_a_table_that_would_mislead_is_refused(table, settings, said):
    with pytest.raises(ga.InputError, match=said):
        CACHE.fill(table, **READ | settings)
    assert not Path("scores.db").exists()


@pytest.mark.slow
def test_an_exports_substitutes_are_not_kept():
    search(lambda trial: None if trial.id == 3 else 0.5, cache=None, storage="study.db", on_failure=0)
    with ga.Study.open("study.db") as study:
        table = study.export()
    how = {"items": ITEMS, "item_column": "item"}
    with pytest.raises(ga.InputError, match="substituted=false"):
        CACHE.fill(table, ARMS, **how)
    assert CACHE.fill(table, ARMS, where="substituted=false", **how) == 7


def test_it_is_pruned_by_arm_version_item_and_age():
    cache = ga.Cache("scores.db")
    paid()
    paid({"new": "third"})
    assert cache.prune("old", item="q2") == 1
    assert paid() == {"old": 1}
    assert cache.prune(cache.list()[1].key) == 4
    assert not paid()
    with closing(sqlite3.connect("scores.db")) as connection, connection:
        connection.execute("UPDATE scores SET at = at - 3 * 86400 WHERE arm = 1")
    assert [cache.prune(older_than=days) for days in (4, 2, 0)] == [0, 4, 4]
    assert cache.list() == []


def test_an_arm_is_pruned_by_its_latest_name():
    paid({"new": 1})
    paid({"old": 1})
    with pytest.raises(ga.InputError, match='no arm "new"'):
        ga.Cache("scores.db").prune("new")
    with pytest.raises(ga.InputError, match="Say what to remove"):
        ga.Cache("scores.db").prune()
    with pytest.raises(ga.InputError, match="does not exist"):
        ga.Cache("lost.db").list()
    assert ga.Cache("scores.db").prune("old") == 4


def test_a_table_of_repeats_serves_the_search_that_reduces_them_alike():
    table = {"arm": ["old"] * 8, "item": [*ITEMS] * 2, "score": [0] * 4 + [1] * 4}
    CACHE.fill(table, {"old": 1}, reduce="max", **READ)
    assert search(lambda trial: 1 / 0, {"old": 1}, reduce="max").arms[0].mean == 1
    assert paid({"old": 1}, score=[0, 1], reduce="min") == {"old": 4}


def test_by_default_a_score_is_served_only_to_the_code_that_made_it():
    def lenient(trial):
        return 1

    def strict(trial):
        return 0

    assert [search(lenient, cache="scores.db").ran for _ in range(2)] == [8, 0]
    with pytest.warns(ga.GoodarmWarning, match='scores of "new" were not served'):
        result = search(strict, cache="scores.db")
    assert (result.ran, [arm.mean for arm in result.arms]) == (8, [0, 0])
    shared = ga.Cache("scores.db", scorer=lenient)
    assert search(lambda trials: [*map(lenient, trials)], cache=shared, batch=2).cached == 8


def test_a_table_is_served_only_to_the_scorer_that_is_named():
    def score(trial):
        return 0

    with pytest.raises(ga.InputError, match="scorer=evaluate"):
        ga.Cache("scores.db").fill(TABLE, {"old": 1}, **READ)
    ga.Cache("scores.db", scorer=score).fill(TABLE, {"old": 1}, **READ)
    assert [search(each, {"old": 1}, cache="scores.db").cached for each in (score, lambda trial: 1)] == [4, 0]


def test_a_study_does_not_resume_after_a_change_in_what_its_scores_depend_on():
    (rules := Path("rules.txt")).write_text("one")
    stored = {"depends": rules, "storage": "study.db", "resume": True}
    assert [paid(**stored).total() for _ in range(2)] == [8, 0]
    rules.write_text("other")
    with pytest.raises(ga.InputError, match="before a change in what they depend on"):
        paid(**stored)
