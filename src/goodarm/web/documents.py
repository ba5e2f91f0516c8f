"""The JSON that goes in and out. Docstrings and descriptions here are the text of the OpenAPI description."""

import json
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    JsonValue,
    Tag,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)

from goodarm.errors import InputError
from goodarm.study.score import Closing, Given, Score
from goodarm.wording import quote

# Everyone waits while a batch is chosen, and a slip of the finger should not leave a million trials pending.
LARGEST_BATCH = 10_000
_DEEPEST = 8
SHAPES = _ONE, _MANY = "<one>", "<many>"  # the tags of a union, which are no part of a field's path


def check_block_size(blocks: bool | int | None) -> None:
    """Refuse a block that could never be asked for."""
    if (blocks or 0) > LARGEST_BATCH:
        raise InputError(f"A block is asked for at once, so it has at most {LARGEST_BATCH:,} trials. Give fewer.")


def either(kinds: str) -> WrapValidator:
    """Have a field that takes several types refuse a value once, and not once for each type."""

    def validate(value: object, handler: ValidatorFunctionWrapHandler) -> object:
        try:
            return handler(value)
        except ValidationError:
            raise ValueError(f"is {quote(value)}. Give {kinds}.") from None

    return WrapValidator(validate)


Id = Annotated[int, Field(ge=1, lt=2**53, description="A trial's id.")]
Key = Annotated[str, Field(min_length=1, max_length=200)]
Value = Annotated[
    float,
    BeforeValidator(lambda value: float(value) if isinstance(value, bool) else value),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "boolean"}]}),
]
_Further = Annotated[dict[str, Value], Field(default_factory=dict, description="The further numbers, by name.")]
_Guarded = Annotated[dict[str, Value], Field(default_factory=dict, description="The result on each guard, by name.")]
Split = Annotated[
    list[float] | dict[str, float] | Literal["any"],
    either('a share for each arm, as a list or by name, or "any"'),
    Field(description='The intended shares of the results that are recorded, in order or by name, or "any".'),
]


def check_json(body: bytes) -> None:
    """Refuse a body that is not JSON, or that readers could take in two ways."""

    def unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(fields := dict(pairs)) < len(pairs):
            twice = Counter(name for name, _ in pairs).most_common(1)[0][0]
            raise InputError(f"The body has the field {quote(twice)} twice. Keep one.")
        return fields

    try:
        level = [json.loads(body.decode("utf-8-sig"), object_pairs_hook=unrepeated)]
    except InputError:
        raise
    except (json.JSONDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"The body is not JSON in UTF-8 ({error}). Correct it.") from None
    except ValueError:
        raise InputError("The body has a number with thousands of digits. Correct it.") from None
    except RecursionError:
        pass
    else:
        for _ in range(_DEEPEST):
            nests = (
                item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)
            )
            level = [item for nest in nests for item in nest]
        if not level:
            return
    raise InputError("The body is nested too deeply. Give it as /openapi.json describes.")


class Strict(BaseModel):
    """A request's body, in which nothing is converted or passed over."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class AskBody(Strict):
    """How many trials to run together."""

    n: int | None = Field(default=None, ge=1, le=LARGEST_BATCH, description="By default 1, or one block.")
    key: Key | None = Field(default=None, description="Makes a retry safe: it gets the same trials.")


class ScoreBody(Strict):
    """A result with more to it than its value."""

    value: Value
    cost: float | None = Field(None, ge=0, description="What it really cost, in place of its arm's price.")
    info: JsonValue = Field(None, description="Kept for the export. An object gives a column for each key.")
    columns: _Further
    guards: _Guarded
    covariate: float | None = Field(None, description="What predicts the value, if the study was made with that.")

    @property
    def given(self) -> Given:
        return Score(self.value, self.cost, self.info, self.columns, guards=self.guards, covariate=self.covariate)


class TellBody(ScoreBody):
    """What became of a trial. Give exactly one of `value`, `"failed": true` and `"cancel": true`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"id": 3, "value": 52.8}]})

    id: Id
    value: Value | None = None  # type: ignore[assignment]
    failed: bool = Field(False, description="The trial ran and gave no result. One that did not pass has the value 0.")
    cancel: bool = Field(False, description="The trial was never run. It goes back into the budget.")

    @model_validator(mode="after")
    def _has_one_disposition(self) -> Self:
        if (self.value is not None) + self.failed + self.cancel != 1:
            raise ValueError('needs exactly one of a "value", "failed": true and "cancel": true.')
        if self.value is None and (self.cost is not None or self.info is not None or self.columns or self.guards):
            raise ValueError('has no "value", which "cost", "info", "guards" and "columns" go with. Leave them out.')
        if self.value is None and self.covariate is not None:
            raise ValueError('has no "value", which "covariate" goes with. Leave it out.')
        return self

    @property
    def given(self) -> Given:
        return Closing("failed") if self.failed else Closing("cancelled") if self.cancel else super().given


class TellBatch(Strict):
    """Several trials, as one look at the evidence. One bad item refuses them all."""

    results: list[TellBody] = Field(fail_fast=True)


Telling = Annotated[
    Annotated[TellBody, Tag(_ONE)] | Annotated[TellBatch, Tag(_MANY)],
    Discriminator(lambda body: _MANY if isinstance(body, dict) and "results" in body else _ONE),
]


_Recorded = Annotated[
    Annotated[Value, Tag(_ONE)] | Annotated[ScoreBody, Tag(_MANY)],
    Discriminator(lambda value: _MANY if isinstance(value, dict) else _ONE),
]


class RecordBody(Strict):
    """An arm's results that nobody asked for. They must not be picked by their values."""

    arm: str
    values: list[_Recorded] = Field(fail_fast=True)
    items: list[str | int] | None = Field(None, description="In a study with items: the id of each value's item.")
    key: Key | None = Field(None, description="Makes a retry safe: an arm's key counts only once.")


class Amend(Strict):
    """A correction. Columns that it leaves out stay as they are."""

    id: Id
    value: Value | None = Field(description="The right value, or null to drop the result.")
    columns: _Further
    guards: _Guarded

    @model_validator(mode="after")
    def _drops_all(self) -> Self:
        if self.value is None and (self.columns or self.guards):
            raise ValueError(
                'drops the result, so its "guards" and "columns" go too. Leave them out, or give the "value".'
            )
        return self


class Declare(Strict):
    """What the checks of a verdict may take for granted. Give `split`, `blanks` or both."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"split": {"old": 90, "new": 10}}]})

    split: Split | None = None
    blanks: Literal["skip"] | None = Field(None, description="Failing has nothing to do with a trial's result.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if self.split is None and self.blanks is None:
            raise ValueError('needs a "split", or "blanks": "skip".')
        return self


class TrialDocument(BaseModel):
    """Try this arm once, and tell the result under this id."""

    id: int
    arm: str
    item: str | int | None = Field(None, description="In a study with items: the id of the one to try the arm on.")
    block: int | None = Field(None, description="In a study with blocks: lay its trials out in the order given.")


class Trials(BaseModel):
    """There are fewer than were asked for if the budget or the method allows no more."""

    trials: list[TrialDocument]


class SharesDocument(BaseModel):
    """How to split the next traffic."""

    shares: dict[str, float] = Field(description="Each arm's share. They add up to 1.")
    notes: list[str] = Field(description="What the study lacks for such traffic to give a verdict.")


class ArmDocument(BaseModel):
    """One arm's results. `low` and `high` are one-sided bounds on its true mean, valid however often one looks."""

    arm: str
    trials: int
    mean: float | None
    low: float | None
    high: float | None
    difference: float | None = Field(None, description="With a control: the arm's mean less the control's.")
    difference_low: float | None = None
    difference_high: float | None = None
    lift: float | None = Field(None, description="With a control: the difference as a share of the control's mean.")
    lift_low: float | None = None
    lift_high: float | None = None


class LevelDocument(BaseModel):
    """One level of a factor. Its effect is an estimate, and is not proven."""

    level: str | bool | int | float | None
    effect: float | None = Field(description="What it seems to add to a mean, against its factor's average level.")
    arms: int = Field(description="How many arms have it.")
    tried: int = Field(description="How many of those have a result.")


class GuardDocument(BaseModel):
    """What is known of one guard."""

    passed: list[str]
    failed: list[str] = Field(description="The arms that it has ruled out.")
    arms: list[ArmDocument] = Field(default_factory=list, description="A short answer leaves them out.")


class ResultDocument(BaseModel):
    """What is known now, as `goodarm status --json` prints it. Keys may be added."""

    verdict: Literal["found", "none", "undecided"]
    proven: bool = Field(description="Whether the verdict carries the guarantee.")
    withheld: str | None = Field(description="How the data contradict a premise, and what to do. Ask for no more.")
    arm: str | None = Field(description="The arm that was found.")
    best_guess: str | None = Field(description="The recommendation, which is no proof.")
    good: list[str]
    bad: list[str]
    gap: float | None = Field(description="How far from the best the guess is proven to be at most.")
    next: list[str] = Field(description="The arms worth trying next.")
    trials: int = Field(description="The number of results told.")
    pending: int = Field(description="The number of trials asked for and not yet told.")
    waiting: int = Field(description="The number of results that count towards proof once earlier trials are told.")
    failed: int = Field(description="The number of failed trials and dropped results.")
    substituted: int = Field(description="The number of failures that were counted as a value.")
    cached: int = Field(description="The number of results that a cache gave, at no cost.")
    inherited: int = Field(
        0, description="Only in a copy: the results that it began with. Its settings must not be due to those."
    )
    contradicted: bool = Field(description="Whether later results prove a label wrong, or a verdict, now withheld.")
    blocking: list[int] = Field(description="The pending trials that other results wait for.")
    missing: int
    read: str | None = Field(description="What was read from a table. A live study has null.")
    cost: float | None = Field(description="The price of all trials that were run, if the study has costs.")
    retired: list[str] = Field(description="The arms that were retired. The verdict speaks of the rest.")
    arms: list[ArmDocument] = Field(
        default_factory=list, description="Always there, unless a short answer was asked for."
    )
    factors: dict[str, list[LevelDocument]] = Field(
        default_factory=dict, description="Each factor's levels. A short answer leaves them out."
    )
    guards: dict[str, GuardDocument] = Field(default_factory=dict, description="Only in a study that has guards.")
    notes: list[str] = Field(description="Cautions about this result.")


class Error(BaseModel):
    """One line with the cause and the mend."""

    error: str
