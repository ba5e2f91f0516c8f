"""Rows that are no results and tables of another shape, in several languages."""

import json
from pathlib import Path

import pytest

import goodarm as ga
from goodarm.cli import main
from goodarm.errors import ChoiceError
from tests.support.tables import by_arm, read, refusal

FOLDER = Path(__file__).parent / "misshapen"
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))
SKIP = {"summary_rows": "skip"}


def lines(text):
    return text.replace(" | ", "\n") + "\n"


def trials(text, **columns):
    found = read(lines(text), **columns)
    return {name: found.times[found.arms == at].sum() for at, name in enumerate(found.names)}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_misshapen_file_is_never_misread(case, capsys, monkeypatch):
    monkeypatch.chdir(FOLDER)
    command = ["analyze", case["file"], *case["words"], "--json"]
    if main(command):
        message = capsys.readouterr().err.partition("Error:")[2].replace(case["file"], "").lower()
        assert any(word in message for word in case["cause"])
        if case["settled_by"] is None:
            return
        assert not main([*command, *case["settled_by"]]), capsys.readouterr().err
    arms = {arm["arm"]: [arm["trials"], arm["mean"]] for arm in json.loads(capsys.readouterr().out)["arms"]}
    assert arms == {arm: pytest.approx(right, abs=1e-6) for arm, right in case["right"].items()}


@pytest.mark.parametrize(
    ("text", "columns", "cause", "mend", "right"),
    [
        pytest.param(
            "pompa,portata | vecchia,12.4 | vecchia,13.1 | vecchia,11.8 | vecchia,12.9 | vecchia,12.55 | vecchia,12.65"
            " | vecchia,0.580 | vecchia,0.0462 | nuova,15.2 | nuova,14.1 | nuova,16.3 | nuova,15.6 | nuova,15.30"
            " | nuova,15.40 | nuova,0.920 | nuova,0.0601",
            {},
            "spread of other rows",
            SKIP,
            {"vecchia": 4, "nuova": 4},
            id="mean, median, sd and cv",
        ),
        pytest.param(
            "品種,肥料,一区,二区 | 早生,無,4.1,4.4 | ,有,5.2,5.0 | 晩生,無,3.9,4.2 | ,有,4.8,5.3"
            " | ※台風のため収穫が遅れた,,,",
            {"wide": True, "arm_column": "品種,肥料", "fill_down": True},
            "row 6",
            SKIP,
            {"早生 / 無": 2, "早生 / 有": 2, "晩生 / 無": 2, "晩生 / 有": 2},
            id="footnote",
        ),
        pytest.param(
            "Pasza;Kojec 1;Kojec 2 | ;kg na sztukę;kg na sztukę | owies;2,4;2,7 | żyto;3,1;2,9 | groch;3,3;3,6",
            {"wide": True, "arm_column": "Pasza"},
            "units",
            SKIP,
            {"owies": 2, "żyto": 2, "groch": 2},
            id="units",
        ),
        pytest.param(
            "Магазин,Неделя,Купили,Зашли | Центр,первая,43,212 | Центр,вторая,51,238 | Итого по центру,,94,450"
            " | Вокзал,первая,29,187 | Вокзал,вторая,35,164 | Итого по вокзалу,,64,351 | Всего,,158,801",
            {"arm_column": "Магазин", "successes_column": "Купили", "total_column": "Зашли"},
            "row 4",
            SKIP,
            {"Центр": 450, "Вокзал": 351},
            id="subtotals",
        ),
        pytest.param(
            "muestra;horno;freidora | uno;31,2;44,0 | dos;29,5;41,7 | tres;33,8;45,9 | cuatro;30,1;42,6"
            " | Promedio;31,15;43,55 | Desv. típica;1,90;1,83",
            {"wide": True},
            "rows 6, 7",
            SKIP,
            {"horno": 4, "freidora": 4},
            id="spreads",
        ),
        pytest.param(
            "verf,dekking | mat,81 | mat,84 | glans,72 | glans,75 |  | Droogtijd"
            " | mat,35 | mat,38 | glans,60 | glans,66",
            {},
            '"Droogtijd"',
            {"where": "table=first"},
            {"mat": 2, "glans": 2},
            id="second table",
        ),
    ],
)
def test_rows_that_are_no_results_are_refused_in_any_language(text, columns, cause, mend, right):
    assert cause in refusal(lines(text), **columns)
    assert trials(text, **columns, **mend) == right


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        pytest.param(
            "lot,moyenne,marge,effectif | a,18.41,0.40,200 | b,18.65,0.39,200",
            {"mean_column": "moyenne", "sd_column": "marge", "total_column": "effectif"},
            "half an interval",
            id="interval",
        ),
        pytest.param(
            "mittaus: aamu | nopea 12 3.1 ms | nopea 14 3.3 ms | hidas 11 7.9 ms | hidas 15 8.2 ms",
            {},
            "no header",
            id="no header",
        ),
        pytest.param(
            '[{"yöntem": "a", "süre": [1.5, 1.7]}, {"yöntem": "b", "süre": [2.5, 2.1]}]',
            {"arm_column": "yöntem", "value_column": "süre"},
            "a list",
            id="lists",
        ),
        pytest.param(
            "MW_Kontrolle;Streuung_Kontrolle;Anzahl_Kontrolle;MW_Salbe;Streuung_Salbe;Anzahl_Salbe"
            " | 7,4;1,2;20;5,9;1,5;18",
            {"wide": True},
            "summaries",
            id="a pattern for each arm",
        ),
    ],
)
def test_a_table_of_another_shape_is_refused_for_that_in_any_language(text, columns, cause):
    assert cause in refusal(lines(text), **columns)


def test_a_spread_of_any_name_can_be_vouched_for():
    how = {"mean_column": "media", "sd_column": "scarto", "total_column": "prove", "ignore": [""]}
    assert trials("ceppo,media,scarto,prove | a,4.15,0.52,6", **how) == {"a": 6}


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("Taster,Old recipe,New recipe | T1,6,7 | T2,5,8 | T3,7,7", {"Old recipe": 3, "New recipe": 3}),
        ("Juge,Beurre,Huile | 1,6,7 | 2,5,8 | 3,7,7 | 4,4,6 | 5,6,9", {"Beurre": 5, "Huile": 5}),
        ("dose,response | 0,1.2 | 0,1.5 | 10,3.4 | 10,3.1", {"0": 2, "10": 2}),
        ("Ausbeute,Temperatur | 41.5,60 | 43.2,60 | 55.1,80 | 57.9,80", {"60": 2, "80": 2}),
        ("strain,mean,sd,n | wild,4.15,0.52,6 | mutant,5.31,0.61,5", {"wild": 6, "mutant": 5}),
        ("cepa,N,media,DE | uno,6,4.15,0.52 | dos,5,5.31,0.61", {"uno": 6, "dos": 5}),
        ("sida,besök,köp | gammal,900,31 | ny,880,45", {"gammal": 900, "ny": 880}),
    ],
)
def test_the_right_reading_is_among_those_offered(text, right):
    def readings(how, steps):
        try:
            yield trials(text, **how)
        except ChoiceError as error:
            for choice in error.choices.values() if steps else ():
                yield from readings(how | choice, steps - 1)
        except ga.InputError:
            return

    assert right in list(readings({}, 2))


def test_an_arm_with_gaps_and_a_factorial_design_are_no_other_shape():
    assert by_arm(read(lines("arm,y | a,1 | b,2 | c, | c,"))) == {"a": [1], "b": [2], "c": []}
    assert len(trials("low dry,low wet,high dry,high wet | 3.1,4.2,3.9,5.5 | 3.4,4.0,4.4,5.1", wide=True)) == 4
