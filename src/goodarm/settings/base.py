"""What a setting is, and the rules that hold among several."""

from collections.abc import Mapping
from dataclasses import field, fields
from decimal import Decimal
from typing import Any, NamedTuple

from goodarm.errors import InputError
from goodarm.wording import quote, setting


class Setting(NamedTuple):
    """What the shells need of a setting.

    Attributes:
        label: Its field's label on the page.
        help: What it means. It may name other settings with `wording.setting`.
        metavar: What stands for its value in a command's help. A switch has none.
        panel: Its section of a command's help.
        choices: If it has only a few values, each with the words that follow the label on the page.
        repeats: Whether its flag may be given several times.
        kind, default: Those of its field.
    """

    label: str
    help: str
    metavar: str = ""
    panel: str | None = None
    choices: Mapping[Any, str] = {}
    repeats: bool = False
    kind: Any = None
    default: Any = None


def declare(*texts: Any, **more: Any) -> Any:
    """Return the field of a dataclass that declares a `Setting`, from the arguments of that."""
    about = Setting(*texts, **more)
    return field(default=about.default, metadata={"setting": about})


def declared(*groups: Any) -> dict[str, Setting]:
    """Return the settings of some dataclasses by name, with those of any groups within them."""
    found: dict[str, Setting] = {}
    for each in (each for group in groups for each in fields(group)):
        found |= (
            {each.name: each.metadata["setting"]._replace(kind=each.type)} if each.metadata else declared(each.type)
        )
    return found


def given(group: Any, *names: str) -> dict[str, bool]:
    """Say by its mark whether each of a group's settings, or each of these, was given."""
    values = {each: getattr(group, each.name) for each in fields(group) if not names or each.name in names}
    return {
        setting(each.name, False if value is False else None): value is not each.default
        for each, value in values.items()
    }


def only_one(rivals: Mapping[str, object]) -> str | None:
    """Return which of some rival settings was given, if any."""
    names = [name for name, value in rivals.items() if value is not None and value is not False]
    if len(names) > 1:
        raise InputError(f"{' and '.join(names)} cannot be used together. Give one of them.")
    return names[0] if names else None


def refuse_without(needed: str, others: Mapping[str, object]) -> None:
    """Refuse settings that would be ignored, since what they need is absent."""
    for name, value in others.items():
        if value is not None and value is not False:
            raise InputError(f"{name} applies only with {needed}. Leave it out, or give {needed}.")


def number_or_share(amount: str | float | None, name: str) -> tuple[float, bool]:
    """Read a setting that is a number or a percentage. Return it, a percentage as a share, and whether it was one."""
    word = "0" if amount is None else str(amount).strip()
    try:
        return (float(Decimal(word[:-1]) / 100), True) if word.endswith("%") else (float(word), False)
    except (ValueError, ArithmeticError):
        raise InputError(f"{setting(name)}: {quote(amount)} is not a number. Give one such as 2 or 0.5.") from None
