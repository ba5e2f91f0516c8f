"""The options that commands share, each declared once, and how they become the library's objects."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from goodarm.choices import GoalChoice, OutcomeChoice, only_one, refuse_without
from goodarm.errors import InputError
from goodarm.wording import quote

if TYPE_CHECKING:
    from goodarm.goals import Goal
    from goodarm.outcomes import Outcome

_ARMS = "Arms"
_GOAL = "Goal: what counts as good"
_OUTCOME = "Outcome: what one trial returns"
_COLUMNS = "Columns of a table"
_PROOF = "Proof"
_BLOCKS = "Blocks: plates, days, sites"
_COSTS = "Costs"


def option(flag: str, metavar: str, text: str, panel: str | None = None) -> Any:
    """Declare an option: its flag, its value's name (empty for a switch), its help and its section of the help."""
    return typer.Option(flag, metavar=metavar, help=text, rich_help_panel=panel)


def without_type_names(command: Any, parent: typer.Context | None = None) -> Any:
    """Return a command whose help, like its subcommands', shows no `<bool>` beside the switches that Typer adds."""
    context = typer.Context(command, parent, **command.context_settings)
    for parameter in command.get_params(context):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for subcommand in getattr(command, "commands", {}).values():
        without_type_names(subcommand, context)
    return command


def _flag(key: str) -> str:
    return f"--{key.replace('_', '-')}"


def numbers(text: str, flag: str) -> list[float]:
    """Read numbers that are separated by commas."""
    values = []
    for word in text.split(","):
        try:
            values.append(float(word))
        except ValueError:
            raise InputError(f"{flag}: {quote(word)} is not a number. Give numbers with commas, as in 1,2.5.") from None
    return values


# A str, since a Path would take a slash out of a URL.
Storage = Annotated[str, typer.Argument(metavar="STUDY", help="The study's file, or a postgresql:// URL.")]
MaxArms = Annotated[int | None, option("--max-arms", "N", "Leave room to add arms, up to this many in all.", _ARMS)]
Budget = Annotated[int | None, option("--budget", "N", "Ask for at most this many trials, failed ones included.")]
Seed = Annotated[int | None, option("--seed", "N", "Fix the randomness.")]
Json = Annotated[bool, option("--json", "", "Print one JSON document.")]
Short = Annotated[bool, option("--short", "", "With --json: leave out the table of arms.")]
Check = Annotated[
    bool,
    option(
        "--check",
        "",
        "Exit with 3 if no arm is good, and 4 if nothing is proven. Gate with --beats: "
        "under --near-best, any winner gives 0.",
    ),
]
CheckAll = Annotated[
    bool, option("--check-all", "", "As --check, but every arm must be proven good. Use it with --label-all.")
]
Generalize = Annotated[
    bool | None,
    option(
        "--generalize/--no-generalize",
        "",
        "By default a verdict is on items like these. Opt out only if scores never change, and these alone matter.",
        "Items: a fixed test set",
    ),
]
Split = Annotated[
    str | None, option("--split", "X,X|ARM=X,ARM=X|any", "The intended shares of the traffic, in order or by name.")
]
MethodName = Annotated[str, option("--method", "NAME", "How to choose trials, such as eb-tc:beta=0.5.")]
ArmColumn = Annotated[str | None, option("--arm-column", "COL[,COL]", "The columns that name the arm.", _COLUMNS)]
Costs = Annotated[
    str | None, option("--costs", "X,X|ARM=X,ARM=X", "The price of one trial of each arm, in order or by name.", _COSTS)
]
CostColumn = Annotated[
    str | None, option("--cost-column", "COL", "The column with the price of one trial of each arm.", _COSTS)
]
MaxCost = Annotated[float | None, option("--max-cost", "X", "Spend at most this much in all.", _COSTS)]


def per_arm(text: str, flag: str, noun: str) -> list[float] | dict[str, float]:
    """Read a number for each arm: in order, or by name."""
    if "=" not in text:
        return numbers(text, flag)
    found: dict[str, float] = {}
    for name, number in re.findall(r"(.+?)(?:=([^=,]*)(?:,|$)|$)", text):  # a name may hold a comma
        if name.strip() in found:
            raise InputError(f"{flag} has two {noun}s for {quote(name.strip())}. Keep one.")
        if not number:
            raise InputError(f"{flag} has no {noun} for {quote(name.strip())}. Give each as in small=0.03,large=0.5.")
        found[name.strip()] = numbers(number, flag)[0]
    return found


def shares(text: str | None) -> list[float] | dict[str, float] | str | None:
    """Read --split."""
    if text is None or text.strip().lower() == "any":
        return text
    return per_arm(re.sub(r"%\s*(?=,|$)", "", text), "--split", "share")


def prices(text: str | None) -> list[float] | dict[str, float] | None:
    """Read --costs."""
    return None if text is None else per_arm(text, "--costs", "price")


@dataclass(frozen=True)
class CostOptions:
    costs: Costs = None
    max_cost: MaxCost = None

    def keywords(self, from_column: dict[str, float] | None = None) -> dict[str, Any]:
        only_one({"--costs": self.costs, "--cost-column": from_column})
        return {"costs": from_column or prices(self.costs), "max_cost": self.max_cost}


@dataclass(frozen=True)
class BlockOptions:
    blocks: Annotated[bool, option("--blocks", "", "Each batch is a block, whose trials share a level.", _BLOCKS)] = (
        False
    )
    block_size: Annotated[
        int | None, option("--block-size", "N", "Blocks of this many trials; by default two for each arm.", _BLOCKS)
    ] = None

    def keywords(self) -> dict[str, Any]:
        from goodarm.checks import whole

        return {"blocks": self.blocks if self.block_size is None else whole(self.block_size, "--block-size", least=2)}


@dataclass(frozen=True)
class ArmOptions:
    arms: Annotated[str | None, option("--arms", "A,B,C", "The arms' names.", _ARMS)] = None
    arms_file: Annotated[
        Path | None, option("--arms-file", "FILE", "One name a line, or a table with --arm-column.", _ARMS)
    ] = None
    arm_column: ArmColumn = None
    cost_column: CostColumn = None

    def costs(self) -> dict[str, float] | None:
        if self.cost_column is None or self.arms_file is None:
            return None
        from goodarm.tables import read_arm_costs

        return read_arm_costs(self.arms_file, arm_column=self.arm_column, cost_column=self.cost_column)

    def required(self) -> list[str] | dict[str, Any]:
        only_one({"--arms": self.arms, "--arms-file": self.arms_file})
        if self.arms_file is not None:
            from goodarm.tables import read_arms

            return read_arms(self.arms_file, arm_column=self.arm_column)
        refuse_without("--arms-file", {"--arm-column": self.arm_column, "--cost-column": self.cost_column})
        if not self.arms:
            raise InputError("There are no arms. Give --arms a,b,c or --arms-file FILE.")
        return [name.strip() for name in self.arms.split(",")]


@dataclass(frozen=True)
class GoalOptions:
    above: Annotated[float | None, option("--above", "X", "An arm whose mean is above X.", _GOAL)] = None
    below: Annotated[float | None, option("--below", "X", "An arm whose mean is below X.", _GOAL)] = None
    beats: Annotated[str | None, option("--beats", "CONTROL", "An arm that is better than this one.", _GOAL)] = None
    by: Annotated[
        str | None, option("--by", "X|X%", "With --beats: by more than this. Negative: no worse than this.", _GOAL)
    ] = None
    tolerance: Annotated[str | None, option("--tolerance", "T", "Accept an arm that misses X by at most T.", _GOAL)] = (
        None
    )
    label_all: Annotated[bool, option("--label-all", "", "Go on until every arm is labelled.", _GOAL)] = False
    cheapest: Annotated[bool, option("--cheapest", "", "The good arm of least cost.", _GOAL)] = False
    near_best: Annotated[float | None, option("--near-best", "EPS", "An arm within EPS of the best.", _GOAL)] = None
    top: Annotated[int | None, option("--top", "M", "With --near-best: the best M arms.", _GOAL)] = None
    minimize: Annotated[bool, option("--minimize", "", "With --beats or --near-best: lower is better.", _GOAL)] = False

    def optional(self) -> "Goal | None":
        return GoalChoice(**vars(self)).goal(_flag)

    def required(self) -> "Goal":
        if (goal := self.optional()) is None:
            raise InputError(
                "There is no goal. Say what counts as good with --above X, --below X, --beats CONTROL or "
                "--near-best EPS."
            )
        return goal


@dataclass(frozen=True)
class OutcomeOptions:
    binary: Annotated[bool, option("--binary", "", "0 or 1.", _OUTCOME)] = False
    bounded: Annotated[
        tuple[float, float] | None, option("--bounded", "LOW HIGH", "A number in this range.", _OUTCOME)
    ] = None
    sigma: Annotated[
        str | None, option("--sigma", "S[,S]", "Normal, with this standard deviation (or one an arm).", _OUTCOME)
    ] = None
    normal: Annotated[bool, option("--normal", "", "Normal, with an unknown spread.", _OUTCOME)] = False
    pooled: Annotated[bool, option("--pooled", "", "With --normal: all arms share one spread.", _OUTCOME)] = False

    def spread(self) -> float | list[float] | None:
        if self.sigma is None:
            return None
        values = numbers(self.sigma, "--sigma")
        return values[0] if len(values) == 1 else values

    def optional(self) -> "Outcome | None":
        return OutcomeChoice(self.binary, self.bounded, self.spread(), self.normal, self.pooled).outcome(_flag)

    def required(self) -> "Outcome":
        if (outcome := self.optional()) is None:
            raise InputError(
                "There is no outcome, and the proof rests on it. "
                "Say what a trial returns with --binary, --bounded LOW HIGH, --sigma S or --normal."
            )
        return outcome


@dataclass(frozen=True)
class CellOptions:
    """How to read one column of results. The fields are named as the library's keywords."""

    value_column: Annotated[str | None, option("--value-column", "COL", "The column of outcomes.", _COLUMNS)] = None
    sheet: Annotated[str | None, option("--sheet", "NAME", "The workbook's sheet.", _COLUMNS)] = None
    percent: Annotated[
        str | None, option("--percent", "points|fraction", "Read 52.8% as 52.8, or as 0.528.", _COLUMNS)
    ] = None
    decimal: Annotated[str | None, option("--decimal", "point|comma", "Read 1,234 as 1234, or as 1.234.", _COLUMNS)] = (
        None
    )
    clip: Annotated[bool, option("--clip", "", "Move stray values into the range of --bounded.", _COLUMNS)] = False

    def refuse_without(self, needed: str) -> None:
        refuse_without(needed, {_flag(key): value for key, value in vars(self).items()})


@dataclass(frozen=True)
class ColumnOptions(CellOptions):
    """How to read a table of any shape."""

    arm_column: ArmColumn = None
    wide: Annotated[bool, option("--wide", "", "One column an arm; with --arm-column, one row an arm.", _COLUMNS)] = (
        False
    )
    ignore: Annotated[
        str | None, option("--ignore", "COL[,COL]", "Columns that hold no results and do not matter.", _COLUMNS)
    ] = None
    successes_column: Annotated[
        str | None, option("--successes-column", "COL", "The column that counts successes.", _COLUMNS)
    ] = None
    total_column: Annotated[
        str | None, option("--total-column", "COL", "The column that counts a row's trials.", _COLUMNS)
    ] = None
    mean_column: Annotated[
        str | None, option("--mean-column", "COL", "The mean of a row's --total-column results.", _COLUMNS)
    ] = None
    sd_column: Annotated[str | None, option("--sd-column", "COL", "Their standard deviation.", _COLUMNS)] = None
    cost_column: CostColumn = None
    block_column: Annotated[
        str | None,
        option("--block-column", "COL[,COL]", 'The plate, day or site of a row; "" for one a file.', _COLUMNS),
    ] = None
    item_column: Annotated[
        str | None,
        option("--item-column", "COL[,COL]", "The column that names the item of a test set.", _COLUMNS),
    ] = None
    counts: Annotated[
        str | None, option("--counts", "COL=X,COL=X", "Columns that count each value, as in good=3,bad=1.", _COLUMNS)
    ] = None
    similar_names: Annotated[
        str | None,
        option("--similar-names", "merge|keep", "Whether names that differ only in case are one arm.", _COLUMNS),
    ] = None
    where: Annotated[
        list[str] | None, option("--where", "COL=VALUE", "Keep only these rows; != leaves out. Repeatable.", _COLUMNS)
    ] = None
    fill_down: Annotated[
        bool, option("--fill-down", "", "A blank name repeats the one above, a blank title the one before.", _COLUMNS)
    ] = False
    cumulative: Annotated[
        bool | None, option("--cumulative/--no-cumulative", "", "Whether counts are running totals.", _COLUMNS)
    ] = None
    summary_rows: Annotated[
        str | None, option("--summary-rows", "skip|keep", "What to do with rows that may sum up others.", _COLUMNS)
    ] = None
    missing: Annotated[str | None, option("--missing", "WORD[,WORD]", "More words for no value.", _COLUMNS)] = None
    blanks: Annotated[
        str | None, option("--blanks", "skip|VALUE", "Leave empty results out, or count them as VALUE.", _COLUMNS)
    ] = None
    encoding: Annotated[str | None, option("--encoding", "NAME", "The text's encoding, as cp1250.", _COLUMNS)] = None

    def refuse_without(self, needed: str) -> None:
        refuse_without(needed, {"--no-cumulative": self.cumulative is False})
        super().refuse_without(needed)


@dataclass(frozen=True)
class TableOptions(ColumnOptions):
    """The same with --values, for commands that have no argument of that name."""

    values: Annotated[
        str | None, option("--values", "WORD=X,WORD=X", "Words that stand for numbers, as in C=1,I=0.", _COLUMNS)
    ] = None


@dataclass(frozen=True)
class ProofOptions:
    """Its fields are named as the library's keywords."""

    confidence: Annotated[
        float | None, option("--confidence", "C", "How sure a verdict must be; 0.95 by default.", _PROOF)
    ] = None
    delta: Annotated[float | None, option("--delta", "D", "The risk of a wrong verdict, or 1 - C.", _PROOF)] = None
    stopping: Annotated[
        str, option("--stopping", "RULE", "auto, mixture, glr, glr-tables, heuristic or none.", _PROOF)
    ] = "auto"
