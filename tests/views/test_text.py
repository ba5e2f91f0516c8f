import pytest

import goodarm as ga
from goodarm.views.numbers import confidence, fixed


def result_of(goal, results, **settings):
    study = ga.Study(list(results), goal=goal, outcome=ga.Binary(), seed=0, **settings)
    for arm, values in results.items():
        study.record(arm, values)
    return study.result()


@pytest.mark.parametrize(
    ("goal", "sentence"),
    [
        (ga.Above(0.8, tolerance=0.02), 'Found: "a" is above 0.78, with 95% confidence, after 200 trials.'),
        (ga.Below(0.8, tolerance=0.02), 'Found: "b" is below 0.82, with 95% confidence, after 200 trials.'),
        (
            ga.NearBest(0.1, minimize=True),
            'Found: "b" is within 0.1 of the lowest, with 95% confidence, after 200 trials.',
        ),
        (ga.Above(0.5, label_all=True), 'Found: "a" is above 0.5, and the other is not above 0.5, with 95% confidence'),
    ],
)
def test_the_sentence_says_exactly_what_was_proven(goal, sentence):
    assert result_of(goal, {"a": [1] * 100, "b": [0] * 100}).sentence.startswith(sentence)


def test_none_speaks_of_the_threshold_itself():
    assert result_of(ga.Above(0.8, tolerance=0.1), {"a": [0] * 30}).sentence.startswith("None: no arm is above 0.8,")


def test_a_guess_or_a_heuristic_stop_is_never_worded_as_a_proof():
    guess = result_of(ga.Above(0.5), {"a": [1, 1, 0, 1]})
    assert guess.sentence == 'Undecided after 4 trials. The best guess is "a" (mean 0.75), which is not proven yet.'
    stopped = result_of(ga.Above(0.5), {"a": [1] * 50}, stopping="heuristic")
    assert (stopped.verdict, stopped.proven) == ("found", False)
    assert "no proof" in stopped.sentence
    assert "confidence" not in stopped.sentence


def test_the_table_is_short_and_safe_whatever_the_arms():
    text = str(result_of(ga.Above(0.5), {f"\x1b[31m{'long' * 200}{arm}": [1] for arm in range(300)}))
    assert "\x1b" not in text
    assert "280 more arms" in text
    assert max(map(len, text.splitlines()[1:])) < 80


def test_rounding_never_claims_more_than_was_proven():
    assert (fixed(0.799, 2, towards=-1), fixed(0.801, 2, towards=1), fixed(-1e-17, 2)) == ("0.79", "0.81", "0.00")
    assert fixed(-0.001, 2) == "-0.001"
    assert (confidence(0.05), confidence(1e-6)) == ("95%", "99.9999%")


def test_an_undecided_result_says_what_to_try_next():
    assert str(result_of(ga.Above(0.5), {"a": [1, 1, 0], "b": [0] * 30})).endswith('Worth trying next: "a".')
