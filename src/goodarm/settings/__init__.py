"""Each setting, declared once. The commands' options and the fields of the page and of HTTP follow from these.

To add one, give its group a field: `name: type = declare(label, help, metavar)`. It is then a flag of every command
that takes the group. Nothing here loads NumPy, so that a command starts at once.
"""

from goodarm.settings.base import Setting, declared, given, number_or_share, only_one, refuse_without
from goodarm.settings.question import GoalSettings, OutcomeSettings, ProofSettings
from goodarm.settings.reading import CellReading, Columns, Reading, UploadSettings
from goodarm.settings.search import Guesses, LookSettings, RunSettings, SearchSettings, StudySettings

SETTINGS = declared(SearchSettings, StudySettings, LookSettings, Guesses, RunSettings, Reading, UploadSettings)

__all__ = [
    "SETTINGS",
    "CellReading",
    "Columns",
    "GoalSettings",
    "Guesses",
    "LookSettings",
    "OutcomeSettings",
    "ProofSettings",
    "Reading",
    "RunSettings",
    "SearchSettings",
    "Setting",
    "StudySettings",
    "UploadSettings",
    "declared",
    "given",
    "number_or_share",
    "only_one",
    "refuse_without",
]
