"""Builds tensor graphs, and runs them on a simulated NPU. `tilelab.torch` is the backend of `torch.compile`."""

# A process keeps the first libstdc++ that it loads. NumPy goes first, since it loads conda's copy, which torch needs.
# `_core` would load the system's copy.
import numpy as _numpy  # noqa: F401

from . import ops
from ._core import Error, Fault
from ._core import version as __version__
from ._graph import Function, Value
from ._plugins import load_plugin
from ._results import Listing, ModelResult, Result
from ._runs import emit, lower, model, run, sweep, tune
from .ops import *  # noqa: F403

__all__ = [
    "Error",
    "Fault",
    "Function",
    "Listing",
    "ModelResult",
    "Result",
    "Value",
    "__version__",
    "emit",
    "load_plugin",
    "lower",
    "model",
    "run",
    "sweep",
    "tune",
]
__all__ += ops.__all__

# Type checkers would accept any name from a module with a `__getattr__` that they can see.
globals()["__getattr__"] = vars(ops)["__getattr__"]
