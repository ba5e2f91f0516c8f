"""The methods by name, and which one `auto` picks."""

from goodarm import checks, specs
from goodarm.errors import InputError
from goodarm.goals.base import AGAINST_CONTROL, CHEAPEST, NEAR_BEST, THRESHOLD, TOP
from goodarm.methods.apgai import Apgai
from goodarm.methods.apgai_fe import ApgaiFe
from goodarm.methods.apgai_moss import ApgaiMoss
from goodarm.methods.apt_g import AptG
from goodarm.methods.base import Method
from goodarm.methods.dkm import Dkm
from goodarm.methods.eb_tc import EbTc
from goodarm.methods.eb_tci import EbTci
from goodarm.methods.elimination import DoublingHalving, DoublingRejects, Halving, Rejects
from goodarm.methods.fws import Fws
from goodarm.methods.hdoc import Hdoc
from goodarm.methods.lucb import Lucb
from goodarm.methods.lucb_g import LucbG
from goodarm.methods.moss import Moss
from goodarm.methods.murphy import Murphy
from goodarm.methods.near_best_tas import NearBestTas
from goodarm.methods.open_tc import OpenTc
from goodarm.methods.paired import Paired
from goodarm.methods.pkgai import Pkgai
from goodarm.methods.shortfall import Shortfall
from goodarm.methods.sticky_tas import StickyTas
from goodarm.methods.t3c import T3c
from goodarm.methods.tas import Tas
from goodarm.methods.top_tc import TopTc
from goodarm.methods.ttucb import Ttucb
from goodarm.methods.uniform import Uniform
from goodarm.wording import quote

METHODS: tuple[type[Method], ...] = (
    Shortfall,
    ApgaiMoss,
    Apgai,
    ApgaiFe,
    Hdoc,
    LucbG,
    AptG,
    Tas,
    StickyTas,
    Murphy,
    Pkgai,
    Moss,
    OpenTc,
    EbTc,
    TopTc,
    Paired,
    T3c,
    EbTci,
    Ttucb,
    Lucb,
    NearBestTas,
    Fws,
    Dkm,
    Uniform,
    Halving,
    Rejects,
    DoublingHalving,
    DoublingRejects,
)

_AUTO = {THRESHOLD: Shortfall(), NEAR_BEST: OpenTc(), AGAINST_CONTROL: Moss(), CHEAPEST: Moss(), TOP: TopTc()}
# What `auto` picks in their place for a goal and an outcome's evidence, or a design.
_AUTO_FOR: dict[tuple[str, str], Method] = {
    (THRESHOLD, "unknown"): ApgaiMoss(guess="moderated"),
    (THRESHOLD, "pooled"): Moss(),
    (NEAR_BEST, "pooled"): TopTc(),
    (THRESHOLD, "blocks"): Moss(),
    (NEAR_BEST, "blocks"): TopTc(),
    **{(goal, "items"): Paired() for goal in Paired.goals},
}


def is_built_in(method: Method) -> bool:
    """Say whether a method is one of ours, which can be made again from its name."""
    return type(method) in METHODS


def resolve(method: object, goal: str, *setting: str) -> Method:
    """Return the method that a name, a name with parameters or an object stands for, if it fits the kind of goal.

    `setting` holds the names of the design and of the outcome's evidence, which `auto` goes by.
    """
    if isinstance(method, str):
        method = _named(method, goal, setting)
    if not isinstance(method, Method):
        raise InputError(f'The method is {quote(method)}. Give a name such as "auto", or an object of goodarm.methods.')
    if goal not in method.goals:
        fitting = ", ".join(kind.name for kind in METHODS if goal in kind.goals and not kind.designs)
        raise InputError(f"The method {quote(str(method))} does not fit a {goal} goal. Use auto, {fitting}.")
    return method


def _named(spec: str, goal: str, setting: tuple[str, ...]) -> Method:
    name, parameters = specs.parse(spec)
    checks.one_of(name, "method", dict.fromkeys(["auto", *(kind.name for kind in METHODS)]))
    if name == "auto":
        specs.check_keys(name, parameters, ())
        return next((_AUTO_FOR[goal, part] for part in setting if (goal, part) in _AUTO_FOR), _AUTO[goal])
    kind = max((kind for kind in METHODS if kind.name == name), key=lambda kind: goal in kind.goals)
    specs.check_keys(name, parameters, kind.defaults())
    return kind(**parameters)
