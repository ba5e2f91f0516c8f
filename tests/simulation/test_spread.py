import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import goodarm as ga

ARMS = ga.Instance.normal([0.9, 0.4, 0.1], sigma=1)


def simulate(**settings):
    return ga.simulate(ARMS, goal=ga.Above(0.5), runs=200, checkpoints=[10, 50], seed=3, progress=False, **settings)


def processes(count):
    return ProcessPoolExecutor(count, mp_context=multiprocessing.get_context("spawn"))


@pytest.mark.slow
@pytest.mark.parametrize("pool", [ThreadPoolExecutor, processes])
def test_an_executor_gives_the_same_result_and_stays_open(pool):
    expected = simulate(jobs=1)
    with pool(2) as executor:
        runs = simulate(executor=executor, jobs=5)
        assert executor.submit(abs, -1).result() == 1
    assert np.array_equal(runs.trials, expected.trials)
    assert runs.to_dict() == expected.to_dict()
    with pytest.raises(ga.GoodarmError, match=r"could not run the simulation.*shutdown"):
        simulate(executor=executor)


@pytest.mark.parametrize("executor", [4, ThreadPoolExecutor])
def test_what_is_no_executor_is_refused(executor):
    with pytest.raises(ga.InputError, match="executor is"):
        simulate(executor=executor)


def test_a_method_that_cannot_travel_is_refused():
    class Locked(ga.methods.Method):
        lock = threading.Lock()

        def start(self, problem):
            return ()

        @staticmethod
        def choose(state, problem, tally, rng):
            return 0

    with pytest.raises(ga.InputError, match="cannot be pickled"):
        simulate(method=Locked(), executor=Executor())


def test_ctrl_c_cancels_the_few_blocks_that_are_queued():
    futures = []

    class Stuck(Executor):
        def submit(self, work):
            futures.append(Future())
            if len(futures) == 7:
                threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            return futures[-1]

    with pytest.raises(KeyboardInterrupt):
        simulate(executor=Stuck(), jobs=7)
    assert [future.cancelled() for future in futures] == [True] * 7


ENDLESS = """
import threading, time
import goodarm as ga

def say_when_at_work():
    while threading.active_count() < 4:
        time.sleep(0.01)
    print("at work", flush=True)

threading.Thread(target=say_when_at_work, daemon=True).start()
ga.simulate(ga.Instance.normal([0.0, 0.0], sigma=1), goal=ga.Above(0), delta=1e-9, budget=10**12, jobs=2)
"""


@pytest.mark.slow
def test_ctrl_c_ends_a_simulation_on_threads():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline() == b"at work\n"
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
        finally:
            child.kill()


SHORT = """
import goodarm as ga
from goodarm.simulation import simulator
simulator.INTERPRETED = 0
arms = ga.Instance.normal([1.0, 0.0], sigma=1)
runs = ga.simulate(arms, goal=ga.Above(0.5), method="uniform", stopping="none", budget=7, runs=3)
print(ga.__file__, runs.trials.sum())
"""


@pytest.fixture
def read_only():
    """A folder with a copy of the package that cannot be written to."""
    with tempfile.TemporaryDirectory() as name:
        root = Path(name)
        shutil.copytree(Path(ga.__file__).parent, root / "goodarm", ignore=shutil.ignore_patterns("__pycache__"))
        for path in [*root.rglob("*"), root]:
            path.chmod(0o555)
        yield root


def simulate_from(root, home):
    """Run a short simulation on the copy, in a process that obeys permissions, and return its standard error."""
    environment = {"PYTHONPATH": str(root), "HOME": str(home)}
    command = [sys.executable, "-c", SHORT]
    if os.geteuid() == 0:
        # Another user may be unable to reach root's Python, so root gives up its right to ignore permissions.
        if not (setpriv := shutil.which("setpriv")):
            pytest.skip("Without setpriv, no folder is read-only to root.")
        command = [setpriv, "--bounding-set=-dac_override", "--inh-caps=-dac_override", *command]
    done = subprocess.run(command, env=environment, cwd=root, capture_output=True, text=True, timeout=300)
    assert done.stdout == f"{root / 'goodarm' / '__init__.py'} 21\n", done.stderr
    assert not list(root.rglob("__pycache__"))
    return done.stderr


@pytest.mark.slow
def test_a_read_only_package_compiles_only_when_its_cache_is_missing_or_emptied_and_says_so(read_only, tmp_path):
    assert simulate_from(read_only, home=tmp_path).startswith("Compiling uniform")
    assert simulate_from(read_only, home=tmp_path) == ""
    for path in (cached := list(tmp_path.rglob("*.nb[ic]"))):
        path.write_bytes(b"")
    assert simulate_from(read_only, home=tmp_path).startswith("Compiling uniform")
    assert [path.stat().st_size > 0 for path in cached] == [True, True]


@pytest.mark.slow
def test_a_simulation_needs_no_writable_folder(read_only):
    assert simulate_from(read_only, home=read_only).startswith("Compiling uniform")


def test_without_the_compiler_a_simulation_gives_the_same_runs():
    call = "ga.simulate(ga.Instance.normal([0.9, 0.4], sigma=1), goal=ga.Above(0.5), runs=5, seed=3).trials.tolist()"
    command = [sys.executable, "-W", "error", "-c", f"import goodarm as ga; print({call})"]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True, text=True)
    compiled = ga.simulate(ga.Instance.normal([0.9, 0.4], sigma=1), goal=ga.Above(0.5), runs=5, seed=3)
    assert (done.stdout, done.stderr) == (f"{compiled.trials.tolist()}\n", "")
