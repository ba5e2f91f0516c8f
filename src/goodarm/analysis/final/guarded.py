"""A final look with guards. Each metric has its own test, at an equal share of δ."""

from dataclasses import replace

from goodarm.analysis.final.answers import Screen
from goodarm.analysis.final.look import final_result
from goodarm.question import Question
from goodarm.results import Details, GuardResult, Result
from goodarm.tables import Observations
from goodarm.wording import marked, quote


def guarded_result(question: Question, seen: Observations) -> Result:
    """Return the verdict of the only look at the goal and its guards."""
    names, goal, metrics = seen.names, question.goal, question.metrics
    own, *others = (replace(each, delta=question.delta / len(metrics)) for each in metrics)
    guards = {
        guard.name: final_result(other, seen._replace(values=seen.columns[guard.name], columns={}, notes=[]))
        for guard, other in zip(question.guards, others, strict=True)
    }
    arms = [name for name in names if name != question.control_name]
    passed = set(arms).intersection(*(each.good for each in guards.values()))
    out = set(arms) & {name for each in guards.values() for name in each.bad}
    rivals = set(arms) - out
    screen = Screen(*({at for at, name in enumerate(names) if name in some} for some in (passed, rivals)))
    columns = {name: seen.columns[name] for name in question.outcome.columns}
    result = final_result(own, seen._replace(columns=columns), screen if goal.ranks and rivals else None)
    good, bad = passed.intersection(result.good), out | (set(arms) & set(result.bad))

    prices = question.costs if goal.cheapest and question.costs else dict.fromkeys(names, 0.0)
    unlabelled = [name for name in result.order() if name in rivals and name not in good and name not in bad]
    guess = min(result.order(among=good), key=prices.__getitem__, default=None)
    is_found = guess is not None and not any(goal.label_all or prices[name] < prices[guess] for name in unlabelled)
    verdict = "found" if is_found else "none" if len(bad) == len(arms) else "undecided"
    assert result.final is not None
    tests = [each.final for each in (result, *guards.values()) if each.final]
    final = result.final._replace(
        test=" and ".join(dict.fromkeys(each.test for each in tests)),
        approximate=any(each.approximate for each in tests),
        assumptions=tuple(dict.fromkeys(point for each in tests for point in each.assumptions)),
    )

    def details() -> Details:
        notes = [f"On the guard {quote(name)}: {marked(note)}" for name, each in guards.items() for note in each.notes]
        return Details(result.arms, None, [], False, [*map(marked, result.notes), *notes])

    return replace(
        result,
        verdict=verdict,  # type: ignore[arg-type]
        proven=verdict != "undecided",
        arm=guess if is_found else None,
        best_guess=guess or (result.best_guess if result.best_guess in unlabelled else None),
        good=[name for name in names if name in good],
        bad=[name for name in names if name in bad],
        final=final,
        question=question,
        guards={name: GuardResult(each) for name, each in guards.items()},
        _found=[guess] if guess and is_found else [],
        _work_out=details,
    )
