"""A tool's log gives the tool's own figure, or is refused. The files are in logs/."""

import io
import json
import math
import struct
import sys
from itertools import combinations, product
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.tables import Upload
from goodarm.tables.reducers import reducer
from tests.support.tables import by_arm, read_several
from tests.tables.test_limits import capped, linux
from tests.tables.test_logs import (
    ABOVE,
    DATE,
    FAILED,
    PASSED,
    as_json,
    harness,
    inspect_eval,
    inspect_header,
    promptfoo_csv,
    promptfoo_json,
    refusal,
    sample,
    scores,
    zipfile,
)

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")
LOGS = Path(__file__).with_name("logs")
MODEL = "mockllm/model"


def means(*files, outcome=None, **columns):
    """Return each arm's number of results and their mean."""
    found = by_arm(read_several(list(files), outcome=outcome or ga.Normal(), **columns))
    return {arm: (len(some), round(sum(some) / len(some), 5) if some else None) for arm, some in found.items()}


def refused(*files, **columns):
    with pytest.raises(ga.InputError) as caught:
        means(*files, **columns)
    return str(caught.value)


@pytest.mark.parametrize(
    ("pattern", "columns", "right"),
    [
        ("pass_at_4/*", {}, {"mockllm/diverse": (40, 0.925), "mockllm/steady": (40, 0.6)}),
        ("pass_at_4/*", {"ignore": "reducer"}, {"mockllm/diverse": (40, 0.4375), "mockllm/steady": (40, 0.6)}),
        ("inspect_max.eval", {}, {MODEL: (10, 1)}),
        ("inspect_invalidated.eval", {}, {MODEL: (4, 0.5)}),
        ("inspect_partial.eval", {}, {MODEL: (10, 0.6)}),
        ("inspect_partial.eval", {"values": "P=0"}, {MODEL: (10, 0.3)}),
        ("inspect_letters.eval", {"values": "A=1,B=0.5,C=0"}, {MODEL: (10, 0.35)}),
        ("inspect_timeout.json", {}, {MODEL: (4, 1)}),
        ("inspect_timeout.json", {"values": "error=0"}, {MODEL: (10, 0.4)}),
        ("inspect_long_prefix.eval", {"item_column": "content"}, {MODEL: (10, 0.7)}),
        ("promptfoo/flaky.json", {}, {"flaky": (4, 1)}),
        ("promptfoo/flaky.jsonl", {}, {"flaky": (4, 1)}),
        ("promptfoo/graders.json", {}, {"echo": (2, 0.5)}),
        ("promptfoo/options.json", {}, {"echo": (10, 0.7)}),
        ("promptfoo/secret.json", {}, {"echo": (10, 0.7)}),
        ("promptfoo/secret.json", {"item_column": "content"}, {"echo": (10, 0.7)}),
        ("promptfoo/only_errors.json", {"values": "error=0"}, {"demo:chat": (4, 0)}),
        (
            "promptfoo/errors.jsonl",
            {"arm_column": "provider.id", "value_column": "success", "item_column": "testIdx"},
            {"demo:small": (8, 0.625), "demo:large": (4, 1)},
        ),
        ("hf_memory.json", {}, {"big": (12, 0.62748), "small": (12, 0.01195)}),
        ("google_units.json", {"arm_column": "name"}, {"BM_scan": (10, 638.7), "BM_tree": (10, 1886)}),
        ("google_aggregates.json", {"arm_column": "run_name"}, {"BM_copy": (10, 211.089), "BM_move": (10, 148.559)}),
        ("google_errors.json", {}, {"BM_cpu": (8, 33.18125), "BM_threads": (8, 41.1325), "BM_gpu": (0, None)}),
        ("go.txt", {}, {"BenchmarkLoop-8": (10, 310.5), "BenchmarkUnrolled-8": (10, 239.19)}),
        (
            "jmh.json",
            {"value_column": "primaryMetric.rawData"},
            {"demo.Sort.quick": (10, 3.08654), "demo.Sort.heap": (10, 4.4184)},
        ),
    ],
)
def test_files_give_their_figures(pattern, columns, right):
    assert means(*sorted(LOGS.glob(pattern)), **columns) == right


@pytest.mark.parametrize(
    ("pattern", "columns", "cause"),
    [
        ("inspect_letters.eval", {"values": "A=1,B=0"}, '"C"'),
        ("pass_at_4/*", {"where": "epoch=1"}, "needs 4 of them"),
        ("promptfoo/only_errors.json", {}, "ended in an error"),
        ("hf_memory.json", {"value_column": "memory"}, "highest peak of all runs"),
        ("lambada/*/samples*", {"value_column": "perplexity"}, "log_perplexity"),
    ],
)
def test_files_that_are_refused(pattern, columns, cause):
    assert cause in refused(*sorted(LOGS.glob(pattern)), **columns)


def test_log_perplexity_is_the_logarithm_of_the_harness_figure():
    found = means(*LOGS.glob("lambada/*/samples*"), value_column="log_perplexity")
    assert math.exp(found["bad"][1]) == pytest.approx(29.1561, rel=1e-4)
    assert found["good"][1] < found["bad"][1]


def test_counting_reducers_are_means_over_all_draws():
    for repeats, k in product(product([0, 0.5, 1], repeat=4), range(1, 5)):
        draws = [[score == 1 for score in draw] for draw in combinations(repeats, k)]
        assert reducer(f"pass_at_{k}").reduce(repeats) == pytest.approx(sum(map(any, draws)) / len(draws))
        assert reducer(f"pass_k_{k}").reduce(repeats) == pytest.approx(sum(map(all, draws)) / len(draws))
        assert reducer(f"at_least_{k}").reduce(repeats) == any(map(all, draws))


def epochs(grades, *reducers, stated=None, model="m", **more):
    """Return an Inspect log with a word of grades for each item, in which E is an error."""
    samples = [
        sample(item, None, epoch, error="down") if grade == "E" else sample(item, grade, epoch, **more)
        for item, word in enumerate(grades.split())
        for epoch, grade in enumerate(word, 1)
    ]
    log = inspect_header(samples, model, None, "success")
    log["eval"]["config"]["epochs_reducer"] = list(reducers)
    if stated is not None:
        log["results"] = {"scores": [{"name": "match", "metrics": {"accuracy": {"value": stated}}}]}
    return as_json(f"{model}.json", {**log, "samples": samples[::-1]})


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("mean", [0.5, 2 / 3, 1 / 6]),
        ("median", [0.5, 1, 0]),
        ("mode", [0, 1, 0]),
        ("majority", [None, 1, 0]),
        ("max", [1, 1, 0.5]),
        ("min", [0, 0, 0]),
        ("at_least_2", [0, 1, 0]),
        ("pass_at_2", [2 / 3, 1, 0]),
        ("pass_k_2", [0, 1 / 3, 0]),
    ],
)
def test_epochs_are_reduced_as_the_log_says(name, right):
    assert scores(epochs("IPC CIC IIP CCE", name)) == {"m": pytest.approx([*right, None])}


def test_the_users_words_come_before_the_reducer():
    log = epochs("IP CE", "max")
    assert scores(log, values="P=1,error=0") == {"m": [1, 1]}
    assert scores(log, blanks=0) == {"m": [0.5, 1]}
    assert scores(log, where="epoch=1") == {"m": [0, 1]}


def test_reducers_that_are_unknown_or_several_are_the_users_choice():
    assert "not known here" in refusal(odd := epochs("CI", "best_judge", stated=0.9))
    assert scores(odd, ignore="reducer") == {"m": [0.5]}
    assert "reducer=max" in refusal(both := epochs("CI", "mean", "max"))
    assert scores(both, where="reducer=max") == {"m": [1]}
    assert 'several values of "reducer"' in refusal(epochs("CI", "mean", model="a"), epochs("CI", "max"))
    assert "between 0 and 1" in refusal(epochs("CII", "pass_at_2"), outcome=ga.Binary())


def test_a_study_records_the_reduced_scores():
    study = ga.Study(["m"], items=2, **ABOVE)
    study.record_file(epochs("IIC III", "max"))
    arm = study.result().arms[0]
    assert (arm.trials, arm.mean) == (2, 0.5)


def test_a_summary_that_differs_is_refused_unless_the_user_explains_it():
    log = epochs("C P I I", stated=0.5)
    assert "is 0.5, but its results give 0.375" in refusal(log)
    assert "but its results give" in refusal(log, values="P=0")
    assert scores(log, values="P=1") == {"m": [1, 1, 0, 0]}
    assert scores(log, ignore="own_summary") == {"m": [1, 0.5, 0, 0]}
    assert scores(epochs("C P I I", stated=0.375), values="P=0", where="item!=3") == {"m": [1, 0, 0]}


def test_an_unknown_reason_for_a_failure_is_the_users_choice():
    reasons = [("C", "exact"), ("I", "refusal"), ("I", "judge_offline")]
    log = inspect_eval([sample(at, grade, score={"reason": why}) for at, (grade, why) in enumerate(reasons)])
    assert "judge_offline" in refusal(log)
    assert scores(log, missing="judge_offline") == {"m": [1, 0, None]}


def test_content_is_the_whole_input_though_a_summary_cuts_it():
    whole = [sample(at, input=[{"content": "Rules. " * 900 + str(at)}, {"content": "Go."}]) for at in range(2)]
    log = inspect_eval([{**each, "input": "Rules. ..."} for each in whole])
    with zipfile.ZipFile(content := io.BytesIO(log.content), "a", zipfile.ZIP_DEFLATED) as archive:
        for each in whole:
            archive.writestr(f"samples/{each['id']}_epoch_1.json", json.dumps(each))
    assert scores(Upload("m.eval", content.getvalue()), item_column="content") == {"m": [1, 1]}


def test_time_tokens_and_cost_are_columns():
    used = {"a": {"total_tokens": 30, "total_cost": 0.25}, "b": {"total_tokens": 12, "total_cost": 0.5}}
    inspect = epochs("CI EE", "max", total_time=1.5, model_usage=used)
    spent = {"latencyMs": 1500, "cost": 0.75, "response": {"tokenUsage": {"total": 42}}}
    promptfoo = promptfoo_json({"p": [PASSED | spent, FAILED | spent | {"failureReason": 2}]}, "xy")
    for log, (column, right) in product([inspect, promptfoo], {"time": 1.5, "tokens": 42, "cost": 0.75}.items()):
        assert list(means(log, value_column=column).values()) == [(1, right)]


def test_promptfoo_tests_that_cannot_be_told_apart_do_not_change_its_rate():
    log = promptfoo_csv({"p": [PASSED, PASSED, PASSED, FAILED]}, "xxxy")
    assert "pass rate" in refusal(log)
    assert scores(log, outcome=ga.Binary(), ignore="own_summary") == {"echo": [1, 0]}


def test_other_summaries_are_checked(tmp_path):
    path = harness(tmp_path / "m", {"acc": [1, 0], "top": [1, 0]})
    metrics = [{"metric": "top", "aggregation": "median"}]
    summary = {"results": {"sums": {"acc,none": 0.75}}, "configs": {"sums": {"metric_list": metrics}}}
    path.with_name(f"results_{DATE}.json").write_text(json.dumps(summary))
    assert "is 0.75, but its results give 0.5" in refused(path)
    assert "no mean over documents" in refused(path, value_column="top")
    for name, old, new in [
        ("hf_memory.json", "0.772032214", "7.7"),
        ("google_aggregates.json", "213.75", "313.75"),
        ("jmh.json", "3.0388", "4.0388"),
    ]:
        edited = (LOGS / name).read_text().replace(old, new)
        assert "but its results give" in refused(Upload(name, edited.encode()))


def test_google_benchmark_in_other_units_and_files():
    def log(name, unit, *times, **more):
        runs = [{"name": name, "real_time": time, "cpu_time": 1, "time_unit": unit, **more} for time in times]
        return as_json(f"{name}.json", {"context": {}, "benchmarks": runs})

    files = log("Lesen/8", "s", 0.5, 1.5), log("Schreiben", "ms", 700, 900), log("Senden", "us", 0, skipped=True)
    assert means(*files) == {"Lesen/8": (2, 1000), "Schreiben": (2, 800), "Senden": (0, None)}
    assert means(log("a", "ns", 1, Treffer=7), value_column="Treffer") == {"a": (1, 7)}
    assert "only the mean" in refused(log("Lesen_mean", "ns", 5))


def test_google_benchmark_of_early_versions_has_aggregates_by_name():
    times = [("tri", 4), ("tri", 6), ("tri_mean", 5), ("tri_median", 5), ("tri_stddev", 1.4)]
    runs = [{"name": name, "real_time": time, "time_unit": "ns"} for name, time in times]
    assert means(as_json("ancien.json", {"benchmarks": runs})) == {"tri": (2, 5)}


def test_pytest_benchmark():
    def log(**stats):
        tests = [
            {"name": "test_suma", "fullname": f"{file}.py::test_suma", "stats": {"rounds": 2, "mean": 2, **stats}}
            for file in "ab"
        ]
        return as_json("0001.json", {"machine_info": {}, "benchmarks": tests})

    assert means(log(data=[1, 3])) == {"a.py::test_suma": (2, 2), "b.py::test_suma": (2, 2)}
    assert "but its results give" in refused(log(data=[1, 4]))
    assert "--benchmark-save-data" in refused(log())


def jmh(name, mode, unit, forks, **more):
    score = sum(map(sum, forks)) / sum(map(len, forks))
    metric = {"score": score, "scoreUnit": unit, "rawData": forks}
    return {"benchmark": name, "mode": mode, "primaryMetric": metric, **more}


def test_jmh_modes_parameters_and_rates():
    runs = [
        jmh("es.Buscar", "thrpt", "ops/s", [[1000, 3000]], params={"tamaño": "1"}),
        jmh("es.Buscar", "thrpt", "ops/ms", [[4, 6]], params={"tamaño": "2"}),
        {
            "benchmark": "es.Buscar",
            "mode": "sample",
            "primaryMetric": {"score": 2, "scoreUnit": "us/op", "rawDataHistogram": [[[[1, 3], [5, 1]]]]},
        },
    ]
    assert "mode=thrpt" in refused(log := as_json("jmh.json", runs))
    assert means(log, where="mode=thrpt") == {"es.Buscar (tamaño=1)": (2, 2), "es.Buscar (tamaño=2)": (2, 5)}
    assert means(log, where="mode=sample") == {"es.Buscar": (1, 2)}


def test_jmh_forks_that_differ_are_the_results():
    forks = [[level + step / 100 for step in range(-4, 5)] for level in (3, 5, 4, 8)]
    log = as_json("jmh.json", [jmh(name, "avgt", "ms/op", forks) for name in "ab"])
    assert '"fork"' in refused(log)
    assert means(log, unit_column="fork") == {"a": (4, 5), "b": (4, 5)}


def test_go_with_memory_failures_and_other_output():
    text = (
        "goos: darwin\r\npkg: exemple.test/tri\r\nBenchmarkTri\r\nBenchmarkTri/été\r\n"
        "BenchmarkTri/été-4 \t 100\t 12.5 ns/op\t 3.50 MB/s\t 64 B/op\t 2 allocs/op\r\n"
        "BenchmarkTri/été-4 \t 100\t 13.5 ns/op\t 3.10 MB/s\t 32 B/op\t 2 allocs/op\r\n"
        "--- FAIL: BenchmarkTri/hiver\r\n    tri_test.go:9: trop lent\r\n--- FAIL: BenchmarkTri\r\nFAIL\r\n"
    )
    log = Upload("tri.txt", text.encode())
    assert means(log) == {"BenchmarkTri/été-4": (2, 13), "BenchmarkTri/hiver": (0, None)}
    assert means(log, value_column="B/op")["BenchmarkTri/été-4"] == (2, 48)
    assert "line 12" in refused(Upload("tri.txt", f"{text}BenchmarkX-4 \t bonjour\n 100\t 9.5 ns/op\n".encode()))
    old, new = (Upload(name, f"BenchmarkA 1 {n} ns/op\nBenchmarkB 1 3 ns/op\n".encode()) for n, name in enumerate("on"))
    assert 'arm_column="name,file"' in refused(old, new).replace('["name", "file"]', '"name,file"')


def test_promptfoo_lines_in_any_order_and_with_nothing_but_errors():
    def lines(*results):
        document = json.loads(promptfoo_json({"Traduis {{q}}": results}, ["un", "deux", "trois"]).content)
        return Upload("sortie.txt", "\r\n".join(map(json.dumps, document["results"]["results"])).encode())

    down = {"success": False, "score": 0, "error": "Le serveur ne répond pas"}
    assert scores(lines(PASSED, down, FAILED), value_column="success") == {"echo": [1, None, 0]}
    assert "ended in an error" in refusal(lines(down))
    assert scores(lines(down, down), values="error=0") == {"echo": [0, 0]}
    inspect = inspect_eval([sample(1, None, error="Zeitüberschreitung")])
    assert scores(inspect, values="error=0") == {"m": [0]}


def many_epochs():
    log = inspect_header([sample(1)], "m", list(range(1000)), "success")
    log["eval"]["config"]["epochs"] = 10**6
    return json.dumps({**log, "samples": [sample(1)]}).encode()


def understated():
    """Return an archive whose header is 4 GB of zeros, and says that it is 100 bytes."""
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        packer = zstd.ZstdCompressor(1)
        block = packer.compress(bytes(2**20), packer.FLUSH_BLOCK), packer.compress(bytes(2**20), packer.FLUSH_BLOCK)
        archive.writestr("header.json", block[0] + block[1] * 4000 + packer.flush())
    packed = bytearray(content.getvalue())
    listing = packed.rindex(b"PK\x01\x02")
    struct.pack_into("<H", packed, listing + 10, zipfile.ZIP_ZSTANDARD)
    struct.pack_into("<I", packed, listing + 24, 100)
    return packed


@linux
@pytest.mark.slow
@pytest.mark.parametrize(
    ("content", "cause"), [(many_epochs, "1,000,000 epochs"), (understated, "damaged Inspect log")]
)
def test_small_logs_that_would_fill_the_memory_are_refused(tmp_path, content, cause):
    (path := tmp_path / "log").write_bytes(content())
    said = capped("goodarm.analyze(sys.argv[1], goal=goodarm.Above(0.5), outcome=goodarm.Binary())", path)
    assert cause in said
    assert "MemoryError" not in said
