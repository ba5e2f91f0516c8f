"""Settings and events as the entries of a log, and back. A study of an older format goes on in the present one."""

import dataclasses
from typing import Any

from goodarm import specs
from goodarm.core.answers import STATUS_WORDS, Answer
from goodarm.designs import DESIGNS
from goodarm.errors import StorageError
from goodarm.evidence.registry import resolved
from goodarm.evidence.rule import Priors
from goodarm.factors import fields_of, telling
from goodarm.goals import GOALS
from goodarm.goals.guards import checked_guards
from goodarm.methods.registry import is_built_in, resolve
from goodarm.outcomes import OUTCOMES
from goodarm.question import Question
from goodarm.storage import Entry
from goodarm.storage.log import DamageError
from goodarm.study.log import format_1, stored_factors
from goodarm.study.log.events import Event
from goodarm.study.log.settings import AbsentMethod, Origin, Settings
from goodarm.wording import quote

FORMAT = 3
NONSENSE = (LookupError, TypeError, ValueError, ArithmeticError, AttributeError)  # what a senseless entry may raise
EVENTS = {kind.kind: kind for kind in Event.__subclasses__()}
_KEYS = {"dispositions": "fates", "disposition": "fate"}


def event_entry(event: Event) -> Entry:
    """Return an event as an entry."""
    entry = {_KEYS.get(name, name): value for name, value in vars(event).items() if value is not None}
    entry["kind"] = event.kind
    if event.answer is not None:
        entry["answer"] = {"status": STATUS_WORDS[event.answer.status], "arms": event.answer.arms}
    return entry


def read_event(entry: Entry) -> Event:
    """Return the event in an entry of any format."""
    fields = entry.copy()
    if "fates" in fields:
        fields["dispositions"] = fields.pop("fates")
    elif "fate" in fields:
        fields["disposition"] = fields.pop("fate")
    if "verdict" in fields:
        fields["answer"] = format_1.upgraded_verdict(fields.pop("verdict"))
    if "answer" in fields:
        fields["answer"] = Answer(STATUS_WORDS.index(fields["answer"]["status"]), tuple(fields["answer"]["arms"]))
    if (kind := fields.pop("kind")) not in EVENTS:
        raise ValueError(f"an entry of the unknown kind {kind}")
    return EVENTS[kind](**fields)


def settings_entry(settings: Settings) -> Entry:
    """Return the settings as a log's first entry."""
    question, method = settings.question, settings.question.method
    parameters = {key: value for key in method.defaults() if (value := getattr(method, key)) is not None}
    guards = [[name, _described(goal), _described(outcome)] for name, goal, outcome in question.guards]
    rare = {"guards": guards, "origin": settings.origin and settings.origin._asdict()}
    return {
        "kind": "study",
        "format": FORMAT,
        "identity": settings.identity,
        "arms": settings.names,
        "configs": settings.configs,
        "factors": stored_factors.written(settings.fields),
        "goal": _described(question.goal),
        "outcome": _described(question.outcome),
        "design": _described(question.design),
        "method": specs.write(method.name, parameters) if is_built_in(method) else str(method),
        "own_method": not is_built_in(method),
        "auto": settings.auto,
        "stopping": question.stopping,
        "delta": question.delta,
        "budget": question.budget,
        "max_arms": question.max_arms,
        "costs": question.costs and [question.costs[name] for name in settings.names],
        "max_cost": question.max_cost,
        "priors": question.priors._asdict(),
        "seed": settings.seed,
    } | {key: value for key, value in rare.items() if value}


def read_settings(entry: Entry, place: str) -> Settings:
    """Read a log's first entry, refusing a format that this release does not know."""
    if isinstance(found := entry.get("format"), int) and found > FORMAT:
        raise StorageError(
            f"{place} has format {found}, and this goodarm reads up to {FORMAT}. Upgrade goodarm to open it."
        )
    try:
        entry = format_1.upgraded_settings(entry) if found == 1 else entry
        goal, outcome, design = (_made(**entry[part]) for part in ("goal", "outcome", "design"))
        method = AbsentMethod(entry["method"]) if entry["own_method"] else resolve(entry["method"], goal.kind)
        limits = {key: entry[key] for key in ("delta", "budget", "max_arms", "max_cost")}
        limits["costs"] = entry["costs"] and dict(zip(entry["arms"], entry["costs"], strict=True))
        guards = entry.get("guards", ())
        limits["guards"] = checked_guards({name: (_made(**asked), _made(**kind)) for name, asked, kind in guards})
        stopping, priors = resolved(entry["stopping"]), Priors(**entry["priors"])
        names, configs = entry["arms"], entry["configs"]
        fields = stored_factors.read(entry["factors"], len(names)) if "factors" in entry else fields_of(configs)
        question = Question(
            goal, outcome, method, stopping, **limits, priors=priors, design=design, factors=telling(fields)
        )
        origin = Origin(**entry["origin"]) if "origin" in entry else None
        return Settings(question, names, configs, entry["seed"], entry["auto"], entry["identity"], fields, origin)
    except NONSENSE as error:
        cause = f"its settings cannot be read ({quote(error)})"
        raise DamageError(
            f"{place} is damaged or from a newer release: {cause}. Upgrade goodarm, or restore it."
        ) from None


def _described(part: Any) -> dict[str, Any]:
    return {"type": type(part).__name__, **dataclasses.asdict(part)}


def _made(type: str, **fields: Any) -> Any:
    return {kind.__name__: kind for kind in (*GOALS, *OUTCOMES, *DESIGNS)}[type](**fields)
