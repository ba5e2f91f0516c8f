"""Simulated trials a second on one core: goodarm, two Python peers, and the floor of drawing the outcomes.

All play the same ten normal arms. Neither peer asks whether an arm is above a threshold, so this compares the cost of a
trial in the nearest loop that each has, and not how many trials a question takes.

- goodarm: compiled `auto` for `Above`, with the stopping rule checked after each trial.
- best-arm: its top-two method (empirical-best leader, transportation-cost challenger), the kin of `eb-tc`, with
  its Chernoff rule checked after each trial, until it names the best arm.
- river: `bandit.UCB`, pulled and updated in a plain loop. It has no stopping rule, and its outcomes are drawn
  beforehand, so it does less work in a trial than the others.

Each peer is installed into an environment of its own under build/peers/, where this file runs again to time it. Imports
and compiling are not timed. The rivals take turns, and each one's best round counts.
"""

import subprocess
import sys
import time
import venv
from pathlib import Path

import numpy as np

MEANS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.2]
VERSIONS = {"best-arm": "0.1.1", "river": "0.27.0"}
ROUNDS = 3
SECONDS = 0.4


def floor():
    rng, numbers = np.random.default_rng(0), np.empty(100_000)
    return lambda: len(rng.standard_normal(out=numbers))


def goodarm_auto():
    import goodarm as ga

    arms = ga.Instance.normal(MEANS, sigma=1)
    return lambda: ga.simulate(arms, goal=ga.Above(1), runs=2000, seed=0, jobs=1, progress=False).trials.sum()


def best_arm_top_two():
    from best_arm import STOPPING_CONDITION_REGISTRY, BaseEnvironment, algorithms

    np.random.seed(0)
    # Its constructor makes up means, and this is its way to be given some.
    arms = BaseEnvironment.from_dict({"env_name": "normal", "state": {"mu": MEANS, "sigma": 1.0}})
    rule = STOPPING_CONDITION_REGISTRY["chernoff"]()
    settings = {"beta": 0.5, "leader_type": "EB", "challenger_type": "TC"}
    return lambda: algorithms.TopTwoBAI(arms, confidence=0.05, stopping_condition=rule, **settings).run()[1].sum()


def river_ucb():
    from river import bandit

    arms, noises = list(range(len(MEANS))), np.random.default_rng(0).standard_normal(2000).tolist()

    def play():
        policy = bandit.UCB(delta=1, seed=0)
        for noise in noises:
            arm = policy.pull(arms)
            policy.update(arm, MEANS[arm] + noise)
        return len(noises)

    return play


FLOOR, OURS = "NumPy's `standard_normal`, in bulk", "goodarm, `auto`"
# Each rival's package, and what sets up a function that runs some trials and returns their number.
RIVALS = {
    FLOOR: (None, floor),
    OURS: (None, goodarm_auto),
    "top-two with Chernoff stopping": ("best-arm", best_arm_top_two),
    "UCB with no stopping": ("river", river_ucb),
}


def rate_here(name):
    play = RIVALS[name][1]()
    play()
    trials, began = 0, time.perf_counter()
    while (seconds := time.perf_counter() - began) < SECONDS:
        trials += int(play())
    return trials / seconds


def python_with(package):
    """Return the Python of an environment that holds this peer, making it if need be."""
    folder = Path(__file__).resolve().parent.parent / "build" / "peers" / package
    python, ready = folder / "bin" / "python", folder / f"holds-{VERSIONS[package]}"
    if not ready.exists():
        print(f"Installing {package} into {folder}", file=sys.stderr)
        if not python.exists():
            venv.create(folder, with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", f"{package}=={VERSIONS[package]}"], check=True)
        ready.touch()
    return python


def rate(name):
    package = RIVALS[name][0]
    if package is None:
        return rate_here(name)
    return float(subprocess.check_output([python_with(package), __file__, "--time", name]).split()[-1])


def main():
    rounds = [{name: rate(name) for name in RIVALS} for _ in range(ROUNDS)]
    best = {name: max(rates[name] for rates in rounds) for name in RIVALS}
    print("\nPeers, on ten normal arms and one core\n")
    print("| Loop | Trials a second | Cost in floors | Cost beside goodarm |\n|---|---|---|---|")
    for name, (package, _) in RIVALS.items():
        label = f"`{package}` {VERSIONS[package]}, {name}" if package else name
        print(f"| {label} | {best[name]:,.0f} | {best[FLOOR] / best[name]:,.1f} | {best[OURS] / best[name]:,.1f} |")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--time"]:
        print(rate_here(sys.argv[2]))
    else:
        main()
