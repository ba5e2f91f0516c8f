"""A recorded file brings no verdict that hangs on a column's groups, whatever the column is called."""

from contextlib import suppress

import polars as pl
import pytest

import goodarm as ga
from goodarm.errors import ChoiceError
from tests.guarantee.test_batches import AB, ABOVE, MOST_WRONG, RUNS, days, plates

pytestmark = pytest.mark.filterwarnings("ignore::goodarm.GoodarmWarning")


def recorded(table, settings, **more):
    reading = {key: value for key, value in settings.items() if key.endswith("_column")}
    study = ga.Study(["a", "b"], goal=settings["goal"], outcome=settings["outcome"], seed=0)
    with suppress(ChoiceError):
        study.record_file(table, **reading, **more)
    return study.result()


@pytest.mark.slow
@pytest.mark.parametrize(("table", "settings"), [(plates, ABOVE), (days, AB)], ids=["plates", "days"])
def test_batches_that_differ_give_few_wrong_finds(table, settings):
    wrong = sum(recorded(table(seed), settings).verdict == "found" for seed in range(RUNS))
    print(f"{wrong / RUNS:.3f}")
    assert wrong <= MOST_WRONG


@pytest.mark.slow
def test_sound_files_are_recorded():
    refused = sum(not recorded(plates(seed, mean=52, shared=0), ABOVE).trials for seed in range(RUNS))
    print(f"{refused / RUNS:.3f}")
    assert refused <= RUNS / 50


def test_the_refusal_records_nothing_and_its_choice_goes_on():
    table = plates(0, shared=0).with_columns(y=pl.col("y") + 12 * (pl.col("Platte") < "P2"))
    assert recorded(table, ABOVE).trials == 0
    assert recorded(table, ABOVE, ignore="Platte").trials == 192
    assert recorded(plates(0, mean=90), ABOVE).verdict == "found"
