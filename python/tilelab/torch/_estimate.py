"""Traces a model on tensors without elements, so that it is timed without running or fitting the host."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import TYPE_CHECKING, Any

import torch
from torch._functorch.aot_autograd import aot_function
from torch._subclasses import FakeTensorMode
from torch.fx import GraphModule
from torch.fx.experimental.proxy_tensor import get_proxy_mode
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from .._core import Error
from .._runs import Settings
from ._backend import steps_of
from ._decompositions import decompositions
from ._recording import Recording, is_users_file
from ._rewrites import replacement_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Places(TorchFunctionMode):
    """Gives each traced node the module and the line that it came from, in the backward pass too."""

    def __init__(self) -> None:
        super().__init__()
        self.modules = [""]
        self.place = ("", "")

    def move_to(self, place: tuple[str, str]) -> None:
        if (mode := get_proxy_mode()) is not None:
            for node in reversed(mode.tracer.graph.nodes):
                if "place" in node.meta:
                    break
                node.meta["place"] = self.place
        self.place = place

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        frame: FrameType | None = sys._getframe()
        while frame and not is_users_file(frame.f_code.co_filename):
            frame = frame.f_back
        place = (self.modules[-1], f"{frame.f_code.co_filename}:{frame.f_lineno}" if frame else "")
        self.move_to(place)
        result = replacement_of(func)(*args, **(kwargs or {}))
        for tensor in tree_leaves(result):
            backward: Any = tensor.grad_fn if isinstance(tensor, torch.Tensor) else None
            if backward and "place" not in backward.metadata:
                backward.metadata["place"] = place
                backward.register_prehook(lambda _: self.move_to(place))
        return result

    @contextmanager
    def following(self, model: torch.nn.Module) -> Iterator[None]:
        paths = {module: path for path, module in model.named_modules()}

        def leave(*_: Any) -> None:
            self.modules.pop()

        with ExitStack() as hooks:
            for module in paths:
                hooks.enter_context(module.register_forward_pre_hook(lambda own, _: self.modules.append(paths[own])))
                hooks.enter_context(module.register_forward_hook(leave))
            yield


class _Traced(Exception):
    """Carries the graph out of AOTAutograd, which would go on to run it."""


def _trace(step: Callable[..., Any], arguments: Any) -> GraphModule:
    def keep(gm: GraphModule, example_inputs: Any) -> Any:
        raise _Traced(gm)

    def without_elements(tensor: torch.Tensor) -> torch.Tensor:
        return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="cpu")

    try:
        with FakeTensorMode(allow_non_fake_inputs=True), torch.no_grad():
            traced = aot_function(step, keep, decompositions=decompositions())
            traced(*tree_map_only(torch.Tensor, without_elements, arguments))
    except _Traced as done:
        module: GraphModule = done.args[0]
        return module
    raise Error("the model computes nothing.")


def estimate(model: torch.nn.Module, *inputs: Any, backward: bool = False, **settings: Unpack[Settings]) -> Recording:
    """Times one step without doing its arithmetic. The parameters and inputs may be on the `meta` device.

    With `backward`, the step also finds the gradient of each tensor that requires one. The settings are `record`'s.
    """
    if not isinstance(model, torch.nn.Module):
        raise Error(f"estimate takes a torch.nn.Module, not {type(model).__name__}. Wrap a function in one.")
    recording = Recording(settings, type(model).__name__)
    state = {**dict(model.named_parameters()), **dict(model.named_buffers())}
    given = [*state.values(), *(leaf for leaf in tree_leaves(inputs) if isinstance(leaf, torch.Tensor))]
    is_trained = [backward and tensor.requires_grad for tensor in given]
    if backward and not any(is_trained):
        raise Error("backward: no parameter or input requires a gradient. Leave it out.")
    places = _Places()

    def step(*tensors: torch.Tensor) -> list[torch.Tensor]:
        leaves = [x.detach().requires_grad_() if trains else x for x, trains in zip(tensors, is_trained, strict=True)]
        own = iter(leaves[len(state) :])
        arguments = tree_map_only(torch.Tensor, lambda _: next(own), inputs)
        with torch.set_grad_enabled(backward):
            with places:
                result = torch.func.functional_call(model, dict(zip(state, leaves, strict=False)), arguments)
            results = [leaf for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)]
            ends = [x for x in results if x.requires_grad and backward]
            seeds = [torch.ones_like(x) for x in ends]
            trained = [x for x in leaves if x.requires_grad]
            gradients = torch.autograd.grad(ends, trained, seeds, allow_unused=True) if ends else ()
        places.move_to(("", ""))
        return [x.detach() for x in (*results, *gradients) if x is not None]

    with places.following(model):
        module = _trace(step, given)
    outputs = [node.name for node in module.graph.output_node().all_input_nodes]
    prefix = recording._add_run("step", steps_of(module, given).values(), outputs)
    for node in module.graph.find_nodes(op="placeholder")[0 if backward else len(state) :]:
        recording._graph.add_input(prefix + node.name)
    return recording
