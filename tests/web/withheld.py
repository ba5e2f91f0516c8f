"""Studies and files whose data contradict a premise."""

import goodarm as ga

TRAFFIC = ("arm,value\n" + ("old,1\n" + "old,0\n" * 9) * 900 + ("new,1\n" + "new,0\n" * 4) * 200).encode()
TIMEOUTS = ("arm,value\n" + "a,20\n" * 40 + "a,\n" * 20 + "b,50\n" * 60).encode()


def lopsided(**settings):
    """Nine tenths of the traffic went to the control."""
    study = ga.Study(["old", "new"], goal=ga.Beats("old"), outcome=ga.Binary(), seed=0, **settings)
    study.record("old", [1, *[0] * 9] * 900)
    study.record("new", [1, *[0] * 4] * 200)
    return study


def spoiled(**settings):
    """A third of the good arm's trials gave no result, and none of the other's."""
    study = ga.Study(["a", "b"], goal=ga.Below(40), outcome=ga.Bounded(0, 100), method="uniform", seed=0, **settings)
    trials = study.ask_batch(120)
    lost = [trial for trial in trials if trial.arm == "a"][::3]
    for trial in lost:
        study.fail(trial)
    study.tell_batch({trial.id: 20 if trial.arm == "a" else 50 for trial in trials if trial not in lost})
    return study


def too_noisy(name="a", **settings):
    """One arm's spread is three times the stated one."""
    study = ga.Study([name, "b"], goal=ga.Above(0), outcome=ga.Normal(1), seed=0, **settings)
    study.record("b", [-1.1, -0.9] * 200)
    study.record(name, [1, 3, 4, 7, 9] * 8)
    return study


def contradicted(**settings):
    """A find, and then many results far below the threshold."""
    study = ga.Study(["a", "b"], goal=ga.Above(50), outcome=ga.Bounded(0, 100), seed=0, **settings)
    study.record("a", [80] * 20)
    study.record("a", [20] * 200)
    return study
