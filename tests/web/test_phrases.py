"""The page advises nothing that it does not offer."""

import ast
import re
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.web.phrases import PHRASES, for_page
from goodarm.web.preview.words import plainly
from goodarm.wording import quote
from tests.support.serving import client_for

SOURCE = Path(ga.__file__).parent
JARGON = re.compile(r"--[a-z]|\b(tell|told|amend|cancelled|never run|history shows)\b|\w\(\)|\b(set|max)_[a-z]|=True")
SPEAKING = [
    *("study/requests.py", "study/desk.py", "study/history.py", "views/sentence.py", "views/news.py"),
    *("views/premises.py", "study/diagnostics/cautions.py", "study/diagnostics/replicates.py"),
    *("study/summary.py", "study/premises/counts.py", "study/premises/live.py", "study/premises/spreads.py"),
]


def messages(path):
    """Yield each string of a few words in a module, but for its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    passed = {node.value for node in nodes if isinstance(node, ast.Expr)}
    passed |= {part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values}
    for node in nodes:
        if isinstance(node, ast.JoinedStr | ast.Constant) and node not in passed:
            parts = getattr(node, "values", [node])
            text = "".join(str(part.value) if isinstance(part, ast.Constant) else "it" for part in parts)
            if text.count(" ") > 1:
                yield text


@pytest.mark.parametrize("module", SPEAKING)
def test_no_message_of_a_study_reaches_the_page_with_a_command_in_it(module):
    reworded = [for_page(message) for message in messages(SOURCE / module)]
    assert reworded
    assert [message for message in reworded if JARGON.search(message)] == []


def test_every_phrase_is_still_one_of_the_librarys():
    modules = [path for path in SOURCE.rglob("*.py") if not {"web", "cli", "core", "papers"} & {path.parent.name}]
    said = "\n".join(message for path in modules for message in messages(path))
    assembled = {"was cancelled.", "was failed.", "is now cancelled.", "is now failed."}
    assembled.add("tell them, or close them as spoiled or never run")
    assembled |= {"max_arms is", "The baseline is", "give blocks=True (--blocks), in a new study"}
    assert {phrase for phrase in PHRASES if phrase not in said} == assembled


def test_the_json_interface_keeps_the_librarys_words():
    client = client_for(study := ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), budget=1))
    study.ask()
    mark = {"study": client.get("/page/state").json()["study"]}
    assert client.post("/api/ask").json()["error"].endswith("Raise it with amend --budget or set_budget.")
    assert client.post("/page/ask", json={}, params=mark).json()["error"].endswith("Raise it in the History tab.")


@pytest.mark.parametrize("reword", [for_page, plainly])
@pytest.mark.parametrize(
    "name", ['say "no" if sigma is high', '"Hi" was failed.', 'cc -DX="1" --final. Or --fast', "sigma is"]
)
@pytest.mark.parametrize("form", ["Trial 2, of {}, {}", "Trial 2 ({}) {}"])
def test_a_name_is_not_reworded_in_brackets_or_with_quotes_of_its_own(reword, name, form):
    assert reword(form.format(quote(name), "was failed.")) == form.format(quote(name), "was already marked as spoiled.")
