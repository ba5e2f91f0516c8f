"""Each shell names a message's settings in its own way, and nothing else in the message changes."""

import ast
import json
import pickle
import re
import shlex
import warnings
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.cli.wording import COMMAND
from goodarm.errors import ChoiceError
from goodarm.settings import SETTINGS
from goodarm.web.wording import API, PAGE
from goodarm.wording import PYTHON, Message, action, quote, setting, settings_named
from tests.support.serving import client_for, home_client
from tests.web.withheld import TIMEOUTS, lopsided, spoiled, too_noisy

SOURCE = Path(ga.__file__).parent
SHELLS = [PYTHON, COMMAND, PAGE, API]
FLAG = re.compile(r"(?<![-\w])--(?!benchmark-)[a-z][a-z-]*\b")  # other tools' flags are none of ours
MARK = re.compile("[\ufdd0\ufdd1]|\\\\ufdd[01]")
NODES = {path: list(ast.walk(ast.parse(path.read_text("utf-8")))) for path in SOURCE.rglob("*.py")}


def test_no_string_below_the_command_names_a_flag():
    found = []
    for path, nodes in NODES.items():
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = (str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        found += [(path.name, text) for text in texts if FLAG.search(text) and path.parent.name != "cli"]
    assert found == []


def named_in_the_source(function):
    calls = [node for nodes in NODES.values() for node in nodes if isinstance(node, ast.Call)]
    firsts = [call.args[0] for call in calls if getattr(call.func, "id", None) == function]
    return {first.value for first in firsts if isinstance(first, ast.Constant)}


@pytest.mark.parametrize("shell", SHELLS)
def test_every_shell_has_words_for_every_action_and_term(shell):
    assert {"tell", "amend"} <= named_in_the_source("action") <= shell.actions.keys()
    assert {"failed"} <= named_in_the_source("term") <= shell.terms.keys()


def test_every_setting_that_a_message_names_is_a_flag_of_some_command(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    for command in ("tell", "run", "record", "amend", "analyze", "simulate", "plan", "serve", "reproduce", "shares"):
        main([command, "--help"])
    main(["cache", "prune", "--help"])
    flags = set(FLAG.findall(capsys.readouterr().out))
    assert {COMMAND.name(name) for name in {*named_in_the_source("setting"), *SETTINGS}} - flags == set()


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        (
            setting("value_column", "net yield"),
            [
                'value_column="net yield"',
                "--value-column 'net yield'",
                '“Results are in” "net yield"',
                '"value_column": "net yield"',
            ],
        ),
        (
            setting("bounded", ...),
            ["Bounded(low, high)", "--bounded LOW HIGH", "“A number within limits”", '"bounded"'],
        ),
        (
            setting("cumulative", False),
            ["cumulative=False", "--no-cumulative", "“Counts are new trials in each row”", '"cumulative": false'],
        ),
        (action("amend"), ["with study.amend", "with goodarm amend", "in the Results tab", "with POST /api/amend"]),
    ],
)
def test_a_mark_in_each_shell(mark, words):
    assert [shell(mark) for shell in SHELLS] == words


@pytest.mark.parametrize("name", ["a b", "$(reboot)", "it's", 'say "no"', "*", "-x", "é;ü", "a\\b", "x,y"])
def test_a_mend_can_be_pasted(name):
    mark = setting("where", [f"{name}=1", "b!="])
    assert shlex.split(COMMAND(mark)) == ["--where", f"{name}=1", "--where", "b!="]
    assert ast.literal_eval(PYTHON(mark).removeprefix("where=")) == [f"{name}=1", "b!="]


def test_a_word_with_a_comma_is_never_offered_as_two():
    mark = setting("missing", ["lost, sorry"])
    assert (PYTHON(mark), COMMAND(mark)) == ('missing=["lost, sorry"]', "--missing WORD")


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("name", [setting("split"), action("tell"), "--final, give value_column"])
def test_a_users_text_is_never_reworded(shell, name):
    message = Message(f"{quote(name)}: {setting('ignore', name)}")
    assert shell(message).startswith(f"{quote(name)}: ")
    assert settings_named(message) == ["ignore"]
    assert shell.within({"arm": name}) == {"arm": name}


def test_a_mark_that_no_shell_knows_is_shown_by_its_name():
    assert [shell(action("archive")) for shell in SHELLS] == ["archive"] * 4


def test_an_arm_named_like_a_mark_stays_as_it_is_in_a_result():
    result = too_noisy(name := setting("split")).result().worded(COMMAND)
    assert "split" not in settings_named(result.sentence)
    assert quote(name) in result.withheld
    assert result.to_dict()["arms"][0]["arm"] == name


def test_errors_and_results_keep_their_marks_on_the_way_to_another_process():
    error = pickle.loads(pickle.dumps(ChoiceError("It is empty.", {"Fill it": {"fill_down": True}})))
    assert str(error) == "It is empty. To go on, give fill_down=True (fill it)."
    assert COMMAND(error) == "It is empty. To go on, give --fill-down (fill it)."
    assert "--split any" in pickle.loads(pickle.dumps(lopsided().result())).worded(COMMAND).withheld


def test_every_choice_of_a_refusal_works_as_the_command_words_it(tmp_path, capsys):
    rows = "".join(f"a,top speed,{at},{at % 3}\na,it's,{at},{at % 2}\n" for at in range(5))
    (file := tmp_path / "t.csv").write_text("arm,metric name,car,y\n" + rows)
    command = ["analyze", str(file), "--above", "1", "--normal", "--arm-column", "arm", "--value-column", "y"]
    assert main(command) == 2
    mends = re.findall(r"(?:give|or) (--.*?) \(", capsys.readouterr().err)
    assert [main([*command, *shlex.split(mend)]) for mend in mends] == [0, 0, 0]


MENDS = {
    lopsided: ['split="any"', "--split any", "“Intended shares”", '"split": "any"'],
    spoiled: ['blanks="skip"', "--blanks skip", "“Empty results”", '"blanks": "skip"'],
    too_noisy: ["Normal()", "--normal", "“A number with bell-shaped noise”", '"normal": true'],
}


@pytest.mark.slow
@pytest.mark.parametrize("make", MENDS)
def test_a_withheld_verdict_reaches_each_shell_in_its_own_words(make, tmp_path, capsys, monkeypatch):
    def printed(command, *words):
        assert main([command, str(tmp_path / "s.db"), *words]) == 0
        return capsys.readouterr().out

    monkeypatch.setattr("goodarm.study.survey.PATIENCE", 60)  # or a busy machine lists the study unread
    with make(storage=tmp_path / "s.db") as study, home_client(tmp_path) as home:
        result, client = study.result(), client_for(study)
        printed("report", "--out", str(tmp_path / "r.html"))
        shown = [
            [result.withheld, result.sentence, str(result), repr(result), result.to_dict()["withheld"]],
            [printed("status"), json.loads(printed("status", "--json"))["withheld"], (tmp_path / "r.html").read_text()],
            [
                client.get("/page/state").json()["summary"],
                client.get("/page/report.html").text,
                home.get("/page/studies").json()["studies"][0]["withheld"],
            ],
            [client.get("/api/result").json()["withheld"], home.get("/api/studies").json()["studies"][0]["withheld"]],
        ]
    for mend, texts in zip(MENDS[make], shown, strict=True):
        assert [(mend in text, MARK.search(text)) for text in texts] == [(True, None)] * len(texts)


def test_warnings_receipts_and_errors_reach_python_and_the_command_in_their_own_words(tmp_path, capsys):
    (file := tmp_path / "t.csv").write_bytes("arm,y\ncafé au lait,1\ncafé au lait,0\n".encode("cp1252"))
    (gaps := tmp_path / "gaps.csv").write_bytes(TIMEOUTS)
    question = {"goal": ga.Above(0.5), "outcome": ga.Binary()}
    with warnings.catch_warnings(record=True, action="always") as caught:
        result = ga.analyze(file, **question)
    receipt = ga.Study(["café au lait"], **question).record_file(file)
    for notes in ([str(each.message) for each in caught], result.notes, result.to_dict()["notes"], receipt.notes):
        assert any(note.endswith("or give encoding.") for note in notes)
        assert not MARK.search("".join(notes))
    with pytest.raises(ga.InputError, match='blanks="skip"') as refused:
        ga.Study(["a", "b"], goal=ga.Below(40), outcome=ga.Bounded(0, 100)).record_file(gaps)
    assert not MARK.search(repr(refused.value))

    stored = str(tmp_path / "s.db")
    assert main(["new", stored, "--arms", "café au lait", "--above", "0.5", "--binary"]) == 0
    for command in (["analyze", str(file), "--above", "0.5", "--binary", "--json"], ["record", stored, "--file", file]):
        assert main(list(map(str, command))) == 0
        printed = capsys.readouterr()
        assert "or give --encoding." in printed.err
        assert not MARK.search(printed.out + printed.err)


def test_the_help_and_the_interfaces_description_hold_no_mark(tmp_path, capsys):
    for command in ("run", "analyze", "plan"):
        main([command, "--help"])
    with home_client(tmp_path) as home:
        pages = [home.get(path).text for path in ("/openapi.json", "/new", "/file")]
    assert not MARK.search("".join([capsys.readouterr().out, *pages]))
