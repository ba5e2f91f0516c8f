"""`goodarm run --time` beside hyperfine on the same real commands: runs, answers, and the overhead of a run."""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np

from goodarm.cli import main
from goodarm.runners import timing

SIZES = {"old": 4_000_000, "half": 2_000_000, "more": 4_240_000, "same": 4_000_000}
CASES = {"half the data": "half", "6% more data": "more", "identical": "same"}
TURNS, RUNS = 5, 100


def hyperfine(commands, *flags):
    """Return each command's results, and the seconds in all."""
    began = time.perf_counter()
    line = ["hyperfine", "--shell=none", "--warmup=1", "--export-json=times.json", *flags, *commands]
    subprocess.run(line, check=True, capture_output=True)
    return json.loads(Path("times.json").read_text())["results"], time.perf_counter() - began


def goodarm(commands, flags):
    """Return the result, and the seconds in all."""
    began, arms = time.perf_counter(), [f"--command={command}" for command in commands]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()):
        main(["run", "--time", "--json", "--arms=old,new", *arms, *shlex.split(flags)])
    return json.loads(out.getvalue()), time.perf_counter() - began


def answers():
    print("| New command | hyperfine's runs | Its ratio of means | Our runs | Our lift | At most 2% slower? |")
    print("|---|---|---|---|---|---|")
    for case, name in CASES.items():
        commands = ["sha256sum old", f"sha256sum {name}"]
        (old, new), theirs = hyperfine(commands)
        ratio = new["mean"] / old["mean"]
        spread = ratio * np.hypot(old["stddev"] / old["mean"], new["stddev"] / new["mean"])  # as hyperfine prints it
        result, ours = goodarm(commands, "--beats old --by -2% --budget 600")
        row = next(arm for arm in result["arms"] if arm["arm"] == "new")
        lift, low, high = (
            "none" if row[key] is None else f"{row[key]:+.1%}" for key in ("lift", "lift_low", "lift_high")
        )
        verdict = {"found": "yes", "none": "no"}.get(result["verdict"], "undecided")
        print(
            f"| {case} | {len(old['times']) + len(new['times']):,} in {theirs:.1f} s | {ratio:.2f} ± {spread:.2f} "
            f"| {result['trials']:,} in {ours:.1f} s | {lift} ({low} to {high}) | {verdict} |",
            flush=True,
        )


def overhead():
    """Time a command that does nothing. The tools take turns, so that a busy machine slows both alike."""
    measure, spans = timing.time_process, []

    def noted(*arguments):
        finished, seconds = measure(*arguments)
        spans.append((time.perf_counter(), seconds))
        return finished, seconds

    timing.time_process = noted
    times, between = ({name: [] for name in ("hyperfine", "goodarm", "goodarm --study")} for _ in range(2))
    for turn in range(TURNS):
        (own,), seconds = hyperfine(["true"], f"--runs={RUNS}")
        times["hyperfine"] += own["times"]
        between["hyperfine"].append((seconds - sum(own["times"])) / RUNS)
        for name, flag in (("goodarm", ""), ("goodarm --study", f"--study {turn}.db")):
            spans.clear()
            goodarm(["true", "true"], f"--beats old --confidence 0.999999 --budget {RUNS} {flag}")
            ends, seconds = np.array(spans).T
            times[name] += seconds.tolist()
            between[name].append(np.mean(np.diff(ends) - seconds[1:]))
    print("\n| Tool | Median time of `true` | Between two runs |\n|---|---|---|")
    for name in times:
        print(f"| {name} | {1000 * np.median(times[name]):.2f} ms | {1000 * np.median(between[name]):.2f} ms |")


if __name__ == "__main__":
    if not all(map(shutil.which, ("hyperfine", "sha256sum"))):
        print("Skipped: this needs hyperfine and sha256sum on the path.")
        sys.exit()
    print(f"\nBeside hyperfine, at a load of {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores\n")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, size in SIZES.items():
            Path(name).write_bytes(os.urandom(size))
        answers()
        overhead()
