"""`goodarm new`."""

from goodarm.cli.arms import StudyOptions
from goodarm.cli.options import Storage
from goodarm.cli.status import settings
from goodarm.settings.search import Shares


def new(storage: Storage, *, options: StudyOptions, split: Shares) -> None:
    """Start a stored study, whose trials you run yourself.

    Example:

    goodarm new screen.db --arms XPhos,SPhos,RuPhos --above 40 --bounded 0 100
    """
    from goodarm.storage.request import one_request
    from goodarm.study import Study

    with one_request(), Study(**options.keywords(), storage=storage, split=split) as study:
        print(settings(study))
    print("The study is saved. `goodarm ask` says what to try first, and `goodarm record` takes other results.")
