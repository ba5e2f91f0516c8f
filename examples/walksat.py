"""Try to solve one random 3-SAT puzzle with WalkSAT, and print 1 if it is solved in time and 0 if not.

Usage: python walksat.py noise=0.5 SEED

The solver (Selman, Kautz and Cohen, 1994) repairs one broken clause at a time. `noise` is how often it flips a random
variable of that clause rather than the least harmful one: too little gets stuck, and too much wanders.
"""

import random
import sys

VARIABLES = 100
CLAUSES = 420
FLIPS = 1500


def make_puzzle(rng):
    """Return random clauses that a hidden assignment satisfies. Literal -v is the negation of variable v."""
    hidden = {rng.choice((v, -v)) for v in range(1, VARIABLES + 1)}
    clauses = []
    while len(clauses) < CLAUSES:
        clause = [rng.choice((v, -v)) for v in rng.sample(range(1, VARIABLES + 1), 3)]
        if hidden.intersection(clause):
            clauses.append(clause)
    return clauses


def solve(clauses, noise, rng):
    """Return the true literals of an assignment that satisfies every clause, or None when the flips run out."""
    true = {rng.choice((v, -v)) for v in range(1, VARIABLES + 1)}
    clauses_with = {literal: [] for literal in range(-VARIABLES, VARIABLES + 1)}
    for index, clause in enumerate(clauses):
        for literal in clause:
            clauses_with[literal].append(index)
    support = [len(true.intersection(clause)) for clause in clauses]
    broken = {index for index, count in enumerate(support) if count == 0}

    def harm(literal):
        return sum(support[index] == 1 for index in clauses_with[-literal])

    for _ in range(FLIPS):
        if not broken:
            break
        clause = clauses[rng.choice(sorted(broken))]
        literal = min(clause, key=harm)
        if harm(literal) > 0 and rng.random() < noise:
            literal = rng.choice(clause)
        true.remove(-literal)
        true.add(literal)
        for index in clauses_with[literal]:
            support[index] += 1
            broken.discard(index)
        for index in clauses_with[-literal]:
            support[index] -= 1
            if support[index] == 0:
                broken.add(index)
    return None if broken else true


if __name__ == "__main__":
    setting, seed = sys.argv[1:]
    rng = random.Random(int(seed))
    puzzle = make_puzzle(rng)
    solution = solve(puzzle, float(setting.removeprefix("noise=")), rng)
    print(int(solution is not None and all(solution.intersection(clause) for clause in puzzle)))
