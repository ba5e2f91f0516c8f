"""The manual's examples run as they stand and print what it shows, and its links lead somewhere."""

import re
import socket
import time
from itertools import product

import pytest
import xlsxwriter

import goodarm as ga
from goodarm import checks
from goodarm import outcomes as outcomes_module
from goodarm.designs import DESIGNS, Rounds
from goodarm.goals import GOALS
from tests.support.manual import PAGES, ROOT, agrees, anchors, examples, links, shell_in

# The lines that no test can run, by how they begin.
LEFT_OUT = {
    "make ": "builds an environment, and runs these very tests",
    ".ci/run": "runs these very tests",
    "pip install ": "needs a package index, and would change the environment under test",
    "goodarm reproduce --out reproduced": "compiles every method, and takes minutes",
    **dict.fromkeys(
        [f"goodarm analyze {name}" for name in ("logs/", "out/", "promptfoo.json", "hyperfine.json")],
        "reads another tool's log",
    ),
    "python benchmarks/papers_page.py ": "needs the line before it, and rewrites a page of the checkout",
}

EVALUATE = """\
import random, sys

print(int(random.Random(sys.argv[2]).random() < {"a": 0.3, "c": 0.3, "short": 0.3}.get(sys.argv[1], 1)))
"""


def write_readers_files(folder):
    """Write the files that the reference pages take their reader to have."""
    (folder / "evaluate.py").write_text(EVALUATE)
    rows = [("ligand", "base", "yield")]
    rows += [(ligand, "MTBD", mean + step) for ligand, mean in [("XPhos", 20), ("SPhos", 60)] for step in range(-9, 10)]
    (folder / "yields.csv").write_text("".join(f"{','.join(map(str, row))}\n" for row in rows))
    with xlsxwriter.Workbook(folder / "yields.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)


def runnable(code):
    return "".join(line for line in code.splitlines(keepends=True) if not line.startswith(tuple(LEFT_OUT)))


def seeded(code):
    """A gate has no seed, and a test needs one."""
    return re.sub(r"goodarm run (?!.*--seed)", "goodarm run --seed 0 ", code)


def text_of(page):
    return page.read_text(encoding="utf-8")


def each(pages, quick=lambda page: True):
    cases = [pytest.param(page, id=page.name, marks=() if quick(page) else pytest.mark.slow) for page in pages]
    return pytest.mark.parametrize("page", cases)


@each(
    [page for page in PAGES if any(runnable(example.code) for example in examples(text_of(page)))],
    quick=lambda page: page.name in ("README.md", "python.md"),
)
def test_every_example_runs_and_prints_what_the_page_shows(page, tmp_path_factory, monkeypatch, capsys):
    folder, names = tmp_path_factory.mktemp("reader"), {"__name__": "example"}
    if page.name == "command-line.md":  # every other page starts from an empty folder
        write_readers_files(folder)
    monkeypatch.setattr(checks, "seed_or_random", lambda seed: seed or 0)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)  # as in a Python session that is started there
    with shell_in(folder, tmp_path_factory.mktemp("shell")) as shell:
        for line, language, code, shown in examples(text_of(page)):
            if language == "sh":
                printed = shell.run(seeded(runnable(code)))
            else:
                for name, value in shell.exported().items():
                    monkeypatch.setenv(name, value)
                exec(compile("\n" * line + shell.on_free_ports(code), page, "exec"), names)
                printed = capsys.readouterr().out
            assert shown is None or agrees(shell.on_free_ports(shown), printed), f"Line {line} printed:\n{printed}"


@each(PAGES)
def test_every_relative_link_and_anchor_resolves(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.is_file() and (not anchor or anchor in anchors(text_of(target)))

    assert [link for link in links(text_of(page)) if not resolves(link)] == []


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\((.*?\.md)\) \|", text_of(ROOT / "README.md"))
    assert sorted(ROOT / path for path in listed) == PAGES[1:]


def test_nothing_is_left_out_that_the_manual_no_longer_has():
    lines = [line for page in PAGES for example in examples(text_of(page)) for line in example.code.splitlines()]
    assert [start for start in LEFT_OUT if not any(line.startswith(start) for line in lines)] == []


@pytest.mark.parametrize(
    ("shown", "expected"),
    [("a 1\nb 2\n", True), ("a ...\n...\n", True), ("...\nb 2\n", True), ("a 1\n", False), ("a 2\n...\n", False)],
)
def test_shown_output_may_differ_only_at_its_dots(shown, expected):
    assert agrees(shown, "a 1\nb 2\n") is expected


def test_a_failed_command_fails_its_page_and_leaves_no_server_behind(tmp_path):
    with shell_in(tmp_path, tmp_path) as shell:
        shell.run("python -m http.server --bind 127.0.0.1 0 >log 2>&1 &\nuntil grep -q port log; do sleep 0.05; done")
        address = ("127.0.0.1", int(re.search(r"port (\d+)", shell.run("cat log"))[1]))
        socket.create_connection(address).close()
        with pytest.raises(AssertionError, match="exited with 1"):
            shell.run("false\necho carried on")

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(address) == 0

    deadline = time.monotonic() + 10
    while listening() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not listening()


def test_the_table_of_combinations_lists_those_that_are_accepted_and_no_others():
    designs = {"nothing": {}, "blocks": {"blocks": True}, "items": {"items": 10}}
    goals = {"Above": ga.Above(0.5), "Below": ga.Below(0.5), "Beats": ga.Beats("a"), "NearBest": ga.NearBest(0.1)}
    outcomes = ("Binary()", "Bounded(0, 1)", "Normal(1)", "Normal(pooled=True)", "Normal()")
    outcomes += ("Number()", 'Ratio("n")', "Quantile(0.5)")
    assert set(goals) == {kind.__name__ for kind in GOALS}
    met = set()

    def is_accepted(design, outcome, goal):
        try:
            kind = eval(outcome, vars(outcomes_module))
            met.add(type(ga.Study(["a", "b"], goal=goals[goal], outcome=kind, **designs[design]).question.design))
        except ga.InputError:
            return False
        return True

    section = text_of(ROOT / "docs/choosing.md").partition("## What goes with what")[2].partition("\n## ")[0]
    rows = re.findall(r"(?m)^\| (\w+) \| (`.*`) \| (`.*`) \|", section)
    listed = {each for design, *cells in rows for each in product([design], *(re.findall("`(.*?)`", c) for c in cells))}
    assert listed == {each for each in product(designs, outcomes, goals) if is_accepted(*each)}
    assert met == {kind for kind in DESIGNS if not issubclass(kind, Rounds)}  # which only `run --time` makes
