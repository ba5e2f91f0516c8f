import numpy as np
import pytest

import goodarm as ga
from goodarm.core.seeds import generators
from tests.support.driving import drive, names


def optimism(tally):
    return tally.means + 2 / np.sqrt(tally.counts)


class Optimist(ga.methods.Method):
    @staticmethod
    def choose(state, problem, tally, rng):
        return np.argmax(optimism(tally)) if problem.arms == 3 else problem.arms


class Chatty(ga.methods.Method):
    @staticmethod
    def choose(state, problem, tally, rng):
        return len(open(__file__).name)


def test_a_users_method_runs_alike_live_and_compiled():
    means, settings = [0.2, 0.8, 0.4], {"goal": ga.Above(0.5), "method": Optimist(), "seed": 3}
    study, outcomes = ga.Study(names(3), outcome=ga.Normal(1), **settings), generators(3)[1]
    history = drive(study, lambda trial: means[int(trial.arm)] + outcomes.standard_normal())
    runs = ga.simulate(ga.Instance.normal(means), runs=1, **settings)
    assert (runs.method, runs.trials.tolist()) == ("Optimist", [len(history)])

    with pytest.raises(ga.InputError, match="named no arm"):
        ga.simulate(ga.Instance.normal([0, 0]), **settings)
    with pytest.raises(ga.InputError, match="named no arm"):
        drive(ga.Study(names(2), outcome=ga.Normal(1), **settings), lambda trial: 0.0)


@pytest.mark.slow
def test_a_method_that_cannot_be_compiled_says_why():
    with pytest.raises(ga.InputError, match=r"cannot compile.*open"):
        ga.simulate(ga.Instance.named("thr1"), method=Chatty())
