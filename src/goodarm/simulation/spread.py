"""Spreads blocks of runs over threads. A block's results depend on its number alone."""

import math
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from goodarm.simulation.block import Bench, Experiment
from goodarm.simulation.loop import Record

_FEWEST_BLOCKS = 64  # enough to keep a large machine busy
_LARGEST_BLOCK = 512


def block_sizes(runs: int) -> list[int]:
    """Split runs into blocks, in a way that depends on nothing but their number."""
    size = min(math.ceil(runs / _FEWEST_BLOCKS), _LARGEST_BLOCK)
    return [min(size, runs - first) for first in range(0, runs, size)]


def on_threads(
    experiment: Experiment, runs: int, jobs: int, on_progress: Callable[[int], None], on_compile: Callable[[], None]
) -> list[Record]:
    """Run every block, and return their records in order."""
    sizes = block_sizes(runs)
    todo, ended, stop = deque(enumerate(sizes)), [0] * len(sizes), threading.Event()
    records: dict[int, Record] = {}

    def work(bench: Bench) -> None:
        while True:
            try:
                block, size = todo.popleft()
            except IndexError:
                return
            for ended[block] in bench.play(block, size):  # noqa: B020
                if stop.is_set():
                    return
            records[block] = bench.job.record

    benches = [Bench(experiment, on_compile) for _ in range(min(jobs, len(sizes)))]
    with ThreadPoolExecutor(len(benches)) as pool:
        try:
            running = {pool.submit(work, bench) for bench in benches}
            while running:
                done, running = wait(running, timeout=0.1, return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
                on_progress(sum(ended))
        finally:
            stop.set()
    return [records[block] for block in range(len(sizes))]
