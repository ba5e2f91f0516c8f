"""An edit of the code that makes the scores changes their key, and running that code does not."""

import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from goodarm.errors import InputError
from goodarm.runners.cache.files import Files
from goodarm.runners.cache.scorer import scorer_key

SCRIPT = """
import dataclasses, functools, logging, os, re, threading
import helpers

KEY = os.environ["SOME_KEY"]
HEADER = f"Bearer {KEY}"
LIMIT = 0.25
RUBRIC = open("rubric.txt").read()
WORDS = ["yes", "true"]
ANSWERS = {"q": "first"}
ANSWERS["r"] = "second"
NUMBER = re.compile("[0-9]+")
OTHER_PROMPT = "unread"
lock, log, calls, count, client = threading.Lock(), logging.getLogger("judge"), [], 0, None

def exact(answer):
    return answer == "exact"

CHECKS = {"one": exact}

@dataclasses.dataclass(slots=True)
class Judge:
    model: str
    asked: int = 0

    @property
    def strictness(self):
        return 11

    def ask(self):
        self.asked += 1
        return self.model

@functools.cache
def tidy(text):
    return text.strip("tidy")

def making(metric, judge):
    seen, turns = {}, 0

    def score(trial, scale, bonus=13):
        global count, client
        nonlocal turns
        import late
        count, turns, client = count + 1, turns + 1, client or Judge("lazy")
        with lock:  # a comment
            calls.append(trial)
        seen[trial] = log.name
        is_odd = trial in {"a", "b", "c"}
        return metric, judge.ask(), HEADER, LIMIT, RUBRIC, WORDS, ANSWERS, NUMBER, CHECKS, tidy(""), helpers.near()

    return score

evaluate = functools.partial(making(*("accuracy", Judge("small"))), scale=17)
"""
FILES = {
    "gate.py": SCRIPT,
    "helpers.py": "GAP = 19\nBESIDE = 'apart'\ndef near():\n    return GAP",
    "late.py": "LATE = 23",
    "rubric.txt": "Be fair.",
}


@pytest.fixture
def loaded(tmp_path, monkeypatch):
    """Write the files with one edit, and return the script's `evaluate`."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("SOME_KEY", "first")

    def forget():
        for module in ("helpers", "late"):
            sys.modules.pop(module, None)

    def load(old="", new=""):
        assert any(old in text for text in FILES.values())
        for name, text in FILES.items():
            Path(name).write_text(text.replace(old, new))
        os.utime("gate.py", (load.turn, load.turn))
        load.turn += 1
        forget()
        return runpy.run_path("gate.py")["evaluate"]

    load.turn = 1
    yield load
    forget()


def key(evaluate):
    return scorer_key(evaluate, Files())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("trial in {", "trial not in {"),
        ("0.25", "0.5"),
        ("Be fair.", "Be hard."),
        ('"true"', '"True"'),
        ('"second"', '"third"'),
        ("[0-9]+", "[0-9.]+"),
        ('"exact"', '"Exact"'),
        ("11", "12"),
        ('"tidy"', '"neat"'),
        ("13", "14"),
        ("17", "18"),
        ("19", "20"),
        ("23", "24"),
        ('"accuracy"', '"toxicity"'),
        ('"small"', '"large"'),
    ],
)
def test_an_edit_of_anything_that_it_reaches_is_seen(loaded, old, new):
    assert key(loaded()) != key(loaded(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("unread", "rewritten"),
        ("apart", "aside"),
        ("# a comment", "# another\n"),
        ("import helpers", "\nimport helpers"),
    ],
)
def test_other_edits_are_not(loaded, old, new):
    assert key(loaded()) == key(loaded(old, new))


def test_it_is_the_same_after_calls_and_in_another_job(loaded, monkeypatch):
    first = key(evaluate := loaded())
    evaluate("a")
    assert key(evaluate) == first
    monkeypatch.setenv("SOME_KEY", "second")
    assert key(loaded()) == first


@pytest.mark.slow
def test_it_is_the_same_in_every_process(loaded):
    loaded()
    imports = "import gate; from goodarm.runners.cache import files, scorer"
    call = [sys.executable, "-c", f"{imports}; print(scorer.scorer_key(gate.evaluate, files.Files()))"]
    assert len({subprocess.check_output(call, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "123"}) == 1


def test_code_that_cannot_be_read_is_refused_with_the_mend():
    class Unbound:
        @property
        def __class__(self):
            raise RuntimeError("outside of a request")

    proxy = Unbound()
    with pytest.raises(InputError, match=r"outside of a request.*scorer="):
        key(lambda trial: proxy)
