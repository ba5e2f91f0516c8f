"""--summary, and what --check says of a gate that fails."""

from pathlib import Path

import pytest

import goodarm as ga

ANALYZE = "analyze t.csv --wide --item-column id --binary --beats old --by -0.02"


@pytest.fixture
def table(goodarm):
    Path("t.csv").write_text(text := "id,old,new\n" + "".join(f"q{n:02},1,{n % 2}\n" for n in range(80)))
    return text


def test_a_failed_check_says_why_on_standard_error_and_in_the_summary(goodarm, table):
    printed = goodarm(f"{ANALYZE} --check --json --summary s.md")
    assert (printed.status, printed.json["verdict"]) == (3, "none")
    assert "40 got worse and 0 better" in " ".join(printed.err.split())
    assert "\n  q00     0    1\n" in printed.err
    assert "| `q00` | 0 | 1 |" in Path("s.md").read_text(encoding="utf-8")


def test_the_data_are_refused_as_a_summary_before_any_work(goodarm, table):
    printed = goodarm(f"{ANALYZE} --summary t.csv")
    assert (printed.status, printed.out, Path("t.csv").read_text()) == (2, "", table)
    assert "other than Markdown" in printed.error


def test_status_words_the_next_step_as_a_command(goodarm):
    with ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), budget=1, storage="s.db") as study:
        study.tell(study.ask(), 1)
    printed = goodarm("status s.db --check --summary s.md")
    assert printed.status == 4
    assert "raise it with goodarm amend --budget" in " ".join(printed.err.split())
    assert "with goodarm amend `--budget`" in Path("s.md").read_text(encoding="utf-8")
    assert goodarm("status s.db --summary s.db").status == 2
