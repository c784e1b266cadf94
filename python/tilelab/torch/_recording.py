"""Collects the graphs that the backend runs, and reports them as `tilelab model` does."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import torch
from torch.fx import Node
from torch.multiprocessing.reductions import StorageWeakRef

from .. import _core
from .._arrays import dtype_name
from .._graph import Function, Json
from .._results import ModelResult
from .._runs import FilePath, Settings, overrides_of, time_graph
from ._translation import first_result, is_static, results_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

_LIBRARIES = (os.path.dirname(torch.__file__) + os.sep, os.path.dirname(__file__) + os.sep, "<")


@dataclass
class Step:
    """A node of a graph. It is timed if it has a function, left out if it has a reason, and else constant."""

    name: str
    op: str
    inputs: list[str]
    outputs: list[str]
    dtype: str
    shape: list[int] | None
    function: Function | None
    reason: str
    module: str
    source: str

    @staticmethod
    def of(node: Node, function: Function | None = None, reason: str = "") -> Step:
        result, dtype = first_result(node), ""
        if hasattr(result, "dtype"):
            dtype = str(result.dtype).removeprefix("torch.")
            with suppress(_core.Error):
                dtype = dtype_name(result.dtype)
        return Step(
            node.name,
            str(node.target) if hasattr(node.target, "overloadpacket") else getattr(node.target, "__name__", node.name),
            list(function.inputs) if function else [source.name for source in node.all_input_nodes],
            [holder.name for holder in results_of(node)],
            dtype,
            list(result.shape) if is_static(result) else None,
            function,
            reason,
            *_place_of(node),
        )


def _place_of(node: Node) -> tuple[str, str]:
    """The path of the node's module, and the last line outside PyTorch that led to it."""
    if "place" in node.meta:
        module, source = node.meta["place"]
        return module, source
    modules = node.meta.get("nn_module_stack") or node.meta.get("fwd_nn_module_stack") or {}
    paths = [re.sub(r"^L\['\w+'\]\.?", "", path) for path, _ in modules.values()]
    lines = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    sources = [f"{file}:{line}" for file, line in lines if is_users_file(file)]
    return paths[-1] if paths else "", sources[-1] if sources else ""


def is_users_file(file: str) -> bool:
    return not file.startswith(_LIBRARIES)


class Recording:
    """What ran under `record`. It prints as the text of `tilelab model`, and shows its page in a notebook."""

    def __init__(self, settings: Settings, name: str = "torch") -> None:
        overrides_of(settings)  # refuses bad settings before the model runs
        self.verified = True
        """Whether each region that ran matched its reference."""
        self._settings = settings
        self._graph = _core.ModelGraph(name)
        self._storages: dict[StorageWeakRef, str] = {}
        self._runs = 0
        self._result: ModelResult | None = None

    def _add_run(
        self, kind: str, steps: Iterable[Step], outputs: list[str], tensors: Iterable[tuple[str, Any]] = ()
    ) -> str:
        """Adds a graph's run, and returns its prefix. `tensors`, its arguments and results, reveal shared storage."""
        self._runs += 1
        self._result = None
        prefix = f"{kind}{self._runs}_"
        for step in steps:
            self._graph.add_node(
                prefix + step.name,
                step.op,
                [prefix + name for name in step.inputs],
                [prefix + name for name in step.outputs],
                step.dtype,
                step.shape,
                step.function._handle if step.function else None,
                step.reason,
                step.module,
                step.source,
            )
        for name in outputs:
            self._graph.add_output(prefix + name)
        for name, tensor in tensors:
            if type(tensor) in (torch.Tensor, torch.nn.Parameter) and tensor.layout == torch.strided:
                storage = StorageWeakRef(tensor.untyped_storage())  # type: ignore[no-untyped-call]
                first = self._storages.setdefault(storage, prefix + name)
                if not first.startswith(prefix):
                    self._graph.share_storage(prefix + name, first)
        return prefix

    def _timed(self) -> ModelResult:
        if self._result is None:
            self._result = time_graph(self._graph, self._settings)
        return self._result

    @property
    def report(self) -> Json:
        """The JSON of `tilelab model`. A graph counts as often as it ran."""
        return self._timed().report

    def save(self, path: FilePath) -> None:
        """Writes the regions as a suite, which `tilelab tune` takes."""
        self._result = time_graph(self._graph, self._settings, save=path)

    def page(self) -> str:
        """The self-contained HTML page."""
        return self._timed().page()

    def __repr__(self) -> str:
        return repr(self._timed())

    def _repr_html_(self) -> str | None:
        return self._timed()._repr_html_() if self.report["total_us"] else None


# One list for the whole process, since autograd may run a backward graph on a thread of its own.
_active: list[Recording] = []


def active_recordings() -> list[Recording]:
    return list(_active)


@contextmanager
def record(**settings: Unpack[Settings]) -> Iterator[Recording]:
    """Records the compiled graphs that run in the `with` block. Settings such as `machine` apply to the report."""
    recording = Recording(settings)
    _active.append(recording)
    try:
        yield recording
    finally:
        _active.remove(recording)
