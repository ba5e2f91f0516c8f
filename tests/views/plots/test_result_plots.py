import pickle
import subprocess
import sys

import matplotlib as mpl
import pytest

import goodarm as ga
from tests.support.viewed import AWKWARD, recorded


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("case", AWKWARD)
def test_any_result_is_drawn_without_a_warning_and_with_room_for_its_data(case, caplog):
    before = dict(mpl.rcParams.copy())
    figure = pickle.loads(pickle.dumps(AWKWARD[case]())).plot()
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert all(axes.get_position().width > 0.5 for axes in figure.axes)
    assert not [record for record in caplog.records if "font cache" not in record.message]
    assert dict(mpl.rcParams.copy()) == before


def test_names_are_never_mathematics():
    figure = recorded({"$x$": [1]}).plot()
    figure.draw_without_rendering()
    names = [text for text in figure.findobj(mpl.text.Text) if text.get_text() == "$x$" and text.get_visible()]
    assert [text.get_parse_math() for text in names] == [False] * 3


def test_intervals_lead_with_the_lowest_arm_when_lower_is_better():
    result = recorded({"high": [9.0] * 4, "low": [2.0] * 4}, ga.Below(5), ga.Normal(1))
    (axes,) = result.plot(which="intervals").axes
    assert [text.get_text() for text in axes.get_yticklabels()] == ["low", "high"]
    drawn = [line.get_xydata().tolist() for line in axes.lines]
    assert [[2, 0]] in drawn
    assert [[result.arms[1].low, 0], [result.arms[1].high, 0]] in drawn
    assert [[5, 0], [5, 1]] in drawn


def test_bars_are_the_trials_of_the_most_tried_arms_and_the_rest_are_counted():
    (axes,) = recorded({str(count): [1] * count for count in range(1, 15)}).plot(which="trials").axes
    assert [bar.get_width() for bar in axes.patches] == list(range(14, 2, -1))
    assert "2 more arms had 3 trials" in axes.get_xlabel()


def test_an_unknown_plot_is_refused():
    with pytest.raises(ga.InputError, match="intervals"):
        recorded({"a": [1]}).plot(which="interval")


def test_data_collected_elsewhere_has_no_evidence_over_time(tmp_path):
    (tmp_path / "data.csv").write_text("arm,value\na,1\na,0\nb,1\n")
    result = ga.analyze(
        tmp_path / "data.csv", goal=ga.Above(0.5), outcome=ga.Binary(), arm_column="arm", value_column="value"
    )
    assert len(result.plot().axes) == 2
    with pytest.raises(ga.InputError, match="no order in time"):
        result.plot(which="evidence")


def test_plotting_never_loads_pyplot():
    code = (
        "import sys, goodarm as ga;"
        "ga.Study(['a'], goal=ga.Above(0.5), outcome=ga.Binary()).result().plot()._repr_png_();"
        "sys.exit('matplotlib.pyplot' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.filterwarnings("error")
def test_a_simulation_plots_the_curves_that_it_has():
    instance = ga.Instance.normal([0.9, 0.1], sigma=1)
    curved = ga.simulate(instance, goal=ga.NearBest(0.1), runs=20, checkpoints=[5, 20], seed=0)
    _, errors, regrets = curved.plot().axes
    assert errors.lines[0].get_ydata().tolist() == curved.curve.error.tolist()
    assert regrets.lines[0].get_ydata().tolist() == curved.curve.simple_regret.tolist()
    bare = ga.simulate(instance, goal=ga.NearBest(0.1), runs=1, seed=0)
    assert len(bare.plot().axes) == 1
    assert bare.plot()._repr_png_().startswith(b"\x89PNG")
    with pytest.raises(ga.InputError, match="checkpoints"):
        bare.plot(which="error")
