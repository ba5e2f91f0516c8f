"""Which part of the form a refusal belongs beside."""

from collections.abc import Sequence
from typing import Any

from goodarm.errors import InputError
from goodarm.settings import OutcomeSettings
from goodarm.web.home.drafts import Draft
from goodarm.web.questions import QuestionBody, group_of

# Each part that a study can do without, with its settings as they are then. Of two that clash, the first gives way.
_OPTIONAL: dict[str, dict[str, Any]] = {
    "covariate": {"covariate": False},
    "guards": {"guards": {}},
    "room": {"max_arms": None},
    "limits": {"budget": None, "max_cost": None},
    "design": {"blocks": False, "items": None, "generalize": None, "weights": None, "subjects": None},
    "stopping": {"cheapest": False, "label_all": False, "confidence": None},
}


def part_at_fault(draft: Draft, refusal: InputError) -> str:
    """Return the first part without which a draft would not get this refusal, or else "outcome" or "goal"."""
    for part, settings in _OPTIONAL.items():
        if (without := draft.model_copy(update=settings)) == draft:
            continue
        try:
            without.sentence()
        except InputError as error:
            if str(error) == str(refusal):
                continue
        return part
    try:
        group_of(draft, OutcomeSettings).required()
    except InputError:
        return "outcome"
    return "goal"


def part_of_question(question: QuestionBody, arms: Sequence[str], refusal: InputError) -> str | None:
    """Return the part at fault if the question would get this refusal with no file, and otherwise None."""
    controls = filter(None, [question.beats, *(guard.beats for guard in question.guards.values())])
    # A question may be refused before the file's arms are known.
    names = list(arms or dict.fromkeys([*controls, "one", "another"]))
    draft = Draft.model_construct(**dict(question), arms=names)
    try:
        draft.sentence()
    except InputError as error:
        if str(error) == str(refusal):
            return part_at_fault(draft, error)
    return None
