"""What views say of a set of items: what the full run would take, and what its results settle for certain."""

from goodarm.designs import Items
from goodarm.question import Question
from goodarm.results import Result
from goodarm.views.numbers import money, share
from goodarm.views.paid import paid_cost, paid_trials, unpaid
from goodarm.wording import counted

NO_ITEM_LEFT = "No item is left that could settle this."


def is_of_a_set(question: Question) -> bool:
    """Say whether verdicts and bounds are about the means of one full run."""
    return isinstance(question.design, Items) and not question.design.generalize


def only_counts(question: Question) -> bool:
    """Say whether nothing is left to chance: a finished table's verdict and bounds come from counting alone."""
    return isinstance(question.design, Items) and question.design.is_table and not question.design.generalize


def full_run(result: Result) -> int | None:
    """Return the trials of every arm on every item, if the result is that of a search which could save some."""
    design = result.question.design
    return design.count * len(result.outlines) if isinstance(design, Items) and not design.is_table else None


def beside_full_run(result: Result) -> list[str]:
    """Set a search's trials, failed ones too, and their cost beside those that the full run would have to pay for."""
    calls, cost, costs = paid_trials(result), paid_cost(result), result.prices or result.question.costs
    if (everything := full_run(result)) is None or not calls:
        return []
    everything -= sum((free := unpaid(result)).values())
    opening = f"Less those {' and '.join(free)}, the" if free else "The"
    text, taken = f"{opening} full run is {counted(everything, 'trial')}", f"{share(calls, everything)} of them"
    spared = result._paid.spared if result._paid else 0.0  # noqa: SLF001
    if costs and cost is not None and (bill := sum(costs.values()) * result.question.design.most_trials - spared) > 0:
        text, taken = f"{text} at a cost of {money(bill)}", f"{taken} and {share(cost, bill)} of the cost"
    return [f"{text}: this took {taken}."]


def finest_width(question: Question) -> float:
    """Return the narrowest interval that sets the decimals shown. Bounds on a set of items close altogether."""
    if not is_of_a_set(question):
        return 0.0
    return float((question.outcome.high - question.outcome.low) * min(0.1, question.design.most_trials**-0.5))


def items_setting(question: Question) -> str | None:
    """Describe the items, if there are any."""
    if not isinstance(design := question.design, Items):
        return None
    return counted(design.count, "item") + ", as a sample of others" * design.generalize
