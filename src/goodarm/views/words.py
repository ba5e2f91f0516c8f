"""The words of a verdict that a newcomer may not know. Only those that this one can use are explained."""

from goodarm.results import Result
from goodarm.wording import quote


def words(result: Result) -> dict[str, str]:
    """Return each word with its meaning."""
    question, statistic = result.question, result.question.outcome.statistic
    on_what = " on one item of the test set" * question.design.has_items
    meanings = {
        "Arm": "one of the options that are compared.",
        "Trial": f"one try of one arm{on_what}, with one result.",
    }
    if question.control_name is not None:
        meanings["Control"] = f"the arm that the others are measured against, here {quote(question.control_name)}."
    if question.goal.control_name is not None:
        meanings["Difference"] = f"an arm's {statistic} less the control's."
        meanings["Lift"] = f"that difference as a percentage of the control's {statistic}: 55 against 50 is +10%."
    if question.guards:
        meanings["Guard"] = "a further measure on which a good arm must also pass."
    name = "A range in brackets" if question.goal.control_name is not None else "Low and high"
    meanings[name] = "the bounds on the true value. They narrow with more trials, and single results may lie outside."
    return meanings
