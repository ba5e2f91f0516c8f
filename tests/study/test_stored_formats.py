"""Studies stored by earlier releases. Never make these files again: add a folder for each new format."""

import json
import shutil
from pathlib import Path

import pytest

import goodarm as ga


@pytest.mark.filterwarnings("ignore:The study has its verdict")
@pytest.mark.parametrize("path", sorted(Path(__file__).parent.glob("format_*/*.db")), ids=lambda path: path.stem)
def test_a_stored_study_opens_whole_with_the_same_result_and_goes_on(path, tmp_path):
    expected = json.loads(path.with_suffix(".json").read_text(encoding="utf-8"))
    study = ga.Study.open(shutil.copy(path, tmp_path))
    result = study.result().to_dict()
    for key, value in expected["result"].items():
        assert result[key] == ([pytest.approx(arm) for arm in value] if key == "arms" else pytest.approx(value)), key
    assert [[t.id, t.arm, t.config, t.index, t.seed] for t in study.pending()] == expected["pending"]
    assert [list(row) for row in study.export().select("id", "arm", "status", "value").rows()] == expected["rows"]

    study.tell_batch((trial, 50.0) for trial in [*study.pending(), study.ask()])
    assert (study.result().trials, study.result().waiting) == (result["trials"] + 2, 0)
