"""What a gate says when it does not pass, as text and as Markdown."""

import pickle
import re

import pytest
from markdown_it import MarkdownIt

import goodarm as ga
from goodarm.study.score import Cached
from goodarm.views.page import summary_html
from goodarm.views.paid import paid_trials, progress_note

CASES = {f"c{n:03}": f"Question\n{n}" for n in range(200)}
NO_WORSE = ga.Beats("old", by=-0.02)
# "new" loses 0.9 on every tenth item and 0.5 on the other even ones. It gains on one item.
OLD = dict.fromkeys(CASES, 0.9)
NEW = {id_: 0.0 if n % 10 == 0 else 0.4 if n % 2 == 0 else 1.0 if n == 1 else 0.9 for n, id_ in enumerate(CASES)}


def recorded(goal=NO_WORSE, **settings):
    study = ga.Study(["old", "new"], items=CASES, goal=goal, outcome=ga.Bounded(0, 1), seed=0, **settings)
    study.record("old", OLD)
    study.record("new", NEW)
    return study.result()


def failure(result, check=ga.Result.assert_found):
    with pytest.raises(AssertionError) as caught:
        check(result)
    return str(caught.value)


def flat(text):
    return " ".join(text.split())


def test_a_failed_gate_gives_the_loss_the_counts_and_the_worst_items():
    text = failure(result := recorded())
    low, high = result.row("new").difference_low, result.row("new").difference_high
    shown = re.search(r'"new" failed the goal .*?: its difference is (\S+) \((\S+) to (\S+)\)\.', flat(text))
    assert float(shown[1]) == pytest.approx((-20 * 0.9 - 80 * 0.5 + 0.1) / 200, abs=0.005)
    assert (float(shown[2]) <= low, high <= float(shown[3]) <= -0.02) == (True, True)
    assert "100 got worse and 1 better. The worst, as examples and not as proof:" in flat(text)
    assert re.findall(r"^  (c\d+) +0 +0\.9  Question (\d+)$", text, re.MULTILINE) == [
        (f"c{n:03}", str(n)) for n in range(0, 50, 10)
    ]


def test_where_less_is_better_the_worst_items_are_those_that_rose():
    text = failure(recorded(ga.Beats("new", minimize=True)))
    assert "100 got worse and 1 better" in flat(text)
    assert re.search(r"^  c000  0\.9 +0  ", text, re.MULTILINE)


def test_a_threshold_lists_the_items_that_miss_it():
    text = flat(failure(recorded(ga.Above(0.8, label_all=True)), ga.Result.assert_all_good))
    assert '"new" failed the goal (above 0.8): its mean is 0.61' in text
    assert "It scored below 0.8 on 100 of the 200 items" in text


def test_a_failed_guard_gets_its_own_figures_and_items():
    def score(trial):
        slow = (trial.arm == "new") * (4 if trial.item_id.endswith("7") else 3)
        return ga.Score(trial.arm == "new", guards={"seconds": 1 + slow})

    guards = {"seconds": (ga.Beats("old", by=-0.5, minimize=True), ga.Bounded(0, 5))}
    result = ga.find(score, ["old", "new"], items=CASES, goal=NO_WORSE, outcome=ga.Binary(), guards=guards, seed=0)
    text = failure(result)
    assert '"new" failed the guard "seconds" (at most 0.5 worse than "old"): its difference is +3.' in flat(text)
    assert "failed the goal" not in flat(text)
    assert len(re.findall(r"^  c\d+ +[45] +1  Question", text, re.MULTILINE)) == 5


def test_many_arms_with_long_names_and_items_fit_one_screen_under_pytest():
    names = [f"a-model-with-a-very-long-name-{n}" for n in range(29)]
    items = {f"{'long id ' * 9}{n}": f"{'長い質問' * 50}{n}" for n in range(100)}
    goal = ga.Beats(names[0], by=-0.02)
    result = ga.find(lambda trial: trial.arm == names[0], names, items=items, goal=goal, outcome=ga.Binary(), seed=0)
    sentence, *lines = failure(result).split("\n")
    assert sentence == result.sentence
    assert len(lines) <= 23
    assert max(len(line) + sum(char > "\u3000" for char in line) for line in lines) <= 71


@pytest.mark.parametrize(
    ("settings", "step"),
    [
        ({"budget": 6}, "The budget of 6 trials ran out before a proof either way."),
        ({"costs": [1, 1], "max_cost": 6}, "Run the gate with a larger max_cost"),
        pytest.param(
            {"items": 10},
            "No item is left that could settle this.",
            marks=pytest.mark.filterwarnings("ignore:No item is left"),
        ),
    ],
)
def test_an_undecided_gate_says_what_ran_out(settings, step):
    settings = {"items": 100, "goal": NO_WORSE, "outcome": ga.Binary(), "seed": 0} | settings
    text = flat(failure(ga.find(lambda trial: trial.item % 2, ["old", "new"], **settings)))
    assert (text.count(step), step in text.partition("Next: ")[2]) == (1, True)
    assert '"new" has not settled the goal' in text


def test_a_withheld_verdict_blames_no_arm():
    result = recorded()._withholding("The scores drift.")
    assert "failed the goal" not in flat(failure(result))
    assert "these figures prove nothing" in flat(failure(result))
    assert "Withheld\n" in result.summary()


def test_a_result_keeps_the_items_of_its_own_moment_also_when_pickled():
    items = [lambda n=n: n for n in range(50)]
    study = ga.Study(["old", "new"], items=items, goal=NO_WORSE, outcome=ga.Binary(), seed=0)
    trials = study.ask_batch(8)
    study.tell_batch({trial: trial.arm == "old" for trial in trials[:4]})
    early = study.result()
    study.tell_batch({trial: trial.arm == "old" for trial in trials[4:] + study.ask_batch(2)})
    for result in (early, pickle.loads(pickle.dumps(early))):
        assert "Of the 2 items that it and" in flat(failure(result))


@pytest.mark.parametrize(
    "text",
    [
        "a|b",
        "a\\|b\\",
        "@octocat #12 GH-3",
        '" @octocat "',
        'x"@octocat',
        "<img src=x> <!-- y",
        "[a](http://b.c) ![d](e) www.f.org",
        "`a` ``b`` ```",
        '"a""`"',
        "**a** _b_ ~~c~~ $d$ :tada: &amp;",
    ],
)
def test_users_text_stays_text_in_markdown(text):
    items, goal = {f"{text} {n}": f"{text}\n\n# {n}" for n in range(60)}, ga.Beats("old")
    result = ga.find(
        lambda trial: ga.Score(trial.arm == "old", guards={text: 0}),
        ["old", text],
        items=items,
        goal=goal,
        outcome=ga.Binary(),
        guards={text: (ga.Below(0.5), ga.Binary())},
        seed=0,
    )
    blocks = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(result.summary())
    tokens = [token for block in blocks for token in block.children or ()]
    assert {token.type for token in tokens} == {"text", "code_inline", "strong_open", "strong_close"}
    assert [block.content for block in blocks if block.type == "html_block"] == ["<!-- A goodarm summary -->\n"]
    outside = "".join(token.content for token in tokens if token.type == "text")
    assert not re.search(r"[@#<\[`|$&\\_~*]|www\.|://|:tada|GH-3", outside)
    cells = [block.children[0].content for block in blocks if block.level == 4 and block.children]
    assert text in cells
    assert sum(cell.startswith(f"{text} # ") for cell in cells) == 5


@pytest.mark.parametrize(
    ("goal", "heading"),
    [
        (NO_WORSE, "Failed"),
        (ga.Beats("new"), "Passed"),
        (ga.Above(0.8, label_all=True), "1 of 2 arms passed"),
        (ga.Beats("old", by=-0.29), "Undecided"),
    ],
)
def test_a_summary_is_headed_by_its_verdict(goal, heading):
    text = recorded(goal).summary()
    assert text.split("\n")[1].endswith(f" {heading}")
    assert ("**Next:**" in text) == (heading != "Passed")


def test_a_summary_is_added_to_what_a_step_has_written(tmp_path, monkeypatch):
    result, path = recorded(), tmp_path / "step_summary_1"
    path.write_text("Earlier")
    with pytest.raises(ga.InputError, match="other than Markdown"):
        result.summary(path)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
    text = result.summary(path)
    result.summary(path)
    assert path.read_text(encoding="utf-8") == f"Earlier\n\n{text}\n\n{text}"


@pytest.mark.parametrize(("name", "content"), [("a.csv", b"arm,value\n"), ("s.md", b"SQLite format 3\0")])
def test_a_summary_leaves_data_and_studies_alone(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(ga.InputError, match="no summary is added"):
        recorded().summary(path)
    assert path.read_bytes() == content


def test_a_recorded_baseline_is_not_shown_as_calls_spent():
    study = ga.Study(["old", "new"], items=200, goal=NO_WORSE, outcome=ga.Binary(), costs=[5, 2], seed=0)
    study.record("old", dict.fromkeys(range(200), 1))
    for _ in range(4):
        study.tell(study.ask(), 1)
    study.ask()
    result = study.result()
    assert "after 4 paid trials (at a cost of 8) and 200 recorded results." in result.sentence
    share = "the full run is 200 trials at a cost of 400: this took 2.0% of them and 2.0% of the cost."
    assert result.sentence.endswith(f"Less those recorded, {share}")
    counts = dict(re.findall(r"<dt>(.*?)</dt><dd>(.*?)</dd>", summary_html(result)))
    assert (counts["paid trials"], counts["recorded"], counts["cost"]) == ("4", "200", "8")
    assert (paid_trials(result), progress_note(result, "x")) == (4, "200 recorded, x")


def test_cached_results_are_not_shown_as_calls_spent():
    study = ga.Study(["old", "new"], items=100, goal=NO_WORSE, outcome=ga.Binary(), seed=0)
    study.tell_batch({trial: Cached(1) if trial.arm == "old" else 1 for trial in study.ask_batch(10)})
    sentence = study.result().sentence
    assert "after 5 paid trials and 5 cached results." in sentence
    assert sentence.endswith("Less those cached, the full run is 195 trials: this took 2.6% of them.")
