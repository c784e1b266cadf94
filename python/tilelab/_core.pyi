from os import PathLike
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Path: TypeAlias = str | PathLike[str]

version: str

class Error(ValueError): ...
class Fault(RuntimeError): ...

class Tensor:
    def __init__(self, data: Any, shape: list[int], dtype: str, /) -> None: ...
    @property
    def shape(self) -> list[int]: ...
    @property
    def dtype(self) -> str: ...
    def bytes(self) -> NDArray[np.uint8]: ...

class Suite:
    @staticmethod
    def parse(json: str, /) -> Suite: ...
    @staticmethod
    def load(path: _Path, /) -> Suite: ...
    def case_names(self) -> list[str]: ...
    def result_type(self) -> tuple[list[int], list[int], str, str]: ...

class Overrides:
    def __init__(
        self,
        tile: list[int] | None,
        cores: int | None,
        buffers: int | None,
        fuse: bool | None,
        machine: _Path | None,
        cache: str | None,
        symbols: dict[str, int],
        cases: list[str],
        /,
    ) -> None: ...

class ModelGraph:
    def __init__(self, name: str, /) -> None: ...
    @staticmethod
    def load_onnx(path: _Path, symbols: dict[str, int], dtype: str | None, /) -> ModelGraph: ...
    def add_output(self, tensor: str, /) -> None: ...
    def add_node(
        self,
        name: str,
        op: str,
        inputs: list[str],
        outputs: list[str],
        dtype: str,
        shape: list[int] | None,
        experiment: str,
        reason: str,
        /,
    ) -> None:
        """With an experiment the node is timed, with a reason it is left out, and with neither it is constant."""

def operators() -> str: ...
def load_plugin(path: _Path, /) -> None: ...
def dtype_name(name: str, /) -> str: ...
def run(
    suite: Suite,
    overrides: Overrides,
    tunes: bool,
    tensors: dict[str, Tensor],
    timing_only: bool,
    verify: bool,
    threads: int,
    budget: float | None,
    trace: _Path | None,
    html: _Path | None,
    save: _Path | None,
    /,
) -> tuple[str, str, dict[str, Tensor]]: ...
def lower(suite: Suite, overrides: Overrides, all: bool, save: _Path | None, unroll: bool, /) -> tuple[str, str]: ...
def sweep(suite: Suite, overrides: Overrides, verify: bool, threads: int, /) -> str: ...
def time_model(
    model: ModelGraph,
    overrides: Overrides,
    tunes: bool,
    threads: int,
    save: _Path | None,
    csv: _Path | None,
    html: _Path | None,
    /,
) -> tuple[str, str]: ...
