"""`goodarm status`."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from goodarm.cli.options import Check, CheckAll, Json, Short, Storage, Summary
from goodarm.cli.output import checked_status, print_result, show_notes
from goodarm.settings import refuse_without
from goodarm.wording import quote

if TYPE_CHECKING:
    from goodarm.study import Study, Trial

_MOST_PENDING = 400  # a 384-well plate is listed whole


def status(
    storage: Storage,
    *,
    check: Check = False,
    check_all: CheckAll = False,
    summary: Summary = None,
    as_json: Json = False,
    short: Short = False,
) -> int:
    """Show what a study knows, its settings and its pending trials.

    Looking costs nothing in confidence. Example:

    goodarm status screen.db
    """
    from goodarm.study import Study

    if not as_json:
        refuse_without("--json", {"--short": short})
    with Study.open(storage) as study:
        result = study.result()
        show_notes(result.notes)
        print_result(result, as_json=as_json, short=short, summary=summary)
        if not as_json:
            print("", settings(study), *_pending_lines(study.pending()), sep="\n", flush=True)
    return checked_status(result, check=check, check_all=check_all)


def settings(study: "Study") -> str:
    """Return a study's settings as one line."""
    from goodarm.views.guards import asked
    from goodarm.views.items import items_setting
    from goodarm.views.numbers import confidence, money

    question = study.question
    parts = [
        f"goal {question.goal.description}",
        question.outcome.description,
        *(f"guard {quote(name)} {wanted}" for name, wanted in asked(question).items()),
        f"{confidence(question.delta)} confidence",
        f"method {quote(str(question.method))}",
        f"stopping {question.stopping}",
        "no budget" if question.budget is None else f"budget {question.budget:,}",
        *([] if question.max_cost is None else [f"max cost {money(question.max_cost)}"]),
        *([f"in {question.design.name}"] if question.design.blocked else []),
        *filter(None, [items_setting(question)]),
        f"max arms {question.max_arms:,}",
    ]
    return f"Settings: {'; '.join(parts)}."


def _pending_lines(trials: Sequence["Trial"]) -> list[str]:
    ids = defaultdict(list)
    for trial in trials[:_MOST_PENDING]:
        ids[trial.arm].append(str(trial.id) + ("" if trial.item_id is None else f" (item {quote(trial.item_id)})"))
    lines = [f"  {quote(arm)}: {', '.join(ids[arm])}" for arm in ids]
    if len(trials) > _MOST_PENDING:
        lines.append(f"  and {len(trials) - _MOST_PENDING:,} more, which `goodarm export` lists.")
    return ["Pending trials, by arm:", *lines] if lines else []
