"""What someone expects of a new study's arms."""

from typing import TYPE_CHECKING, Annotated

from goodarm.settings import number_or_share
from goodarm.study import Study
from goodarm.web.documents import either
from goodarm.web.home.drafts import Draft
from goodarm.web.questions import with_fields

if TYPE_CHECKING:
    from goodarm.simulation.estimate import Estimate


class Guessed(with_fields("spread", "baseline"), Draft):  # type: ignore[misc]
    """A draft, with the guesses that its estimate needs."""

    distance: Annotated[float | str, either("a number or a string")]

    def estimate(self) -> "Estimate":
        """Return the estimate, or refuse a guess that is missing or impossible."""
        from goodarm.simulation.estimate import Estimate

        settings = self.keywords()
        with Study(**settings) as study:
            question = study.question
        margin, _ = number_or_share(self.distance, "margin")
        return Estimate(question, list(settings["arms"]), margin, self.baseline, self.spread)
