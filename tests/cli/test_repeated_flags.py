"""A flag that a refusal offers can be pasted after those that were given."""

from pathlib import Path


def test_words_and_columns_add_up(goodarm):
    rows = ["1,2,gut,n.b.", "2,3,schlecht,gut", "3,5,k.A.,gut", "4,7,gut,gut"]
    Path("wide.csv").write_text("\n".join(["first,second,a,b", *rows]))
    flags = "--ignore first --ignore second --values gut=1 --values schlecht=0 --missing n.b. --missing k.A."
    printed = goodarm(f"analyze wide.csv --wide --above 0.5 --binary --json {flags}")
    assert {arm["arm"]: (arm["trials"], round(arm["mean"], 2)) for arm in printed.json["arms"]} == {
        "a": (3, 0.67),
        "b": (3, 1),
    }
