"""What a verdict rests on: its assumptions in plain words, and the study's settings."""

from goodarm.errors import printable
from goodarm.goals import NearBest
from goodarm.outcomes import Binary, Bounded, Outcome, plain
from goodarm.results import Result
from goodarm.views.numbers import confidence
from goodarm.views.sentence import what_is_good


def promise(result: Result) -> str:
    """Say what the stopping rule guarantees, if anything."""
    question = result._question
    if question.stopping == "none":
        return "This study has no stopping rule, so it never gives a verdict. Its bounds rest on the points below."
    if not question.parts.proven:
        return (
            "This study stops by a rule of thumb, so its verdict and labels carry no guarantee. "
            "Its bounds do, and they rest on the points below."
        )
    opening = "There is no verdict yet, and a best guess carries no guarantee. " * (result.verdict == "undecided")
    return (
        f"{opening}Of studies run this way, at most {plain(100 * question.delta)}% ever give a wrong verdict, "
        "however often anyone looks and whenever they stop, provided that the points below hold."
    )


def assumptions(result: Result) -> list[str]:
    """Return what must be true for the guarantee to hold."""
    points = [
        "An arm's trials are independent. Results that share a plate, a batch, a user or a cached answer are not.",
        "An arm's true mean did not drift while the results were collected.",
        _outcome_assumption(result._question.outcome),
        "No result or arm was left out because of how it turned out.",
        "The goal, the outcome, the confidence and the most arms to try were chosen before the results were seen.",
    ]
    if isinstance(result._question.goal, NearBest):
        points.append("No arm was designed from the results of the others.")
    if result.failed or result.missing:
        points.append(
            "Whether a trial failed or its value went missing had nothing to do with what it would have been."
        )
    return points


def _outcome_assumption(outcome: Outcome) -> str:
    if isinstance(outcome, Binary):
        return "Each result is a pass or a fail. An arm's mean is its pass rate."
    if isinstance(outcome, Bounded):
        return (
            f"No result can fall outside {plain(outcome.low)} to {plain(outcome.high)}. Any shape within that will do."
        )
    if outcome.sigma is None:
        return "An arm's results follow a bell curve (a normal distribution). Skewed or discrete results can mislead."
    sigma = plain(outcome.sigma) if isinstance(outcome.sigma, float) else "the sigma given for it"
    return f"An arm's noise is no wider, and its tails no heavier, than a bell curve of standard deviation {sigma}."


def outcome_words(outcome: Outcome) -> str:
    """Describe an outcome in a few words."""
    if isinstance(outcome, Binary):
        return "binary results"
    if isinstance(outcome, Bounded):
        return f"results from {plain(outcome.low)} to {plain(outcome.high)}"
    if isinstance(outcome.sigma, float):
        return f"normal results, sigma {plain(outcome.sigma)}"
    return f"normal results, {'spread unknown' if outcome.sigma is None else 'a sigma for each arm'}"


def goal_words(result: Result) -> str:
    """Put a result's goal as a question."""
    goal = result._question.goal
    if isinstance(goal, NearBest):
        return f"Which arm is {what_is_good(goal)}?"
    eased = f", with a tolerance of {plain(goal.tolerance)}" * bool(goal.tolerance)
    return f"{'Which arms are' if goal.label_all else 'Is any arm'} {goal.side} {plain(goal.threshold)}{eased}?"


def settings(result: Result) -> dict[str, str]:
    """Return each setting by name."""
    question, arms = result._question, len(result.arms)
    words = {
        "Goal": goal_words(result),
        "Outcome": outcome_words(question.outcome),
        "Confidence": confidence(question.delta),
        "Stopping rule": question.stopping,
        "Method": printable(str(question.method)),
        "Arms": f"{arms:,}" + f", with room for {question.max_arms:,}" * (question.max_arms > arms),
        "Budget": "none" if question.budget is None else f"{question.budget:,}",
        "Seed": str(result._seed),
    }
    # A table that was analysed chose no trials.
    return {key: text for key, text in words.items() if result._ordered or key not in ("Method", "Budget", "Seed")}
