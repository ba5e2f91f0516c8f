"""Every table and figure: Jourdan and Réda's section 5 and appendix I, then the EB-TC poster."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from goodarm import checks
from goodarm.papers.constants import pkgai_prior
from goodarm.papers.experiment import DELTA, Experiment, Panel, Setup
from goodarm.simulation.published import setting

_PKGAI = tuple(f"pkgai:index={index}" for index in ("apt", "lcb", "ucb", "uniform"))
_FIXED_BUDGET = (*_PKGAI, "halving", "rejects")
_ANYTIME = ("apgai", "uniform", "doubling-rejects", "doubling-halving:keep=true")
_FIXED_CONFIDENCE = ("apgai", "murphy", "tas", "hdoc", "lucb-g", "uniform")
_TOP_TWO = ("eb-tc", "t3c", "eb-tci", "ttucb")

_WITH_GOOD = ("thr1", "thr2", "thr3", "med1", "med2", "isa1", "isa2", "reall")
_DISSIMILAR = ("isa2", "med2", "isa1", "reall", "thr1", "thr2")
_PAPERS_CUT = 100_000

# Each grid holds its table's budget.
_BUDGETS = {
    "reall-binary": range(20, 201, 15),
    "isa1": range(50, 701, 50),
    "isa2": range(50, 701, 50),
    "noa1": range(25, 301, 25),
    "noa2": range(50, 701, 50),
}
# The paper's text gives no horizon for its anytime curves.
_HORIZONS = {
    **dict.fromkeys(["noa1", "isa2"], 400),
    **dict.fromkeys(["thr1", "med2", "isa1"], 800),
    **dict.fromkeys(["noa2", "thr2", "reall", "twog", "ling"], 2000),
    **dict.fromkeys(["thr3", "med1"], 6000),
}
_POINTS = 40


def _at_budgets(instance: str, *methods: str, title: str | None = None) -> Panel:
    """One pass serves every budget of an anytime method. The others need a simulation for each."""
    budgets, setups = tuple(_BUDGETS[instance]), []
    for method in methods:
        if method in _ANYTIME:
            setups.append(Setup(instance, method, "none", budgets[-1], 1000, checkpoints=budgets))
        else:
            setups += [Setup(instance, method, "none", budget, 1000, checkpoints=(budget,)) for budget in budgets]
    return Panel(title or instance, tuple(setups))


def _budget_figure(number: int, instance: str) -> Experiment:
    panel = _at_budgets(instance, "apgai", *_FIXED_BUDGET, "uniform")
    title = "How often the answer is wrong when a fixed budget of trials is spent"
    return Experiment(f"figure-{number}", title, "errors", "error", (panel,), "The grid of budgets is ours.")


def _budget_table(number: int, instance: str, budget: int) -> Experiment:
    setups = tuple(setup for setup in _budget_figure(number, instance).setups if budget in setup.checkpoints)
    title = f"Share of wrong answers on {instance} after {budget} trials"
    return Experiment(f"table-{number}", title, "errors", "error", (Panel(instance, setups),), only_at=budget)


def _prior_figure(number: int, instance: str) -> Experiment:
    informed = (f"{method},prior={pkgai_prior(instance):.6g}" for method in _PKGAI)
    panels = (
        _at_budgets(instance, "apgai", *_PKGAI, title="PKGAI knows nothing of the instance (equation 23)"),
        _at_budgets(instance, "apgai", *informed, title="PKGAI is told its hardness (equation 24)"),
    )
    title = f"Wrong answers at a fixed budget on {instance}, without and with prior knowledge"
    return Experiment(f"figure-{number}", title, "errors", "error", panels, "The grid of budgets is ours.")


def _over_time(instance: str, methods: Iterable[str], horizon: int) -> Panel:
    step, arms = horizon // _POINTS, len(setting(instance).means)
    stops = tuple(stop for stop in range(step, horizon + 1, step) if stop >= arms)
    setups = (Setup(instance, method, "none", horizon, 10_000, checkpoints=stops) for method in methods)
    return Panel(instance, tuple(setups))


def _anytime_figure(number: int, subject: str, instances: Iterable[str], *more: str) -> Experiment:
    panels = tuple(_over_time(name, (*_ANYTIME, *more), _HORIZONS[name.partition(":")[0]]) for name in instances)
    title = f"How often the current answer is wrong: {subject}"
    return Experiment(f"figure-{number}", title, "errors", "error", panels, "The horizons are ours.")


def _to_verdict(
    title: str, instances: Sequence[str], methods: Iterable[str], cut: int = _PAPERS_CUT, delta: float = DELTA
) -> Panel:
    setups = (Setup(name, method, "glr-tables", cut, 1000, delta) for method in methods for name in instances)
    return Panel(title, tuple(setups))


def _times_table(number: int, subject: str, instances: Sequence[str], *methods: str) -> Experiment:
    panel = _to_verdict("", instances, methods)
    return Experiment(f"table-{number}", f"Mean trials to a verdict: {subject}", "boxes", "mean trials", (panel,))


def _box_figure(number: int, subject: str, instances: Iterable[str], cut: int = _PAPERS_CUT) -> Experiment:
    panels = tuple(_to_verdict(name, [name], _FIXED_CONFIDENCE, cut) for name in instances)
    return Experiment(f"figure-{number}", f"Trials to a verdict: {subject}", "boxes", "mean trials", panels)


def _sweep_figure(number: int, *families: str) -> Experiment:
    panels = tuple(
        _to_verdict(family, [f"{family}:good={good}" for good in range(5, 100, 5)], _FIXED_CONFIDENCE)
        for family in families
    )
    title = "Trials to a verdict as more of 100 arms are good"
    return Experiment(f"figure-{number}", title, "sweep", "mean trials", panels)


def _risk_figure() -> Experiment:
    methods = ("apgai", "murphy", "tas", "uniform")
    panels = tuple(
        _to_verdict(f"{name}, δ = {delta:f}".rstrip("0"), [name], methods, delta=delta)
        for name in ("thr2", "isa1")
        for delta in (1e-2, 1e-4, 1e-6)
    )
    note = 'The paper\'s caption says "error", but its text discusses stopping times, which are shown.'
    return Experiment("figure-23", "Trials to a verdict as the risk δ shrinks", "boxes", "mean trials", panels, note)


def _apgai_paper() -> Iterator[Experiment]:
    yield Experiment("table-4", "How hard each instance is", "hardness", "", ())
    yield _times_table(5, "Sticky Track-and-Stop's two orders", _WITH_GOOD, "sticky-tas", "sticky-tas:order=descending")
    yield _budget_table(6, "reall-binary", 200)
    yield _budget_table(7, "isa1", 700)
    yield _budget_table(8, "isa2", 700)
    yield _budget_table(9, "noa1", 150)
    yield _budget_table(10, "noa2", 700)
    yield _times_table(11, "without and with forced exploration", (*_WITH_GOOD, "noa1", "noa2"), "apgai", "apgai-fe")
    yield _budget_figure(1, "reall-binary")
    yield _anytime_figure(2, "with and without a good arm", ("thr3", "noa2"))
    yield _sweep_figure(3, "twog")
    forgetting = ("noa1", "isa1", "thr1", "reall", "med1", "thr3")
    yield _anytime_figure(4, "what halving loses by dropping its data", forgetting, "doubling-halving")
    yield from map(_budget_figure, range(5, 10), ("reall-binary", "isa1", "isa2", "noa1", "noa2"))
    yield from map(_prior_figure, range(10, 15), ("reall-binary", "isa1", "noa1", "isa2", "noa2"))
    yield _anytime_figure(15, "no arm is good", ("noa1", "noa2"))
    families = [f"{family}:good={good}" for family in ("twog", "ling") for good in (5, 15, 30)]
    yield _anytime_figure(16, "5, 15 or 30 of 100 arms are good", families)
    yield _anytime_figure(17, "good arms with similar means", ("thr3", "med1"))
    yield _anytime_figure(18, "good arms with dissimilar means", _DISSIMILAR)
    yield _box_figure(19, "no arm is good", ("noa1", "noa2"))
    yield _sweep_figure(20, "twog", "ling")
    # The paper's cut would end about half of the uniform runs here.
    yield _box_figure(21, "good arms with similar means", ("thr3", "med1"), cut=1_000_000)
    yield _box_figure(22, "good arms with dissimilar means", _DISSIMILAR)
    yield _risk_figure()


def _poster() -> Iterator[Experiment]:
    def near_best(instance: str, methods: Iterable[str], runs: int = 1000) -> tuple[Setup, ...]:
        return tuple(Setup(instance, method, "heuristic", 10_000_000, runs) for method in methods)

    note = "The run counts are ours, and the published points were read off the poster's plot."
    methods = (*_TOP_TWO, "lucb", "uniform")
    sizes = ((10, 1000), (100, 1000), (1000, 100))
    setups = tuple(setup for arms, runs in sizes for setup in near_best(f"power:arms={arms}", methods, runs))
    title = "Trials to find a near-best arm as the arms grow in number"
    yield Experiment("eb-tc-figure-1a", title, "sweep", "mean trials", (Panel("power", setups),), note)

    panel = Panel("random20", near_best("random20", (*_TOP_TWO, "tas", "fws", "dkm", "lucb", "uniform")))
    title = "Trials to find a near-best arm among 20 random ones"
    yield Experiment("eb-tc-figure-1b", title, "boxes", "median trials", (panel,), note)

    panel = _over_time("two-best", ("eb-tc:beta=0.5", "uniform", "doubling-rejects", "doubling-halving"), 2000)
    title = "How far the current answer is from the best arm"
    yield Experiment("eb-tc-figure-2", title, "regret", "simple regret", (panel,), note)


@cache
def catalogue() -> dict[str, Experiment]:
    """Return every experiment by its name."""
    return {experiment.name: experiment for experiment in (*_apgai_paper(), *_poster())}


def select(names: Iterable[str]) -> list[Experiment]:
    """Return the named experiments, once each, or all of them if there are no names."""
    known = catalogue()
    return [known[checks.one_of(name, "experiment", known)] for name in dict.fromkeys(names) or known]
