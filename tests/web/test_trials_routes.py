"""What the Trials tab is told, without a browser."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from html import unescape

import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.outcomes.typed import parse_result
from goodarm.tables import Upload
from goodarm.views.news import IS_WITHHELD
from tests.support.serving import client_for, stored_study


def post(client, route, **body):
    return client.post(f"/page/{route}", json=body, params={"study": state(client)["study"]}).json()


def state(client):
    return client.get("/page/state").json()


def tell(client, id_, value):
    return post(client, "tell", results=[{"id": id_, "value": value}])


@pytest.mark.slow
def test_a_key_asks_once_among_servers_and_after_a_restart(tmp_path):
    path = stored_study(tmp_path)
    with ga.Study.open(path) as one, ga.Study.open(path) as other, ThreadPoolExecutor() as pool:
        clients = [client_for(one), client_for(other)]
        request = {"n": 3, "key": "k"}
        one.ask()
        answers = list(pool.map(lambda client: post(client, "ask", **request), clients * 2))
    with ga.Study.open(path) as again:
        answers.append(post(client := client_for(again), "ask", **request))
        assert answers == [{"said": ["Asked for trials 2 to 4."], "first": 2, "last": 4}] * 5
        assert post(client, "ask", **request | {"key": "other"})["first"] == 5


def test_a_key_records_once():
    client = client_for(study := ga.Study(["a"], goal=ga.Above(40), outcome=ga.Bounded(0, 100)))
    request = {"arm": "a", "value": "7"}
    for key in ("one", "two", "one"):
        assert post(client, "record", key=key, **request) == {"said": ['Recorded 7 for "a".']}
    assert study.result().trials == 2


@pytest.mark.parametrize(("first", "second"), [("not run", "spoiled"), ("spoiled", "not run"), ("not run", "7")])
def test_a_trial_that_was_closed_another_way_is_a_conflict(first, second):
    client = client_for(study := ga.Study(["a"], goal=ga.Above(40), outcome=ga.Bounded(0, 100)))
    study.ask()
    assert tell(client, 1, first) == tell(client, 1, first) == {"said": [f"Saved trial 1 as {first}."]}
    assert tell(client, 1, second)["error"] == (
        f"Trial 1 was already marked as {first}. To change that, correct it in the Results tab. Nothing was recorded."
    )


@pytest.mark.parametrize(
    ("outcome", "typed", "answer"),
    [
        (ga.Bounded(0, 100), "52 %", "Saved 52 for"),
        (ga.Bounded(0, 100), "0,5%", "Saved 0.5 for"),
        (ga.Bounded(0, 1), "52,8\N{NO-BREAK SPACE}%", "Saved 0.528 for"),
        (ga.Bounded(0, 100), "104%", "outside the range"),
        (ga.Bounded(0, 100), "5%%", "cannot be read"),
        (ga.Normal(), "52%", "Write 52 or 0.52, without the % sign."),
        (ga.Binary(), "100%", "cannot be read"),
    ],
)
def test_a_percentage_is_taken_where_the_range_says_what_it_means(outcome, typed, answer):
    client = client_for(study := ga.Study(["a"], goal=ga.Above(0.6), outcome=outcome))
    study.ask()
    assert answer in str(tell(client, 1, typed))
    assert study.export()["value"].to_list() == [float(answer.split()[1]) if "Saved" in answer else None]


@pytest.mark.parametrize(
    ("settings", "held_up"),
    [
        ({"goal": ga.NearBest(1)}, {2: 2, 4: 1, 5: 1, 7: 0, 8: 0}),
        ({"goal": ga.NearBest(1), "blocks": True}, {2: 3, 4: 3, 5: 1, 7: 1, 8: 1}),
        ({"goal": ga.Above(40), "method": "uniform"}, {2: 1, 4: 1, 5: 0, 7: 0, 8: 0}),
    ],
)
def test_each_pending_trial_knows_how_many_results_wait_for_it(settings, held_up):
    study = ga.Study(["a", "b"], outcome=ga.Bounded(0, 100), seed=0, **settings)
    study.ask_batch(4)
    study.ask_batch(4)
    study.tell_batch({1: 50, 3: 50, 6: 50})
    assert {row["id"]: row["holds_up"] for row in state(client_for(study))["pending"]} == held_up


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"goal": ga.NearBest(1)}, "Results 3 and 6 wait for trials 2, 4 and 5. A result counts once all earlier"),
        ({"goal": ga.NearBest(1), "blocks": True}, "Results 1, 3 and 6 wait for trials 2, 4, 5, 7 and 8. A block"),
        ({"goal": ga.Above(40), "method": "uniform"}, "waits for trials 2 and 4. A result counts once all earlier"),
    ],
)
def test_the_page_says_which_results_wait_for_which(settings, said):
    study = ga.Study(["a", "b"], outcome=ga.Bounded(0, 100), seed=0, **settings)
    study.ask_batch(4)
    study.ask_batch(4)
    assert state(client := client_for(study))["waits"] == ""
    study.tell_batch({1: 50, 3: 50, 6: 50})
    assert said in state(client)["waits"]


@pytest.mark.parametrize("outcome", [ga.Bounded(0, 100), ga.Bounded(0, 1), ga.Normal()], ids=repr)
@pytest.mark.parametrize("word", ["failed", " FAILED", "true", "False", "pass"])
@pytest.mark.slow
def test_a_word_that_could_mean_a_number_is_a_question_wherever_it_is_typed(tmp_path, capsys, outcome, word):
    with ga.Study(["a"], goal=ga.Above(0.6), outcome=outcome, storage=(path := tmp_path / "s.db")) as study:
        study.tell(study.ask_batch(2)[0], 0.5)
        answers = [
            tell(client := client_for(study), 2, word),
            post(client, "correct", id=1, seen="0.5", value=word),
            post(client, "record", arm="a", value=word, key="k"),
        ]
        assert all("?" in answer["error"] for answer in answers)
        for command, about in (("tell", "2"), ("amend", "1"), ("record", "a")):
            assert main([command, str(path), about, word]) == 2
            assert "?" in capsys.readouterr().err
        assert study.export().select("status", "value").rows() == [("told", 0.5), ("pending", None)]


def test_a_sheet_of_yields_takes_failed_for_spoiled_and_refuses_true():
    study = ga.Study(["a"], goal=ga.Above(40), outcome=ga.Bounded(0, 100))
    study.ask_batch(2)
    with pytest.raises(ga.InputError, match=r"(?i)true"):
        study.tell_file(Upload("s.csv", b"id,arm,result\n1,a,50\n2,a,true\n"))
    study.tell_file(Upload("s.csv", b"id,arm,result\n1,a,50\n2,a,failed\n"))
    assert study.export()["status"].to_list() == ["told", "failed"]


@pytest.mark.parametrize(("outcome", "value"), [(ga.Binary(), 1), (ga.Bounded(0, 1), 1), (ga.Bounded(0, 100), None)])
def test_a_program_may_print_true_for_a_pass_or_a_full_score_but_not_for_a_yield(outcome, value):
    assert parse_result("True", outcome) == value


def test_a_pass_or_a_fail_is_called_so_in_answers_and_in_the_history():
    guards = {"safe": (ga.Above(0.5), ga.Binary())}
    client = client_for(study := ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), guards=guards))
    study.ask_batch(3)
    entries = [{"id": id_, "value": value, "columns": {"safe": "1"}} for id_, value in enumerate("010", 1)]
    assert post(client, "tell", results=entries[:1])["said"] == ["Saved fail (safe pass) for trial 1."]
    assert "has the result fail (safe pass)." in post(client, "tell", results=[entries[1] | {"id": 1}])["error"]
    assert "Give pass or fail." in tell(client, 2, "2")["error"]
    post(client, "tell", results=entries[1:])
    newest, oldest = client.get("/page/history").json()["changes"]
    assert newest["values"] == ["Trial 2: pass (safe pass)", "Trial 3: fail (safe pass)"]
    assert oldest["did"] == 'Saved trial 1, of "a", as fail (safe pass).'


def test_only_a_verdict_that_stands_says_to_stop():
    client = client_for(study := ga.Study(["a", "b"], goal=ga.Above(0), outcome=ga.Normal(1), seed=0))
    other = {"a": "b", "b": "a"}[study.ask().arm]
    assert state(client)["stop"] is None
    study.record(other, [5, 5])
    assert state(client)["stop"].startswith("The answer is proven. The 1 pending trial need not be run")
    assert state(client)["headline"] == {"tone": "found", "word": "Found", "arm": other}
    assert "needs no more trials" in post(client, "ask")["said"][-1]
    study.record(other, [-5] * 50)
    assert state(client)["stop"].endswith("Until then it leaves out 50 later results.")
    tell(client, 4, "not run")
    assert (state(client)["proven"], state(client)["headline"]["word"]) == (False, "Withheld")
    assert post(client, "ask")["said"] == ["Asked for trial 55.", IS_WITHHELD]


def test_the_verdicts_stamp_changes_with_its_good_arms_so_that_old_news_of_it_goes():
    client = client_for(study := ga.Study(["a", "b"], goal=ga.Above(0, label_all=True), outcome=ga.Normal(1)))
    study.record("a", [50])
    study.record("b", [9])
    before = state(client)
    study.amend(2, -9)
    assert (study.result().arm, study.result().good) == ("a", ["a"])
    assert state(client)["verdict"] != before["verdict"]


def test_the_report_has_the_name_and_the_date_and_counts_no_spoiled_trial_as_failed(tmp_path):
    with ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary(), storage=tmp_path / "<b>seals.db") as study:
        study.fail(study.ask())
        study.tell(study.ask(), 1)
        report = client_for(study).get("/page/report.html").text
    assert "<title>&lt;b&gt;seals · " in report
    written = datetime.fromisoformat(report.split('<time datetime="')[1].split('"')[0])
    assert abs(datetime.now().astimezone() - written) < timedelta(hours=1)
    assert "<dt>no result</dt><dd>1</dd>" in report
    assert "failed" not in unescape(report).lower()


def test_any_arm_of_many_is_suggested():
    client = client_for(ga.Study([f"Arm {n}" for n in range(900)], goal=ga.Above(0.5), outcome=ga.Binary()))
    query = {"study": state(client)["study"], "having": "arm 899"}
    assert client.get("/page/names", params=query).json() == ["Arm 899"]
