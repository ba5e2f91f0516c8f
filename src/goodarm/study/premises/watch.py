"""When a live study checks its premises. A weak sign delays its verdict, and a strong one ends it."""

from dataclasses import dataclass
from typing import Any

from goodarm.premises.sample import Doubt
from goodarm.study.premises.review import CLEAR
from goodarm.wording import marked

# Check j ends a study below this chance over j(j + 1). So all of them together end a sound one about that seldom.
_STRONG = 1e-3
_WEAK = 0.02
_GROWTH, _PATIENCE = 1.25, 2.0  # of the results: between the checks of a delay, and during the whole of it
_FIRST_BATCH, _FIRST_ALONE = 32, 512  # results at the first check without a verdict, after a batch and after one trial


@dataclass
class Watch:
    """A check is due at a verdict, and whenever the results have doubled. While one is in doubt, after a quarter more.

    Attributes:
        withheld: Why the study has ended without a verdict.
        delayed: Why its verdict waits for more results.
        replicated: The arm of which its verdict waits for replicates, as a stated sigma is still untested.
        passed: How many rows and results it had when a verdict passed its checks.
    """

    withheld: str | None = None
    delayed: str | None = None
    replicated: int | None = None
    passed: tuple[int, int] | None = None
    checks: int = 0
    checked_at: int = 0
    delayed_at: int = 0

    def saved(self) -> dict[str, Any]:
        """Return notes for JSON, in which the texts keep their marks."""
        return {name: marked(value) if isinstance(value, str) else value for name, value in vars(self).items()}

    def load(self, notes: dict[str, Any]) -> None:
        """Take over what was saved."""
        vars(self).update(notes, passed=notes["passed"] and tuple(notes["passed"]))

    @property
    def has_doubt(self) -> bool:
        return self.withheld is not None or self.delayed is not None

    def is_due(self, results: int, *, has_answer: bool, alone: bool) -> bool:
        """Say whether to check after a look."""
        if self.has_doubt:
            return self.replicated is not None or results >= _GROWTH * self.checked_at
        return has_answer or (results >= 2 * self.checked_at and results >= (_FIRST_ALONE if alone else _FIRST_BATCH))

    def take(self, doubt: Doubt, results: int, *, has_answer: bool, may_delay: bool, papers: bool) -> None:
        """Judge a check's gravest doubt. The `papers`' rules are stopped by nothing but a strong one."""
        self.checks, self.checked_at = self.checks + 1, results
        self.delayed_at = self.delayed_at if self.delayed else results
        level = _STRONG / (self.checks * (self.checks + 1))
        may_delay = may_delay and results < _PATIENCE * self.delayed_at
        if self.withheld or (has_answer and not may_delay and not papers):
            level = CLEAR
        self.withheld = doubt.text if doubt.chance < level else None
        is_weak = has_answer and may_delay and not papers and level <= doubt.chance < _WEAK
        self.delayed, self.replicated = doubt.text if is_weak else None, None

    def replicate(self, arm: int) -> None:
        """Delay a verdict until an arm has more results."""
        self.delayed = self.delayed or "It rests on the stated sigma, which too few replicates have tested."
        self.replicated, self.delayed_at = arm, self.checked_at


def overturns(doubt: Doubt) -> bool:
    """Say whether a doubt that results after a verdict raise is enough to withdraw it."""
    return doubt.chance < _STRONG / 10
