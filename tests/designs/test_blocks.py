"""Each batch is a block, and arms are compared within blocks only."""

import numpy as np
import pytest

import goodarm as ga
from tests.support.driving import names

MEANS = [0, 0.3, 1.2, -0.5]


def blocked(goal=None, outcome=None, **settings):
    goal, outcome = goal or ga.Beats("0"), outcome or ga.Normal(pooled=True)
    return ga.Study(names(4), goal=goal, outcome=outcome, blocks=True, **{"seed": 0} | settings)


def run_blocks(study, levels):
    rng, layouts = np.random.default_rng(0), []
    for level in levels:
        if not study.done:
            layouts.append(block := study.ask_batch(8))
            study.tell_batch((trial, level + MEANS[int(trial.arm)] + rng.standard_normal()) for trial in block)
    return [[(trial.arm, trial.block) for trial in block] for block in layouts]


def test_every_block_holds_the_control_in_a_random_place():
    firsts = []
    for seed in range(60):
        layouts = run_blocks(blocked(seed=seed), [0, 0])
        assert all(("0", number) in block for number, block in enumerate(layouts, 1))
        firsts.append(layouts[0][0][0])
    assert set(firsts) == set(names(4))


@pytest.mark.parametrize("goal", [ga.Beats("0"), ga.NearBest(0.1), ga.NearBest(0.5, top=2)], ids=str)
@pytest.mark.parametrize("outcome", [ga.Normal(1), ga.Normal(pooled=True)], ids=str)
def test_the_levels_of_the_blocks_change_nothing(goal, outcome):
    flat, hilly = blocked(goal, outcome), blocked(goal, outcome)
    assert run_blocks(flat, [0] * 99) == run_blocks(hilly, np.random.default_rng(1).normal(0, 50, 99))
    assert flat.result().arm == hilly.result().arm == "2"


def test_a_block_counts_once_it_is_settled_and_a_missing_plot_does_not_hold_it_up():
    study = blocked(outcome=ga.Normal(1))
    *rest, last = study.ask_batch(16)
    study.tell_batch((trial, 30.0 * (trial.arm == "2")) for trial in rest)
    assert (study.result().verdict, study.result().waiting, study.result().blocking) == ("undecided", 15, [last.id])
    study.fail(last)
    assert study.result().arm == "2"


def test_a_block_that_lost_its_control_proves_nothing():
    study = blocked(outcome=ga.Normal(1))
    for trial in study.ask_batch(16):
        study.fail(trial) if trial.arm == "0" else study.tell(trial, 99.0)
    assert (study.result().verdict, study.result().arms[1].difference) == ("undecided", None)


def test_a_stored_study_lays_out_the_same_blocks(tmp_path):
    stored, twin = blocked(storage=tmp_path / "study.db"), blocked()
    assert run_blocks(stored, [3, 7]) == run_blocks(twin, [3, 7])
    assert run_blocks(ga.Study.open(tmp_path / "study.db"), [1, 2]) == run_blocks(twin, [1, 2])


def test_what_cannot_be_compared_is_refused():
    with pytest.raises(ga.InputError, match="one trial alone"):
        blocked().ask()
    with pytest.raises(ga.InputError, match="column of blocks"):
        blocked().record("1", [1, 2])
