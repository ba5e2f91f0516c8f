import io
from pathlib import Path

import pytest


def test_a_plate_goes_out_and_comes_back_with_no_further_flags(goodarm):
    Path("arms.csv").write_text("ligand,base,cost\nXPhos,MTBD,3\nSPhos,P2Et,5\n")
    goodarm("new s.db --arms-file arms.csv --arm-column ligand,base --above 40 --bounded 0 100 --seed 0")
    assert "4 trials" in goodarm("ask s.db -n 4 --out plate.csv").out
    assert "never overwritten" in goodarm("ask s.db -n 4 --out plate.csv").error
    header, first, *rest = Path("plate.csv").read_text().splitlines()
    assert header == "id,arm,ligand,base,cost,result,study"
    Path("plate.csv").write_text("\n".join([header, first.replace(",,", ",52.8%,"), *rest]))
    assert goodarm("tell s.db --file plate.csv").out.startswith("Took 1 new result (3 empty).\nUndecided after 1 trial")
    assert goodarm("tell s.db --file plate.csv").out.startswith("Took 0 new results (1 already known, 3 empty).")
    assert [trial["id"] for trial in goodarm("ask s.db --pending --json").json["trials"]] == [2, 3, 4]
    assert ",told,52.8," in goodarm("export s.db").out


def test_a_file_is_recorded_once(goodarm):
    Path("t.csv").write_text("day,arm,y\n1,a,1\n1,b,0\n")
    goodarm("new s.db --arms a,b --above 0.5 --binary")
    assert goodarm("record s.db --file t.csv --value-column y --json").json["trials"] == 2
    assert "could count twice" in goodarm("record s.db --file t.csv --value-column y").error


def test_analyze_reads_standard_input_says_what_it_picked_and_gates(goodarm, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"model;ok\n" + b"a;no\n" * 30)))
    printed = goodarm("analyze - --above 0.5 --binary --check --json")
    assert (printed.status, printed.json["verdict"]) == (3, "none")
    assert '"model"' in printed.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tell s.db", "nothing to tell"),
        ("tell s.db 1 2 --file p.csv", "cannot be used together"),
        ("tell s.db 1 2 --clip", "only with --file"),
        ("record s.db a", "nothing to record"),
        ("record s.db a 1 --key-column k", "only with --file"),
        ("analyze missing.csv --above 0.5 --binary", "missing.csv"),
        ("analyze missing.csv --above 0.5 --sigma 1,2", "no order"),
    ],
)
def test_a_muddled_line_is_refused(goodarm, line, message):
    printed = goodarm(line)
    assert printed.status == 2
    assert message in printed.error
