"""A set of items: the full run's verdict for no more than its calls, and the bets on a sample of items."""

import dataclasses
import math
import random
import tracemalloc
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import goodarm as ga
from goodarm.designs import Items
from goodarm.designs.items import ItemTable
from goodarm.evidence.over_items import ItemClaim, new_weighing, proves, with_scores
from goodarm.evidence.rule import PRIORS
from goodarm.study.engine import Engine

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


def study_of(table, goal, **more):
    more = {
        "outcome": ga.Bounded(0, 1),
        "seed": 0,
        "items": len(next(iter(table.values()))),
        "generalize": False,
    } | more
    return ga.Study(list(table), goal=goal, **more)


def search(study, table, jobs=1, most=math.inf):
    """Tell results in a random order, with that many in flight. A score of None fails. Return the calls."""
    rng, flying, calls = random.Random(0), study.pending(), []
    while True:
        while len(flying) < jobs and len(calls) < most and not study.done:
            try:
                flying.append(study.ask())
            except ga.WaitError:
                break
            calls.append((flying[-1].arm, flying[-1].item_id))
        if not flying:
            return calls
        trial = flying.pop(rng.randrange(len(flying)))
        score = table[trial.arm][trial.item_id]
        study.fail(trial) if score is None else study.tell(trial, float(score))


def coins(means, items, seed=0):
    rng = np.random.default_rng(seed)
    return {name: (rng.random(items) < mean).astype(int).tolist() for name, mean in means.items()}


def is_right(result, means, goal, costs):
    if isinstance(goal, ga.NearBest):
        inside, outside = (
            [goal.sign * means[a] for a in means if (a in result.good) == side] for side in (True, False)
        )
        return len(inside) == goal.top and max(outside) <= min(inside) + Fraction(str(goal.tolerance))
    if isinstance(goal, ga.Beats):
        by = Fraction(str(goal.by)) * (means["a"] if goal.relative else 1)
        good = {arm for arm in means if arm != "a" and goal.sign * (means[arm] - means["a"]) > by}
    else:
        good = {arm for arm in means if goal.sign * (means[arm] - Fraction(str(goal.threshold))) > 0}
    if not good:
        return result.verdict == "none"
    cheapest = not goal.cheapest or costs[result.arm] == min(costs[arm] for arm in good)
    return result.arm in good and cheapest and (not goal.label_all or set(result.good) == good)


GOALS = [
    *(ga.Above(0.5), ga.Below(0.3, label_all=True), ga.Above(0.2, cheapest=True)),
    *(ga.NearBest(0), ga.NearBest(0.1, minimize=True), ga.NearBest(0, top=2)),
    *(ga.Beats("a"), ga.Beats("a", -0.1, cheapest=True), ga.Beats("a", 0.5, relative=True, label_all=True)),
    ga.Beats("a", 0.1, minimize=True),
]
TENTHS = st.sampled_from([Fraction(tenths, 10) for tenths in (0, 1, 2, 3, 5, 10)])


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(TENTHS, TENTHS, TENTHS), min_size=1, max_size=8),
    st.sampled_from(GOALS),
    st.sampled_from(["auto", "uniform"]),
    st.integers(1, 5),
)
def test_a_search_ends_within_the_grid_with_the_full_runs_verdict_ties_included(rows, goal, method, jobs):
    table, costs = dict(zip("abc", zip(*rows, strict=True), strict=True)), {"a": 3, "b": 2, "c": 1}
    study = study_of(table, goal, delta=1e-30, method=method, costs=costs)  # so only counting can prove anything
    calls = search(study, table, jobs)
    result = study.result()
    assert len(set(calls)) == len(calls) <= 3 * len(rows)
    assert result.proven
    assert not result.contradicted
    assert is_right(result, {arm: sum(scores) / len(rows) for arm, scores in table.items()}, goal, costs)


def test_the_bets_are_those_of_the_written_formula():
    scores, count, threshold = coins({"a": 0.75}, 400)["a"], 400, 0.6
    fractions = [0.8 / 1.6**j for j in range(20) if 0.8 / 1.6**j > 0.3 / math.sqrt(count)]
    wealth = np.array([1 / ((j + 3) * (j + 4)) for j in range(len(fractions))])
    wealth, total, t = wealth / wealth.sum(), 0, 0
    for t, item in enumerate(Items(count).order(0)):
        odds = np.array([f / (1 - f) for f in fractions]) * count / (count - t)
        wealth *= (1 + odds * scores[item] / ((count * threshold - total) / (count - t))) / (1 + odds)
        total += scores[item]
        if wealth.sum() >= 1000:
            break
    assert 20 < t + 1 == len(search(study_of({"a": scores}, ga.Above(threshold), delta=0.001), {"a": scores})) < 300


def test_arms_share_one_seeded_order_and_a_clear_winner_takes_a_small_share_of_the_calls():
    table = coins({"a": 0.5, "b": 0.8, "c": 0.55}, 2000)
    study = study_of(table, ga.NearBest(0.02))
    calls = search(study, table)
    order = [item for arm, item in calls if arm == "b"]
    assert order != sorted(order)
    assert len(calls) < 600
    for name in "ac":
        own = [item for arm, item in calls if arm == name]
        assert own == order[: len(own)]
    assert '"b" is within 0.02 of the best on these 2,000 items' in study.result().sentence
    assert search(study_of(table, ga.NearBest(0.02), seed=1), table)[:9] != calls[:9]


def test_a_verdict_holds_whatever_the_failed_items_would_have_scored():
    table = {"a": [1] * 40 + [0] * 10 + [None] * 50}  # dropping the failures would put it at 0.8
    study = study_of(table, ga.Above(0.6))
    assert len(search(study, table)) == 100
    result = study.result()
    assert (result.verdict, result.arms[0].low, result.arms[0].high, study.done) == ("undecided", 0.4, 0.9, True)
    with pytest.raises(ga.BudgetError, match="Every item"):
        study.ask()
    assert "No item is left" in " ".join(result.notes)
    study = study_of(table, ga.Above(0.3))
    search(study, table)
    assert study.result().arm == "a"


def test_a_cancelled_item_is_asked_for_again_and_cannot_be_scored_twice():
    study = study_of({"a": [1] * 9}, ga.Above(0.5))
    first, second = study.ask_batch(2)
    study.cancel(first)
    assert [trial.item_id for trial in study.ask_batch(8)].count(first.item_id) == 1
    with pytest.raises(ga.InputError, match="no arm meets one twice"):
        study.amend(first, 1)
    with pytest.raises(ga.InputError, match="already"):
        study.record("a", {second.item_id: 1})


def test_a_control_that_was_run_before_is_not_run_again():
    table = coins({"a": 0.5, "b": 0.8}, 300)
    study = study_of(table, ga.Beats("a"))
    study.record("a", dict(enumerate(table["a"])))
    assert {arm for arm, _ in search(study, table)} == {"b"}
    assert study.result().arm == "b"


def test_generalize_can_run_out_of_items_and_spends_none_on_settled_arms():
    table = {"a": [1, 1, 0] * 100, "b": [0] * 300}
    study = study_of(table, ga.Above(0.65), generalize=True, delta=1e-4)
    assert 300 < len(search(study, table)) < 330
    assert study.result().verdict == "undecided"


@pytest.mark.slow
@pytest.mark.parametrize("generalize", [False, True])
@pytest.mark.parametrize("goal", [ga.NearBest(0), ga.Beats("a", label_all=True)], ids=["near-best", "beats"])
def test_a_stored_search_goes_on_as_if_it_had_never_stopped(goal, generalize, tmp_path, monkeypatch):
    monkeypatch.setattr("goodarm.study.log.journal._SNAPSHOT_EVERY", 40)
    table = coins({"a": 0.5, "b": 0.6, "c": 0.55}, 60)
    table["b"][Items(60).order(0)[3]] = None
    whole, calls = search(study_of(table, goal, generalize=generalize), table), []
    stored = {"storage": tmp_path / "s.db", "resume": True, "generalize": generalize}
    while more := search(study_of(table, goal, **stored), table, most=25):
        calls += more
    assert len(whole) > 100
    assert calls == whole


@dataclasses.dataclass
class Case:
    question: str
    tags: frozenset = frozenset("abcdef")


@pytest.mark.parametrize(
    ("first", "same", "changed", "cause"),
    [
        (["x", "y"], ("x", "y"), ["y", "x"], "contents or their order"),
        ([Case("x"), Case("y")], [Case("x"), Case("y")], [Case("x"), Case("z")], "contents"),
        ({"p": {"q": 1}, 2: {}}, {2: {}, "p": {"q": 1}}, {"p": {"q": 1}, 3: {}}, "3 is new"),
        (5, 5, 6, "5 there, 6 here"),
    ],
)
def test_a_changed_set_is_refused_and_only_ids_are_stored(first, same, changed, cause, tmp_path):
    call = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "storage": tmp_path / "s.db", "resume": True}
    trial = ga.Study(["a"], items=first, **call).ask()
    assert trial.item == (trial.item_id if first == 5 else first[trial.item_id])
    assert ga.Study(["a"], items=same, **call).pending() == [trial]
    assert ga.Study.open(call["storage"]).pending()[0].item == (trial.item_id if first == 5 else None)
    with pytest.raises(ga.InputError, match=cause):
        ga.Study(["a"], items=changed, **call)


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ({"items": []}, "0 items"),
        ({"items": "cases.jsonl"}, "Give a list"),
        ({"items": {1: "x", "1": "y"}}, "as a number and as text"),
        ({"items": list("abcdefghij") * 30, "generalize": True}, "Only 10 of the 300"),
        ({"generalize": True}, "Give items"),
        ({"items": 5, "blocks": True}, "Leave out blocks"),
        ({"items": 5, "outcome": ga.Normal()}, "Bounded"),
        ({"items": 5, "stopping": "glr"}, "independent trials"),
        ({"method": "paired"}, "with items"),
    ],
)
def test_what_has_no_meaning_or_no_proof_is_refused(more, cause):
    with pytest.raises(ga.InputError, match=cause):
        ga.Study(["a", "b"], **{"goal": ga.Above(0.5), "outcome": ga.Binary()} | more)


def test_arms_can_be_added_and_retired():
    table = coins({"a": 0.5, "b": 0.7, "c": 0.9}, 200)
    study = study_of({arm: table[arm] for arm in "ab"}, ga.NearBest(0), max_arms=3)
    calls = search(study, table)
    study.add_arm("c")
    calls += search(study, table)
    assert study.result().arm == "c"
    study.retire("c")
    calls += search(study, table)
    assert study.result().arm == "b"
    assert len(set(calls)) == len(calls)


@pytest.mark.slow
@pytest.mark.parametrize("generalize", [False, True])
def test_memory_grows_with_the_calls_and_not_with_the_grid_or_the_pairs(generalize):
    rng, sizes = random.Random(0), []
    tracemalloc.start()
    try:
        call = {"goal": ga.NearBest(0), "outcome": ga.Binary(), "items": 100_000, "generalize": generalize, "seed": 0}
        study = ga.Study(list(map(str, range(1000))), **call)
        for _ in range(2):
            for trial in study.ask_batch(1000):
                study.tell(trial, rng.random() < 0.5)
            sizes.append(tracemalloc.get_traced_memory())
    finally:
        tracemalloc.stop()
    (first, _), (second, peak) = sizes
    assert peak < 7e6  # a bit for each cell takes 12.5 MB, and a number for each pair of arms 8 MB
    assert second - first < 1000 * 1000


LEVEL = math.log(20)


def weighing_of(count, *, by=0.0, debut=0, design=Items, priors=PRIORS):
    """Return the evidence on a sample, where arm 1 must beat arm 0 by that share."""
    question = ga.Study(["a", "b"], goal=ga.Beats("a", by, relative=True), outcome=ga.Bounded(0, 1), items=1).question
    weighing = new_weighing(Engine(question, ["a", "b"], 0).problem, priors, design(count, generalize=True))
    weighing.debuts[1] = debut
    return weighing


def filled(weighing, scores, start=0, end=None):
    for arm, own in enumerate(scores[:, start:end]):
        weighing = with_scores(weighing, arm, range(start, start + len(own)), own.tolist())
    return weighing


def sample(kind, count, seed):
    """Return two arms' scores, of which the second's are about 2.5 standard errors higher."""
    rng, lead = np.random.default_rng(seed), np.array([[0], [1.7 / math.sqrt(count)]])
    if kind == "graded":
        return rng.beta(2, 2, (2, count)) * 0.5 + lead / 4
    return (rng.random((2, count)) < (0.5 + lead if kind == "even" else 0.02 + lead / 3)).astype(float)


def claim_of(kind, scores, margin=0.0, ratio=1.0):
    if kind == "pair":
        return ItemClaim(1, 0, 1.0, ratio, ratio + margin, True)
    if kind == "high":
        return ItemClaim(1, 1, 1.0, 0.0, max(scores[0].mean(), 0.01) + margin, True)
    return ItemClaim(0, 0, 0.0, 1.0, 1 - scores[1].mean() + margin, True)


def written_rule(scores, claim, *, gauge_ratio=1.0, debut=0, kept=0.85, closing=0.75):
    """Return on which item the bets of docs/items.md win, if they do."""
    count, least, is_pair = scores.shape[1], claim.least, claim.first != claim.second
    values = claim.own * scores[claim.first] + claim.other * (1 - scores[claim.second])
    gauge, widest = (scores[1] - gauge_ratio * scores[0], max(gauge_ratio, 1)) if is_pair else (values, 1)
    fractions = np.array([0.8 / 1.6**j for j in range(30) if 0.8 / 1.6**j > 0.3 / math.sqrt(count)])
    constant = np.array([1 / ((j + 3) * (j + 4)) for j in range(len(fractions))])
    constant /= constant.sum()
    if closing:
        constant, fractions = kept * constant[:-3], fractions[:-3]
    wealth = 1 - constant.sum()
    for t in range(debut, count):
        if closing and t >= debut + (1 - closing) * (count - debut):
            wealth, constant = wealth + constant.sum(), 0 * constant
        constant *= 1 + fractions * (values[t] / least - 1)
        if wealth > 1e-9:
            deviations, largest = (t * gauge[:t].var(), abs(gauge[:t]).max()) if t else (0, 0)
            variance = (deviations + (largest or widest) ** 2) / (t + 1)
            variance = variance * claim.other / gauge_ratio if is_pair else min(variance, least)
            stake = math.sqrt((1 + 1.5 * (LEVEL - math.log(wealth))) / (variance * (count - t)))
            wealth *= 1 + min(stake, (0.98 if is_pair else 0.8) / least) * (values[t] - least)
        if wealth + constant.sum() >= math.exp(LEVEL):
            return t + 1
    return None


@pytest.mark.slow
@pytest.mark.parametrize("scores_kind", ["even", "rare", "graded"])
@pytest.mark.parametrize(
    ("kind", "ratio", "by", "debut", "closing"),
    [
        *((kind, 1.0, 0.0, 0, 0.75) for kind in ("pair", "high", "low")),
        ("pair", 1.02, 0.3, 0, 0.75),
        ("pair", 1.0, 0.0, 30, 0.75),
        ("pair", 1.0, 0.0, 0, 0.0),
        ("high", 1.0, 0.0, 30, 0.0),
    ],
)
def test_a_samples_bets_win_on_the_written_rules_item_however_the_scores_come(
    scores_kind, kind, ratio, by, debut, closing, monkeypatch
):
    monkeypatch.setattr("goodarm.evidence.over_items._CHUNK", 50)
    count, wins = 300, []
    settings = {"by": by, "debut": debut, "priors": PRIORS._replace(closing=closing)}
    for seed in range(8):
        scores = sample(scores_kind, count, seed)
        claim = claim_of(kind, scores, ratio=ratio)
        wins.append(won := written_rule(scores, claim, gauge_ratio=1 + by, debut=debut, closing=closing))
        for step in (1, 37, count):
            weighing = weighing_of(count, **settings)
            for start in range(0, count, step):
                weighing = filled(weighing, scores, start, start + step)
                assert proves(weighing, claim, LEVEL) == (won is not None and won <= start + step)
    assert any(wins)


def test_a_table_is_weighed_by_the_written_rule_and_never_against_its_own_mean():
    verdicts = []
    for seed in range(40):
        scores = sample("even", 200, seed)
        claim = claim_of("pair", scores, margin=0.03)
        verdicts.append(proves(filled(weighing_of(200, design=ItemTable), scores), claim, LEVEL))
        assert verdicts[-1] == bool(written_rule(scores, claim, kept=0.1))
    assert 5 < sum(verdicts) < 35
    scores = np.array([[0.0] * 90 + [1.0] * 110, [1.0] * 90 + [0.0] * 110])
    assert written_rule(scores, claim, kept=0.1)
    assert not proves(filled(weighing_of(200, design=ItemTable), scores), claim, LEVEL)


@pytest.mark.slow
@pytest.mark.parametrize("scores_kind", ["even", "rare", "graded"])
@pytest.mark.parametrize("kind", ["pair", "high", "low", "lift"])
def test_what_a_sample_proves_it_proves_at_every_smaller_margin_and_lift(scores_kind, kind):
    for seed in range(5):
        scores = sample(scores_kind, 150, seed)
        weighing = filled(weighing_of(150, by=0.2), scores)
        if kind == "lift":
            claims = [claim_of("pair", scores, ratio=ratio) for ratio in np.geomspace(1e-3, 30, 300)]
        else:
            claims = [claim_of(kind, scores, margin) for margin in np.linspace(-0.3, 0.3, 300)]
        proven = [proves(weighing, claim, LEVEL) for claim in claims]
        assert proven == sorted(proven, reverse=True)
        assert proven[0] > proven[-1]


@pytest.mark.slow
@pytest.mark.parametrize("scores_kind", ["even", "rare", "graded"])
@pytest.mark.parametrize("kind", ["pair", "high", "low"])
def test_what_a_sample_proves_with_scores_lost_it_proves_whatever_they_were(scores_kind, kind):
    for seed in range(20):
        scores, rng = sample(scores_kind, 80, seed), np.random.default_rng(seed)
        is_lost = rng.random(scores.shape) < 0.03
        weighing, (low, high) = filled(weighing_of(80), np.where(is_lost, math.nan, scores)), (-1.0, 1.0)
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (middle, high) if proves(weighing, claim_of(kind, scores, middle), LEVEL) else (low, middle)
        for stand_ins in ([[1], [0]], [[0], [1]], [[0.5], [0.5]], scores):
            whole = filled(weighing_of(80), np.where(is_lost, stand_ins, scores))
            assert proves(whole, claim_of(kind, scores, low), LEVEL)


def test_the_order_of_a_tables_rows_makes_no_difference():
    scores, rows = sample("even", 300, 0), np.arange(300)
    call = {"goal": ga.Beats("a"), "outcome": ga.Binary(), "wide": True, "item_column": "item", "generalize": True}
    results = [
        ga.analyze(pl.DataFrame({"item": order, "a": scores[0, order], "b": scores[1, order]}), **call)
        for order in (rows, rows[::-1], np.argsort(scores[0] - scores[1]))
    ]
    assert len({(result.verdict, result.arms[1].difference_low, result.arms[1].low) for result in results}) == 1
