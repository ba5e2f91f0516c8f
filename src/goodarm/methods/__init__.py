"""Methods: which arm to try next, and which to recommend. Pass one as `method=`, or pass its name."""

from goodarm.methods.apgai import Apgai
from goodarm.methods.apgai_fe import ApgaiFe
from goodarm.methods.apgai_moss import ApgaiMoss
from goodarm.methods.base import Method
from goodarm.methods.eb_tc import EbTc
from goodarm.methods.elimination import DoublingHalving, DoublingRejects, Halving, Rejects
from goodarm.methods.uniform import Uniform

__all__ = [
    "Apgai",
    "ApgaiFe",
    "ApgaiMoss",
    "DoublingHalving",
    "DoublingRejects",
    "EbTc",
    "Halving",
    "Method",
    "Rejects",
    "Uniform",
]
