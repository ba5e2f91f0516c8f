"""What the sentence of a final look adds: its winners, and its test."""

from goodarm.results import FinalLook, Result
from goodarm.wording import quote

_MOST_NAMED, _LEADERS = 100, 10


def one_look(result: Result, final: FinalLook) -> list[str]:
    """Name the good arms, best first, unless the verdict has named the only one. Then name the test."""
    approximate = " is only approximate and" * final.approximate
    test = f"This is {final.test}, which{approximate} allows one look: it does not hold if trials are added."
    if len(result.good) < 2:
        return [test]
    names = [quote(name) for name in result.order(among=result.good)]
    if len(names) > _MOST_NAMED:
        names[_LEADERS:] = [f"{len(names) - _LEADERS:,} more"]
    return [f"The {len(result.good):,} good arms are {', '.join(names[:-1])} and {names[-1]}.", test]
