"""Every change of content changes the hash, nothing else does, and what cannot be read is refused."""

import dataclasses
import datetime
import enum
import functools
import os
import re
import subprocess
import sys
import threading
from collections import namedtuple
from decimal import Decimal
from pathlib import Path
from types import ModuleType

import numpy as np
import polars as pl
import pydantic
import pytest

import goodarm as ga
from goodarm.runners.cache.code import release
from goodarm.runners.cache.digest import Digester
from goodarm.runners.cache.files import Files


def digest(value):
    return Digester(Files())(value, "It").digest


def made(source, **scope):
    exec(source, scope)
    return scope["f"]


class Hiding:
    def __init__(self, secret):
        self._secret = secret

    def __repr__(self):
        return "Hiding()"

    def __getstate__(self):
        return {}

    def method(self):
        return self._secret


class Slotted:
    __slots__ = ("_x",)

    def __init__(self, x):
        self._x = x


class Model(pydantic.BaseModel):
    prompt: str = pydantic.Field("", repr=False, exclude=True)
    key: pydantic.SecretStr = pydantic.SecretStr("")
    _private: int = 0


def private(number):
    model = Model()
    model._private = number
    return model


def module(**names):
    made = ModuleType("prompts")
    vars(made).update(names)
    return made


def closure(x):
    return lambda: x


def circle(x):
    ring = [x]
    ring.append(ring)
    return ring


def schema(description):
    return pydantic.create_model("Answer", __module__=__name__, text=(str, pydantic.Field(description=description)))


def record(name, **how):
    return dataclasses.make_dataclass(
        "Config", [(name, int, dataclasses.field(**how))], namespace={"__module__": __name__}
    )


ONE_LINE = [lambda x: x + 1, lambda x: x + 2]
CHANGES = {
    "1 and '1' as keys": lambda i: {[1, "1"][i]: 0},
    "1 and 1.0": lambda i: [1, 1.0][i],
    "1 and True": lambda i: [1, True][i],
    "list and tuple": lambda i: [[1], (1,)][i],
    "text and bytes": lambda i: ["a", b"a"][i],
    "the order of a dict": lambda i: [{"A": 1, "B": 2}, {"B": 2, "A": 1}][i],
    "a huge number": lambda i: 10**5000 + i,
    "a set": lambda i: {"a", frozenset({i})},
    "a circle": circle,
    "the middle of an array": lambda i: np.arange(5000) == 2500 + i,
    "an array's shape": lambda i: np.zeros([(2, 3), (3, 2)][i]),
    "the middle of a frame": lambda i: pl.DataFrame({"x": np.arange(500) == 250 + i}),
    "a date": lambda i: datetime.date(2020, 1, 1 + i),
    "a decimal": lambda i: Decimal(i),
    "a long pattern": lambda i: re.compile("a" * 500 + str(i)),
    "private state": Hiding,
    "slots": Slotted,
    "a bound method": lambda i: Hiding(i).method,
    "a built-in method": lambda i: f"{i} {{}}".format,
    "a partial": lambda i: functools.partial(round, ndigits=i),
    "a library's function": lambda i: [np.mean, np.median][i],
    "an enum's value": lambda i: enum.Enum("Tone", {"KIND": i}).KIND,
    "a tuple's field names": lambda i: namedtuple("Pair", "ab"[i])(1),
    "a dataclass's field names": lambda i: record("ab"[i])(1),
    "a field that is not compared": lambda i: record("a", compare=False, repr=False)(i),
    "pydantic's hidden field": lambda i: Model(prompt=str(i)),
    "pydantic's secret": lambda i: Model(key=str(i)),
    "pydantic's private state": private,
    "pydantic's schema": lambda i: schema(str(i)),
    "lambdas on one line": lambda i: ONE_LINE[i],
    "a closure": closure,
    "a default": lambda i: lambda x=i: x,
    "a keyword's default": lambda i: lambda *, x=i: x,
    "a global": lambda i: made("def f(): return PROMPT", PROMPT=i),
    "a global in a comprehension": lambda i: made("def f(): return [PROMPT for _ in 'a']", PROMPT=i),
    "a helper's helper": lambda i: made(f"def h(): return {i}\ndef g(): return h(), f()\ndef f(): return g()"),
    "a module's name": lambda i: made("def f(): return m.PROMPT", m=module(PROMPT=i)),
    "a module as a whole": lambda i: made("def f(): return getattr(m, 'PROMPT')", m=module(PROMPT=i)),
    "a decorated function": lambda i: functools.cache(closure(i)),
    "a method": lambda i: made(f"class f:\n def __call__(self): return {i}", __name__=__name__)(),
    "a class's constant": lambda i: made(f"class f:\n _PROMPT = {i}", __name__=__name__)(),
    "a property": lambda i: made(f"class f:\n p = property(lambda self: {i})", __name__=__name__)(),
    "a class of a module that is gone": lambda i: made(f"class f:\n PROMPT = {i}")(),
}


@pytest.mark.parametrize("make", CHANGES.values(), ids=CHANGES)
def test_a_change_changes_the_hash_and_making_it_anew_does_not(make):
    assert digest(make(0)) == digest(make(0)) != digest(make(1))


@pytest.mark.slow
def test_hashes_are_the_same_in_every_process():
    code = """if True:
        import random, tests.runners.cache.test_digest as t
        from random import choice
        def grade(x): return x in {"a", "b", "c"} and choice([random.random()])
        print([t.digest(make(0)) for make in t.CHANGES.values()], t.digest([grade, {grade, t.closure, "x", "y"}]))
    """
    root = Path(__file__).parents[3]
    runs = [
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": seed}, cwd=root)
        for seed in "12"
    ]
    assert runs[0] == runs[1]


def test_comments_lines_and_other_names_of_a_module_do_not_count():
    first = made("def f(): return m.OLD", m=module(OLD=1, NEW=1))
    assert digest(first) == digest(made("\n\ndef f():\n  # why\n  return m.OLD", m=module(OLD=1, NEW=2)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: Path("prompts/a.txt"),
        lambda: Path("prompts"),
        lambda: {"prompt": "prompts/a.txt"},
        lambda: made("def f(): return open('prompts/a.txt').read()"),
        lambda: made("def f():\n import prompts.a"),
    ],
)
def test_a_file_counts_by_what_it_holds_in_any_checkout(make, tmp_path, monkeypatch):
    digests = []
    for at, text in enumerate(["one", "one", "two"]):
        (tmp_path / f"{at}/prompts").mkdir(parents=True)
        (tmp_path / f"{at}/prompts/a.txt").write_text(text)
        with monkeypatch.context() as patch:
            patch.chdir(tmp_path / str(at))
            patch.syspath_prepend(tmp_path / str(at))
            digests.append(digest(make()))
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("value", "said"),
    [
        (object(), '"object"'),
        ({"client": Hiding(threading.Lock())}, 'in client > _secret, an object of the class "lock"'),
        ((x for x in "ab"), '"generator"'),
        (made("def f(): return client", client=threading.Lock()), "in global client,"),
        (Path("no/such/file"), "no file or folder"),
        (functools.reduce(lambda inner, _: [inner], range(5000), []), "too deeply"),
    ],
    ids=range(6),
)
def test_what_cannot_be_read_is_refused_with_its_place_and_the_mend(value, said):
    with pytest.raises(ga.InputError, match=f"{said}.*Give in its place"):
        digest(value)


def test_a_package_that_is_installed_anew_under_one_version_has_changed(tmp_path, monkeypatch):
    (info := tmp_path / "our_prompts-0.1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: our_prompts\nVersion: 0.1\n")
    monkeypatch.syspath_prepend(tmp_path)
    releases = []
    for content, script in ["aa", "ab", "ba"]:
        (info / "RECORD").write_text(f"our_prompts/x.py,sha256={content},9\n../../bin/x,sha256={script},9\n")
        releases.append(release.__wrapped__("our_prompts.x"))
    assert releases[0] == releases[1] != releases[2]
