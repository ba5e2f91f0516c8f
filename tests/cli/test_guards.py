import sys

import pytest

GUARD = "--guard 'heavy metals --below 2 --bounded 0 20'"


def test_a_study_is_told_its_guards(goodarm):
    assert 'guard "heavy metals" mean below 2' in goodarm(f"new s.db --arms a --above 40 --bounded 0 100 {GUARD}").out
    goodarm("ask s.db")
    assert 'lacks its "heavy metals"' in goodarm("tell s.db 1 52").error
    goodarm("tell s.db 1 52 --column 'heavy metals=1.5'")
    assert goodarm("status s.db --json").json["guards"]["heavy metals"]["arms"][0]["mean"] == pytest.approx(1.5)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("--below 2", "Give a name"),
        ("x --below 2", 'The guard "x": There is no outcome'),
        ("x --belo 2", 'The guard "x": No such option'),
        ('x --beats "a', 'The guard "x": No closing quotation'),
    ],
)
def test_a_guard_that_cannot_be_read_is_refused(goodarm, text, words):
    assert words in goodarm(f"new s.db --arms a --above 0.5 --binary --guard='{text}'").error


def test_a_file_is_analysed_and_simulated_with_a_guard(goodarm, tmp_path):
    (tmp_path / "r.csv").write_text("arm,y,heavy metals\n" + "a,90,19\na,91,18\n" * 20)
    assert '"a" failed the guard "heavy metals"' in goodarm(f"analyze r.csv --above 40 --bounded 0 100 {GUARD}").out
    runs = goodarm(f"simulate --data r.csv --above 40 --bounded 0 100 {GUARD} --runs 3 --json").json["results"][0]
    assert runs["runs"] == 3


def test_a_program_prints_its_guards_beside_its_value(goodarm, tmp_path):
    (tmp_path / "p.py").write_text("""print('{"value": 90, "heavy metals": 19, "lot": "x"}')""")
    command = f"run --arms a --above 40 --bounded 0 100 {GUARD} --json -- '{sys.executable}' -S p.py {{arm}}"
    assert goodarm(command).json["guards"]["heavy metals"]["failed"] == ["a"]
    (tmp_path / "p.py").write_text("print(90)")
    assert 'JSON such as {"value": 1, "heavy metals": 1}' in goodarm(command).err
