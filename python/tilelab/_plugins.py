"""Loads operators from shared libraries."""

import os
import sys

from . import _core, ops
from ._builders import all_builders


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Loads a library of operators. Each becomes a function of `tilelab.ops` and, if the name is free, of `tilelab`."""
    _core.load_plugin(path)
    package = vars(sys.modules["tilelab"])
    for name, builder in all_builders().items():
        if name not in package or name in vars(ops):
            package[name] = builder
        setattr(ops, name, builder)
