"""What a runner needs to know of its study's settings."""

from goodarm.question import Question
from goodarm.study import Study


def question_of(study: Study) -> Question:
    """Return the study's checked settings."""
    return study.result()._question
