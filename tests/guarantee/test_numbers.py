"""`Number()` and `Ratio` err about δ at most, a hair from the margin, on the side where a missing tail misleads."""

import numpy as np
import pytest
from scipy import stats

from goodarm.evidence import large_sample
from tests.support import skewed
from tests.support.data import data_file

pytestmark = pytest.mark.slow
EACH_LAW = pytest.mark.parametrize("name", [*skewed.LAWS, "WMT"])
EACH_SPLIT = pytest.mark.parametrize("split", skewed.SPLITS.values(), ids=skewed.SPLITS)


def law_of(name):
    return skewed.LAWS.get(name) or skewed.penalties(data_file("wmt_mqm/mqm_ted_ende.avg_seg_scores.tsv"))


def is_within_delta(errors, runs):
    return stats.binomtest(errors, runs, 0.05, alternative="greater").pvalue > 0.001


@EACH_LAW
@EACH_SPLIT
def test_any_number_of_looks(name, split):
    assert is_within_delta(skewed.anytime_errors(law_of(name), split, 80, looks=8), 80)


@EACH_LAW
@EACH_SPLIT
def test_a_final_look(name, split):
    law = law_of(name)
    errors = skewed.final_errors(law, split, 300, law.enough)
    assert errors > 0  # it has started
    assert is_within_delta(errors, 300)


@pytest.mark.parametrize("split", [1, 9])
@pytest.mark.parametrize(("final", "runs"), [(False, 60), (True, 200)])
def test_a_ratio_on_heavy_users(split, final, runs):
    sizes = np.geomspace(200, 1500, 5).astype(int)
    assert is_within_delta(skewed.ratio_errors(split, runs, sizes, lower=True, final=final), runs)


def test_without_the_skew_a_small_arm_errs_too_often(monkeypatch):
    plain = large_sample.mean_of
    monkeypatch.setattr(large_sample, "mean_of", lambda *sums: plain(*sums)._replace(skew=0.0))
    assert not is_within_delta(skewed.final_errors(skewed.LAWS["99% zeros"], 9, 600, 1000), 600)
