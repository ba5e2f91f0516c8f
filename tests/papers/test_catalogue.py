"""The experiments, as data."""

import pytest

import goodarm as ga
from goodarm.papers.catalogue import catalogue, select
from goodarm.papers.constants import pkgai_prior
from goodarm.papers.reference import Quantity, published
from goodarm.question import pose


def test_every_table_and_figure_is_listed():
    names = [f"table-{n}" for n in range(4, 12)] + [f"figure-{n}" for n in range(1, 24)]
    assert [each.name for each in select([])] == [*names, "eb-tc-figure-1a", "eb-tc-figure-1b", "eb-tc-figure-2"]


def test_every_simulation_has_a_valid_instance_and_method():
    for setup in {setup for experiment in select([]) for setup in experiment.setups}:
        arms = ga.Instance.named(setup.instance)
        settings = {key: getattr(setup, key) for key in ("method", "stopping", "delta", "budget")}
        pose(arms.names, goal=arms.goal, outcome=arms.outcome, confidence=None, **settings)
        assert all(len(arms.names) <= stop <= setup.budget for stop in setup.checkpoints), setup


def test_every_published_figure_is_measured_by_its_experiment():
    for cell, figure in published().items():
        experiment = catalogue()[figure.source]
        assert figure.source == "table-4" or cell in {
            Quantity(experiment.statistic, setup.instance, setup.method, stop)
            for setup in experiment.setups
            for stop in setup.checkpoints or [None]
        }


@pytest.mark.parametrize(("part", "whole"), [("table-10", "figure-9"), ("figure-3", "figure-20")])
def test_experiments_share_their_simulations(part, whole):
    assert set(catalogue()[part].setups) < set(catalogue()[whole].setups)


def test_scaling_down_never_adds_runs():
    assert {setup.runs for setup in catalogue()["eb-tc-figure-1a"].with_at_most(500).setups} == {100, 500}


def test_the_prior_follows_equation_24():
    assert pkgai_prior("noa2") == pytest.approx(0.1**-2 + 0.4**-2 + 0.5**-2 + 0.6**-2)
    assert pkgai_prior("isa2") == pytest.approx(7 / (1.0 + 0.1) ** 2)
