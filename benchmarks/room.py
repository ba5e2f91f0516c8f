"""What room for more arms costs: the median trials of small simulated studies, without it and with it."""

import goodarm as ga
from goodarm.simulation.estimate import Estimate

RUNS, ROOMS = 40, (0, 2)
STUDIES = {
    "Above, 4 arms": (4, ga.Above(50)),
    "Above, 12 arms": (12, ga.Above(50)),
    "Beats, 2 arms": (2, ga.Beats("0")),
    "Beats, 5 arms": (5, ga.Beats("0")),
    "NearBest, 2 arms": (2, ga.NearBest(5)),
    "NearBest, 5 arms": (5, ga.NearBest(5)),
}

if __name__ == "__main__":
    for name, (arms, goal) in STUDIES.items():
        names, medians = [str(arm) for arm in range(arms)], []
        for room in ROOMS:
            question = ga.Study(names, goal=goal, outcome=ga.Bounded(0, 100), max_arms=arms + room).question
            plan = Estimate(question, names, margin=20, baseline=None, spread=20).simulated(RUNS)
            medians.append({each.name: each.planned.median for each in plan.scenarios.values()})
        print(name, *medians, sep="\n  ", flush=True)
