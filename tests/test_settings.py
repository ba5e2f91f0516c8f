"""A setting is declared once, and the shells follow."""

import inspect
from dataclasses import dataclass

import pytest
import typer

import goodarm as ga
from goodarm.cli.app import app
from goodarm.cli.groups import with_settings
from goodarm.evidence.registry import NAMES, resolved
from goodarm.settings import (
    SETTINGS,
    CellReading,
    Columns,
    Guesses,
    LookSettings,
    ProofSettings,
    Reading,
    StudySettings,
    UploadSettings,
    declared,
)
from goodarm.settings.base import declare
from goodarm.settings.search import PerArm
from goodarm.web.questions import group_of, with_fields
from goodarm.web.wording import PAGE
from goodarm.wording import setting


@dataclass(frozen=True)
class Watering:
    litres_each: PerArm = declare("Litres", "How much each arm gets.", "X,X", panel="Garden")
    shaded: bool = declare("In the shade", f"With {setting('litres_each')}: less evaporates.", default=False)


def test_one_declaration_gives_a_flag_a_field_and_a_label(monkeypatch):
    for name, about in declared(Watering).items():
        monkeypatch.setitem(SETTINGS, name, about)

    def water(*, how: Watering):
        return how

    (garden := typer.Typer()).command()(with_settings(water))
    command, expected = typer.main.get_command(garden), Watering({"a": 1.5}, shaded=True)
    assert command.main(["--litres-each", "a=1.5", "--shaded"], standalone_mode=False) == expected
    assert command.params[1].help == "With --litres-each: less evaporates."
    body = with_fields(*declared(Watering)).model_validate_json('{"litres_each": {"a": 1.5}, "shaded": true}')
    assert group_of(body, Watering) == expected
    assert PAGE(setting("shaded", True)) == "“In the shade”"


@pytest.mark.parametrize(
    ("function", "groups"),
    [
        (ga.Study, [ProofSettings, StudySettings]),
        (ga.find, [ProofSettings, StudySettings]),
        (ga.analyze, [ProofSettings, LookSettings]),
        (ga.plan, [ProofSettings, Guesses]),
        (ga.Study.tell_file, [CellReading]),
        (ga.Study.record_file, [UploadSettings]),
    ],
)
def test_a_public_signature_has_each_setting_with_its_default(function, groups):
    parameters, defaults = inspect.signature(function).parameters, declared(*groups)
    assert {name: parameters[name].default for name in defaults} == {n: s.default for n, s in defaults.items()}


def test_the_public_keywords_of_a_table_are_the_fields_of_a_reading():
    assert Columns.__annotations__ == Reading.__annotations__ | CellReading.__annotations__


def test_the_help_on_stopping_gives_every_rule_and_the_default():
    (option,) = (each for each in typer.main.get_command(app).commands["run"].params if each.name == "stopping")
    assert option.help == f"One of {', '.join(NAMES)}. By default auto, which is {resolved('auto')}."
