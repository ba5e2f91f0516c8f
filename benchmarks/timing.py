"""Ways to time things that the benchmarks share. Rivals are timed in turns, so that a busy machine slows all alike."""

import time


def best_seconds(works, rounds=3, clock=time.perf_counter):
    """Return the least time that each named function takes."""
    best = dict.fromkeys(works, float("inf"))
    for _ in range(rounds):
        for name, work in works.items():
            began = clock()
            work()
            best[name] = min(best[name], clock() - began)
    return best


def report(what, ratio, target, detail, *, at_least=False):
    """Print one row of a Markdown table."""
    met = ratio >= target if at_least else ratio <= target
    print(
        f"| {what} | {detail} | {ratio:.2f} | {'≥' if at_least else '≤'} {target}{'' if met else ' (missed)'} |",
        flush=True,
    )


def heading(title):
    print(f"\n{title}\n\n| Work | Measured | Figure | Target |\n|---|---|---|---|", flush=True)
