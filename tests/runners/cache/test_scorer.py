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

from helpers import BANNED, HEADER, TEMPLATE
LIMIT = 0.25
RUBRIC = open("rubric.txt").read()
WORDS = ["yes"]
WORDS.append("true")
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
    said: dict = dataclasses.field(default_factory=lambda: {"all": []})

    def set_model(self, model):
        self.model = model

    @property
    def strictness(self):
        return 11

    def ask(self):
        self.asked += 1
        self.said["all"].append(self.asked)
        return self.model

@functools.cache
def tidy(text):
    return text.strip("tidy")

def making(metric, judge):
    seen, turns, accepted = {}, 0, {"right": [Judge("panel")]}

    def score(trial, scale, bonus=[13], kept=set()):
        global count, client
        nonlocal turns
        import late
        count, turns, client = count + 1, turns + 1, client or Judge("lazy")
        with lock:  # a comment
            calls.append(trial)
        seen[trial] = log.name
        kept.add(trial in {"a", "b", "c"})
        _ = accepted, BANNED, TEMPLATE
        return metric, judge.ask(), HEADER, LIMIT, RUBRIC, WORDS, ANSWERS, NUMBER, CHECKS, tidy(""), helpers.near()

    return score

evaluate = functools.partial(making(*("accuracy", Judge("small"))), scale=17)
"""
HELPERS = """
import os, string
HEADER = f"Bearer {os.environ['SOME_KEY']}"
GAP, BANNED = 19, {"rude", "curt"}
TEMPLATE = string.Template("Grade $answer")
BESIDE = "apart"

def near():
    return GAP
"""
FILES = {
    "gate.py": SCRIPT,
    "helpers.py": HELPERS,
    "late.py": "import later",
    "later.py": "LATE = 23",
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
        for module in ("helpers", "late", "later"):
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
        ('"panel"', '"jury"'),
        ('"curt"', '"terse"'),
        ("Grade $", "Mark $"),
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


def test_an_assigned_attribute_hides_no_variable_of_its_name():
    def making(cutoff):
        def score(trial):
            trial.cutoff = cutoff

        return score

    assert key(making(0.5)) != key(making(0.9))


def test_code_that_cannot_be_read_is_refused_with_the_mend():
    class Unbound:
        @property
        def __class__(self):
            raise RuntimeError("outside of a request")

    proxy = Unbound()
    with pytest.raises(InputError, match=r"outside of a request.*scorer="):
        key(lambda trial: proxy)
