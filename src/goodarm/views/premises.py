"""What a verdict rests on: its assumptions in plain words, and the study's settings."""

from goodarm.designs import Items
from goodarm.results import Result
from goodarm.views.guards import asked
from goodarm.views.items import items_setting, only_counts
from goodarm.views.numbers import confidence, money
from goodarm.wording import counted, plain, printable, quote

_MOST_RETIRED = 10


def promise(result: Result) -> str:
    """Say what the stopping rule guarantees, if anything."""
    question = result.question
    if result.withheld:
        return "The data contradict one of the points below, so there is no verdict, and the bounds may be wrong too."
    if result.final:
        return _one_look(result)
    if question.stopping == "none":
        return "This study has no stopping rule, so it never gives a verdict. Its bounds rest on the points below."
    if not question.parts.proven:
        return (
            "This study stops by a rule of thumb, so its verdict and labels carry no guarantee. "
            "Its bounds do, and they rest on the points below."
        )
    opening = "There is no verdict yet, and a best guess carries no guarantee. " * (result.verdict == "undecided")
    if only_counts(question):
        return f"{opening}This table is only counted, so nothing that is said of its items is left to chance."
    if result.certain:
        return (
            "The scores so far settle this verdict by counting, whatever any others would be. "
            f"Until an arm has met every item, its bounds and label have {confidence(question.delta)} confidence."
        )
    return (
        f"{opening}Of studies run this way, at most {plain(100 * question.delta)}% ever give a wrong verdict, "
        "however often anyone looks and whenever they stop, provided that the points below hold."
    )


def _one_look(result: Result) -> str:
    share = f"at most {plain(100 * result.question.delta)}%"
    opening = "There is no verdict, and a best guess carries no guarantee. " * (result.verdict == "undecided")
    return (
        f"{opening}This analysis allows one look. Of experiments analysed this way once, {share} give a wrong "
        f"verdict or label, provided that the points below hold."
    )


def assumptions(result: Result) -> list[str]:
    """Return what must be true for the guarantee to hold."""
    points = [
        *result.question.design.assumptions,
        result.question.outcome.assumption,
        *(f"On the guard {quote(name)}: {outcome.assumption}" for name, _, outcome in result.question.guards),
        "No result or arm was left out because of how it turned out.",
        _chosen(result),
        *result.question.goal.assumptions,
    ]
    if result.question.outcome.covariate:
        points.append(
            "No arm affected a covariate, and no covariate affected which arm its trial got. Means are adjusted to "
            "the average covariate."
        )
    if result.retired:
        points.append("The verdict says nothing of a retired arm, which may be as good as any.")
    if result.final:
        fixed = "Each arm's number of trials was fixed beforehand, and no earlier look decided whether to go on."
        points = [fixed, *points, *result.final.assumptions]
    design = result.question.design
    if isinstance(design, Items) and not (design.is_table and design.generalize):
        worst = "A score that is missing counts as the worst for each claim, so it may have been anything."
        points += [worst] * bool(result.failed or result.missing)
    elif result.failed or result.missing:
        points.append("Whether a trial gave no result had nothing to do with what its result would have been.")
    return points


def _chosen(result: Result) -> str:
    if not result.inherited:
        return (
            "The goal, the outcome, the confidence and the most arms to try were chosen before the results were seen."
        )
    return (
        f"This copy's settings owe nothing to the {counted(result.inherited, 'result')} that it took from another "
        "study: they would have been chosen whatever those were. Each copy of a study runs the risk anew."
    )


def settings(result: Result) -> dict[str, str]:
    """Return each setting by name."""
    question, arms = result.question, len(result.outlines)
    words = {
        "Goal": question.text,
        "Outcome": question.outcome.description + ", with a covariate" * question.outcome.covariate,
        **{
            f"Guard {quote(guard.name)}": f"{wanted}; {guard.outcome.description}"
            for guard, wanted in zip(question.guards, asked(question).values(), strict=True)
        },
        "Confidence": confidence(question.delta),
        "Test" if result.final else "Stopping rule": result.final.test if result.final else question.stopping,
        "Method": printable(str(question.method)),
        "Arms": f"{arms:,}" + f", with room for {question.max_arms:,}" * (question.max_arms > arms),
        "Budget": "none" if question.budget is None else f"{question.budget:,}",
        "Seed": str(result.seed),
    }
    extra = {
        "Design": question.design.description,
        "Test set": items_setting(question),
        "Most to spend": None if question.max_cost is None else money(question.max_cost),
        "Retired": ", ".join(map(quote, result.retired[:_MOST_RETIRED]))
        + ", …" * (len(result.retired) > _MOST_RETIRED),
    }
    words |= {key: text for key, text in extra.items() if text}
    # A table that was analysed chose no trials, and one that is only counted takes no chances.
    idle = ("Method", "Budget", "Seed") * (result.seed is None) + ("Confidence", "Stopping rule") * only_counts(
        question
    )
    return {key: text for key, text in words.items() if key not in idle}
