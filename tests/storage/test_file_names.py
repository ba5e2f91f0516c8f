import pytest

import goodarm as ga
from goodarm.storage.file_names import file_for


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("A/B", "no system allows the sign /"),
        *((f"a{sign}b", f"Windows does not allow the sign {sign}") for sign in '\\:*"<>|'),
        ("a\tb", "control character"),
        ("a\u202eb", "control character"),
        ("..", "only dots"),
        ("\u200b", "blank"),
        ("a ", "a space"),
        ("触" * 67, "too long"),
        ("Nul.x", "device"),
    ],
)
def test_a_name_that_no_file_can_have_is_refused_with_the_cause(name, cause):
    with pytest.raises(ga.InputError) as refusal:
        file_for(name)
    assert cause in str(refusal.value)
