"""What the sentence of a final look adds: its winners, and its test."""

from goodarm.results import FinalLook, Result
from goodarm.wording import named, quote

_MOST_NAMED, _LEADERS = 300, 10


def one_look(result: Result, final: FinalLook) -> list[str]:
    """Name the good arms, best first, unless the verdict has named them all. Then name the test."""
    test = f"This is {final.test}, which allows one look: it does not hold if trials are added."
    names = [quote(name) for name in result.order(among=result.good)] if len(result.good) > 1 else []
    if not names or (result.question.goal.ranks and all(map(named(result.good).__contains__, names))):
        return [test]
    if len(names) > _MOST_NAMED:
        names[_LEADERS:] = [f"{len(names) - _LEADERS:,} more"]
    return [f"The {len(result.good):,} good arms are {', '.join(names[:-1])} and {names[-1]}.", test]
