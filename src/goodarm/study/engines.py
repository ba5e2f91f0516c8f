"""Which engine a design needs."""

from collections.abc import Sequence

from goodarm.question import Question
from goodarm.study.block_engine import BlockEngine
from goodarm.study.block_means_engine import BlockMeansEngine
from goodarm.study.engine import Engine
from goodarm.study.item_engine import ItemEngine

_ENGINES: dict[str, type[Engine]] = {"blocks": BlockEngine, "items": ItemEngine}


def new_engine(question: Question, names: Sequence[str], seed: int) -> Engine:
    """Return an engine that has seen no trial."""
    kind = BlockMeansEngine if question.design.averages else _ENGINES.get(question.design.name, Engine)
    return kind(question, names, seed)
