import sys

import pytest

ANALYZE = "analyze ab.csv --binary --successes-column successes --total-column total"
NEW = "new s.db --arms old,a,b --seed 0"


def write_counts(path, **successes):
    rows = "".join(f"{arm},{count},1000\n" for arm, count in successes.items())
    (path / "ab.csv").write_text(f"arm,successes,total\n{rows}")


@pytest.mark.parametrize(
    ("flags", "status", "claim"),
    [
        ("--beats old", 0, '"new" is better than "old",'),
        ("--beats old --by 7%", 0, '"new" is better than "old" by more than 7%'),
        ("--beats old --by 0.5", 3, 'no arm is better than "old" by more than 0.5'),
        ("--beats old --by 0.2", 4, "Undecided"),
        ("--beats old --by 50% --tolerance 40%", 0, "by more than 10%"),
        ("--beats old --by -0.1 --cheapest --costs old=3,new=2,same=1", 0, '"same" is at most 0.1 worse'),
        ("--beats new --by -5%", 3, 'every other arm is at least 5% worse than "new"'),
        ("--beats new --minimize --label-all", 0, "2 arms, led by"),
        ("--near-best 0.1 --top 2", 0, "are the best 2, to within 0.1"),
    ],
)
def test_the_flags_put_the_question_and_check_gives_its_answer(goodarm, tmp_path, flags, status, claim):
    write_counts(tmp_path, old=400, new=600, same=401)
    printed = goodarm(f"{ANALYZE} --check {flags}")
    assert printed.status == status
    assert claim in printed.out


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--above 1 --by 2", "--by applies only with --beats"),
        ("--above 1 --top 2", "--top applies only with --near-best"),
        ("--above 1 --tolerance 2%", "--tolerance in percent applies only with --beats"),
        ("--near-best 1 --cheapest", "--cheapest applies only with"),
        ("--above 1 --beats old", "cannot be used together"),
        ("--beats Old", 'The control "Old" is none of the arms'),
        ("--beats old --by five%", '--by: "five%" is not a number'),
        ("--beats old --by 5% --tolerance 1", "Give both with %"),
        ("--beats old --pooled", "--pooled applies only with --normal"),
        ("--beats old --cheapest", "needs the price"),
        ("--beats old --costs 1,2", "2 costs for 3 arms"),
        ("--beats old --costs old=1,a=-2,b=1", 'The cost of "a"'),
        ("--beats old --costs old=1,a=2,b", 'no number for "b"'),
        ("--beats old --costs old=1,a=2,a=3", 'two numbers for "a"'),
        ("--beats old --max-cost 5", "needs the price"),
        ("--beats old --block-size 1", "--block-size"),
        ("--above 1 --blocks --stopping glr", '"glr"'),
    ],
)
def test_a_question_that_makes_no_sense_is_refused_before_it_is_stored(goodarm, tmp_path, flags, cause):
    assert cause in goodarm(f"{NEW} --sigma 1 {flags}").error
    assert not (tmp_path / "s.db").exists()


def test_a_files_arms_are_priced_by_name_only(goodarm, tmp_path):
    write_counts(tmp_path, **{"old": 400, '"a, b=c"': 600})
    assert "no order" in goodarm(f"{ANALYZE} --beats old --costs 1,2").error
    assert goodarm(f"{ANALYZE} --beats old --costs 'a, b=c=2, old=1' --json").json["cost"] == 3000


def test_ask_gives_a_whole_block_with_the_control(goodarm):
    assert "in blocks" in goodarm(f"{NEW} --beats old --normal --pooled --blocks").out
    rows = [line.split("\t") for line in goodarm("ask s.db").out.splitlines()]
    assert [block for _, _, block in rows] == ["1"] * 6
    assert "old" in [arm for _, arm, _ in rows]
    assert [trial["block"] for trial in goodarm("ask s.db -n 3 --json").json["trials"]] == [2] * 3
    assert "one trial alone" in goodarm("ask s.db -n 1").error


def test_arms_are_priced_added_and_retired_and_the_spending_limit_moves(goodarm):
    goodarm(f"{NEW} --beats old --binary --costs 1,1,1 --max-cost 4 --max-arms 4")
    assert len(goodarm("ask s.db -n 9 --json").json["trials"]) == 4
    assert "--max-cost" in goodarm("ask s.db").error
    assert "cost" in goodarm("amend s.db --add-arm c").error
    assert "--add-arm" in goodarm("amend s.db --retire-arm a --cost 2").error
    assert "is the control" in goodarm("amend s.db --retire-arm old").error
    assert goodarm("amend s.db --max-cost 100").status == goodarm("amend s.db --add-arm c --cost 2").status == 0
    assert goodarm("amend s.db --retire-arm a --json").json["retired"] == ["a"]
    assert {trial["arm"] for trial in goodarm("ask s.db -n 30 --json").json["trials"]} == {"old", "b", "c"}
    assert "max cost 100" in goodarm("status s.db").out


def test_run_fills_in_the_block_whose_level_then_cancels(goodarm):
    code = 'import sys; print(100 * int(sys.argv[1]) + 5 * (sys.argv[2] == "b"))'
    command = f"{sys.executable} -Sc '{code}' {{block}} {{arm}}"
    line = f"run --arms a,b --beats a --sigma 2 --seed 0 --json BLOCKS -- {command}"
    result = goodarm(line.replace("BLOCKS", "--block-size 2")).json
    assert (result["arm"], result["arms"][1]["difference"]) == ("b", pytest.approx(5))
    assert result["arms"][0]["mean"] > 100
    assert "{block} applies only with --blocks" in goodarm(line.replace("BLOCKS", "")).error
