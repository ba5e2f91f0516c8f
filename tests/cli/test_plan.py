import pytest

import goodarm as ga


@pytest.mark.slow
def test_flags_mean_what_the_librarys_keywords_mean(goodarm):
    settings = {"margin": 2, "spread": 1, "budget": 90, "delta": 0.1, "runs": 20, "seed": 3}
    expected = ga.plan(3, goal=ga.Below(-4), outcome=ga.Bounded(-10, 0), **settings)
    line = "plan --n-arms 3 --below -4 --bounded -10 0 " + " ".join(f"--{key} {n}" for key, n in settings.items())
    assert goodarm(f"{line} --json").json == expected.to_dict()
    assert goodarm(line).out == f"{expected}\n"


def test_guessed_means_need_no_number_of_arms(goodarm):
    assert goodarm("plan --means 0.9,0.1 --above 0.5 --binary --runs 5 --json").json["n_arms"] == 2


def test_a_plan_without_a_margin_is_bad_input(goodarm):
    printed = goodarm("plan --n-arms 3 --above 0.5 --binary")
    assert printed.status == 2
    assert "margin" in printed.error


def test_items_and_generalize_reach_the_plan(goodarm):
    settings = {"goal": ga.Above(0.5), "outcome": ga.Binary(), "items": 20, "generalize": True, "runs": 2, "seed": 0}
    printed = goodarm("plan --means 0.9,0.4 --above 0.5 --binary --items 20 --generalize --runs 2 --seed 0")
    assert printed.out.strip() == str(ga.plan(means=[0.9, 0.4], **settings))
    assert "items like these 20" in " ".join(printed.out.split())
