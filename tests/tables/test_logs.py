"""What evaluation and benchmark tools write, laid out here as they lay it out."""

import csv
import io
import json
import sys

import polars as pl
import pytest

import goodarm as ga
from goodarm.tables import Upload
from tests.support.tables import read_several

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
ABOVE = {"goal": ga.Above(0.5), "outcome": ga.Binary()}
DATE = "2026-01-02T03-04-05.678901"


def scores(*files, outcome=None, **columns):
    """Return each arm's score on each item of the set, with None for a gap."""
    seen = read_several(list(files), outcome=outcome or ga.Bounded(0, 1), **columns)
    table = {name: [None] * len(seen.items.ids) for name in seen.names}
    for arm, item, value in zip(seen.arms, seen.items.numbers, seen.values, strict=True):
        table[seen.names[arm]][item] = value
    return table


def refusal(*files, **columns):
    with pytest.raises(ga.InputError) as caught:
        scores(*files, **columns)
    return str(caught.value)


def as_json(name, document):
    return Upload(name, json.dumps(document, indent=2).encode())


def harness(folder, metrics, task="sums", filters=("none",), asks="q"):
    folder.mkdir(exist_ok=True)
    lines = [
        {
            "doc_id": at,
            "doc": {"question": f"{asks}{at}", "level": at % 2},
            "filtered_resps": ["4"],
            "filter": name,
            "metrics": list(metrics),
            "doc_hash": f"{asks}{at}",
            **{metric: 1.0 if name == "lax" else value for metric, value in zip(metrics, row, strict=True)},
        }
        for name in filters
        for at, row in enumerate(zip(*metrics.values(), strict=True))
    ]
    path = folder / f"samples_{task}_{DATE}.jsonl"
    path.write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return path


def test_harness_models_are_named_by_their_results_or_their_folders(tmp_path):
    one, other = harness(tmp_path / "org__a", {"acc": [1, 0]}), harness(tmp_path / "org__b", {"acc": [True, True]})
    assert scores(one, other) == {"org__a": [1, 0], "org__b": [1, 1]}
    results = one.with_name(f"results_{DATE}.json")
    summary = {"results": {}, "configs": {}, "n-shot": {}, "n-samples": {"sums": {"effective": 9}}}
    results.write_text(json.dumps({**summary, "model_name": "org/a"}))
    assert scores(one) == scores(results, one) == {"org/a": [1, 0]}
    assert "2 documents, and its run had 9" in ga.analyze(one, **ABOVE).notes[0]
    assert "--log_samples" in refusal(results)


def test_several_metrics_filters_or_tasks_are_the_users_choice(tmp_path):
    path = harness(tmp_path / "m", {"acc": [0, 1], "f1": [0.5, 0], "bleu": [["a", "b"]] * 2}, filters=("strict", "lax"))
    assert "filter=strict" in refusal(path)
    assert 'several scores: "acc", "f1". ' in refusal(path, where="filter=strict")
    assert scores(path, where="filter=strict", value_column="f1") == {"m": [0.5, 0]}
    assert scores(path, ignore="filter", value_column="acc") == {"m": [0.5, 1]}
    tasks = [harness(tmp_path / "n", {"acc": [value] * 2}, task, asks=task) for value, task in enumerate("ab")]
    assert 'ignore="task"' in refusal(*tasks)
    assert scores(*tasks, where="task=b") == {"n": [1, 1]}
    assert scores(*tasks, ignore="task") == {"n": [0, 0, 1, 1]}
    assert scores(*tasks, ignore="task", where="doc.level=1") == {"n": [0, 1]}


def test_one_id_for_different_questions_is_refused(tmp_path):
    files = [harness(tmp_path / name, {"acc": [1]}, asks=name) for name in "ab"]
    assert "not the same question" in refusal(*files)
    assert scores(*files, ignore="content") == {"a": [1], "b": [1]}


def sample(id_, value="C", epoch=1, score=(), **more):
    graded = {} if value is None else {"match": {"value": value, **dict(score)}}
    return {"id": id_, "epoch": epoch, "input": f"q{id_}", "scores": graded, **more}


def inspect_header(samples, model, ids, status):
    dataset = {"sample_ids": ids or [*dict.fromkeys(each["id"] for each in samples)]}
    config = {"epochs": max(each["epoch"] for each in samples)}
    return {"version": 2, "status": status, "eval": {"task": "t", "model": model, "dataset": dataset, "config": config}}


def inspect_json(samples, model="m", ids=None, status="success"):
    return as_json(f"{model}.json", {**inspect_header(samples, model, ids, status), "samples": samples})


def inspect_eval(samples, model="m", ids=None, status="success", compression=zipfile.ZIP_ZSTANDARD):
    names = ["header.json", "summaries.json"]
    if status == "started":
        names = ["_journal/start.json", "_journal/summaries/1.json"]
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        archive.writestr(names[0], json.dumps(inspect_header(samples, model, ids, status)))
        archive.writestr(names[1], json.dumps(samples))
    return Upload(f"{model}.eval", content.getvalue())


@pytest.fixture(params=[inspect_json, inspect_eval])
def inspect(request):
    return request.param


def test_inspect_grades_are_its_own_numbers(inspect):
    log = inspect([sample(at, value) for at, value in enumerate(["C", "I", "P", "N", True, "no", 0.25])])
    assert scores(log) == {"m": [1, 0, 0.5, 0, 1, 0, 0.25]}
    both = inspect([sample(1, {"a": "C", "b": 0.5})])
    assert "several scores" in refusal(both)
    assert scores(both, value_column="match.b") == {"m": [0.5]}
    assert "maybe" in refusal(inspect([sample(1), sample(2, "maybe")]))


@pytest.mark.parametrize(
    "errored",
    [
        sample(2, None, error={"message": "rate limit"}),
        sample(2, "I", error="scored all the same"),
        sample(2, "I", score={"explanation": "Grade not found in model output: hm"}),
        sample(2, float("nan"), score={"reason": "grader_failed"}),
    ],
)
def test_an_inspect_error_is_a_gap_unless_the_user_counts_it(inspect, errored):
    log = inspect([sample(1), errored])
    assert scores(log) == {"m": [1, None]}
    result = ga.analyze(log, **ABOVE)
    assert result.verdict == "undecided"
    assert "1 sample ended in an error" in result.notes[0]
    assert scores(log, values="error=0") == {"m": [1, 0]}


def test_unscored_and_unreached_samples_stay_in_the_set(inspect):
    samples = [sample(1), sample(2, float("nan")), sample(3, invalidation={"author": "x"})]
    log = inspect(samples, ids=[1, 2, 3, 4], status="started")
    assert scores(log) == scores(log, values="error=0") == {"m": [1, None, None, None]}
    assert ga.analyze(log, **ABOVE).verdict == "undecided"
    assert "no sample with a score" in refusal(inspect([sample(1, None, error="down")]))


def test_epochs_are_averaged_only_if_all_have_a_score(inspect):
    log = inspect([sample(1), sample(1, "I", 2), sample(2), sample(2, None, 2, error="down")])
    assert scores(log) == {"m": [0.5, None]}
    assert scores(log, where="epoch=1") == {"m": [1, 1]}
    unscored = inspect([sample(1), sample(1, float("nan"), 2), sample(2), sample(2, "skipped", 2)])
    assert scores(unscored, missing="skipped") == {"m": [None, None]}
    assert ga.analyze(unscored, missing="skipped", **ABOVE).verdict == "undecided"


def test_several_inspect_logs():
    old = inspect_eval([sample(1, "I")], "b", compression=zipfile.ZIP_DEFLATED)
    assert scores(inspect_json([sample(1)], "a"), old) == {"a": [1], "b": [0]}
    runs = inspect_json([sample(1)], "b"), old
    assert "several runs of one arm" in refusal(*runs)
    assert scores(*runs, arm_column="file") == {"b.json": [1], "b.eval": [0]}
    assert "Give one tool's files" in refusal(old, Upload("plain.csv", b"arm,value\na,1\n"))


def test_damaged_logs_are_called_so():
    whole = inspect_eval([sample(1)])
    assert "damaged Inspect log" in refusal(Upload("cut.eval", whole.content[:-30]))
    odd = {**inspect_header([sample(1)], "m", None, "success"), "samples": [3]}
    assert "looks like the output of Inspect" in refusal(as_json("odd.json", odd))


PASSED = {"success": True, "score": 0.75, "failureReason": 0, "gradingResult": {"pass": True}}
FAILED = {"success": False, "score": 0.25, "failureReason": 1, "error": "No match", "gradingResult": {"pass": False}}
ERRORED = {"success": False, "score": 0, "failureReason": 2, "error": "429"}
UNGRADED = {**FAILED, "gradingResult": {"pass": False, "reason": "API error: 429 Too Many Requests"}}


def promptfoo_json(by_prompt, asked):
    results = [
        {
            "promptIdx": column,
            "testIdx": row,
            "provider": {"id": "echo", "label": ""},
            "prompt": {"raw": "…", "label": prompt},
            "testCase": {"vars": {"q": asked[row]}},
            "namedScores": {},
            **result,
        }
        for column, (prompt, some) in enumerate(by_prompt.items())
        for row, result in enumerate(some)
    ]
    return as_json("out.json", {"results": {"version": 3, "stats": {}, "results": results[::-1]}})


def promptfoo_csv(by_prompt, asked):
    def cells(result):
        status = "PASS" if result["success"] else "FAIL" if result["failureReason"] == 1 else "ERROR"
        reason = result.get("gradingResult", {}).get("reason")
        return ["an answer,\nin two lines", status, f"{result['score']:.2f}", "", reason, ""]

    after = ["Status", "Score", "Named Scores", "Grader Reason", "Comment"]
    writer = csv.writer(text := io.StringIO())
    writer.writerow(["q", *(title for prompt in by_prompt for title in (f"[echo] {prompt}", *after))])
    for question, *results in zip(asked, *by_prompt.values(), strict=True):
        writer.writerow([question, *(cell for result in results for cell in cells(result))])
    return Upload("out.csv", text.getvalue().encode())


@pytest.mark.parametrize("promptfoo", [promptfoo_json, promptfoo_csv])
def test_promptfoo_tells_errors_from_failed_tests(promptfoo):
    log = promptfoo({"short": [PASSED, FAILED, ERRORED], "long": [UNGRADED, PASSED, PASSED]}, "xyz")
    assert scores(log, outcome=ga.Binary()) == {"short": [1, 0, None], "long": [None, 1, 1]}
    assert scores(log) == {"short": [0.75, 0.25, None], "long": [None, 0.75, 0.75]}
    repeated = promptfoo({"p": [PASSED, FAILED, PASSED, PASSED]}, "xxyy")
    assert scores(repeated, outcome=ga.Binary()) == {"echo": [0.5, 1]}


@pytest.mark.parametrize(
    "broken",
    [
        {**FAILED, "gradingResult": {"pass": False, "componentResults": [{"metadata": {"graderError": True}}]}},
        {**ERRORED, "failureReason": 0, "error": "No output"},
    ],
)
def test_promptfoo_errors_that_its_failure_reason_hides(broken):
    assert scores(promptfoo_json({"p": [PASSED, broken]}, "xy")) == {"echo": [0.75, None]}


def test_a_promptfoo_csv_that_was_edited_keeps_its_errors_apart():
    text = promptfoo_csv({"p": [PASSED, ERRORED, UNGRADED]}, "xyz").content
    edited = b"My run\r\n\r\n" + text.replace(b"Status,Score", b"STATUS, score ") + b"  \r\n"
    assert scores(Upload("out.csv", edited)) == {"echo": [0.75, None, None]}


def test_promptfoo_csv_of_earlier_versions():
    text = b"q,[a] p,[b] p\nx,[PASS] (1.00) yes,[FAIL] (0.00) no\ny,[ERROR] (0.00) 429,[PASS] (1.00) yes\n"
    assert scores(Upload("old.csv", text)) == {"a": [1, None], "b": [0, 1]}


def first_version(times, codes):
    return {"median": 1, "times": times, "exit_codes": codes}


def second_version(times, codes):
    runs = [
        {"time_wall_clock": {"value": time, "unit": "second"}, "exit_code": code}
        for time, code in zip(times, codes, strict=True)
    ]
    return {"summary": {"time_wall_clock": {"median": 1}}, "measurements": runs}


@pytest.mark.parametrize("runs", [first_version, second_version])
def test_hyperfine_runs_that_failed_are_the_users_choice(runs):
    results = [{"command": "a", **runs([1.5, 2.5], [0, 0])}, {"command": "b", **runs([3.5, 0.1], [0, None])}]
    log = as_json("times.json", {"results": results})
    with pytest.raises(ga.InputError, match='a run of "b" failed'):
        read_several(log, outcome=ga.Normal())
    seen = read_several(log, outcome=ga.Normal(), where="exit_code=0")
    assert (seen.names, seen.values.tolist(), seen.items) == (["a", "b"], [1.5, 2.5, 3.5], None)


def test_a_log_is_recorded_once_and_without_its_errors():
    study = ga.Study(["m"], items=3, **ABOVE)
    log = inspect_eval([sample(0), sample(1, "I", error="down"), sample(2, "I")])
    for _ in range(2):
        study.record_file(log)
    arm = study.result().arms[0]
    assert (arm.trials, arm.mean) == (2, 0.5)


def test_parquet_is_read_with_its_nested_fields(tmp_path):
    frame = pl.DataFrame({"arm": ["a", "a", "b"], "q": [1, 2, 1], "scores": [{"f1": 0.5}, {"f1": None}, {"f1": 1.0}]})
    frame.with_columns(tags=pl.lit(["x"]), raw=pl.lit(b"\xff")).write_parquet(path := tmp_path / "t.parquet")
    assert scores(path, item_column="q", value_column="scores.f1") == {"a": [0.5], "b": [1]}
    assert "damaged Parquet" in refusal(Upload("cut.parquet", path.read_bytes()[:-20]))
