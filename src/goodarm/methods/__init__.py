"""Methods: which arm to try next, and which to recommend. Pass one as `method=`, or pass its name."""

from goodarm.methods.apgai import Apgai
from goodarm.methods.apgai_fe import ApgaiFe
from goodarm.methods.apgai_moss import ApgaiMoss
from goodarm.methods.apt_g import AptG
from goodarm.methods.base import Method
from goodarm.methods.eb_tc import EbTc
from goodarm.methods.elimination import DoublingHalving, DoublingRejects, Halving, Rejects
from goodarm.methods.hdoc import Hdoc
from goodarm.methods.lucb_g import LucbG
from goodarm.methods.murphy import Murphy
from goodarm.methods.pkgai import Pkgai
from goodarm.methods.sticky_tas import StickyTas
from goodarm.methods.tas import Tas
from goodarm.methods.uniform import Uniform

__all__ = [
    "Apgai",
    "ApgaiFe",
    "ApgaiMoss",
    "AptG",
    "DoublingHalving",
    "DoublingRejects",
    "EbTc",
    "Halving",
    "Hdoc",
    "LucbG",
    "Method",
    "Murphy",
    "Pkgai",
    "Rejects",
    "StickyTas",
    "Tas",
    "Uniform",
]
