"""Rewrites the calls in Dynamo's graph whose trace would differ from eager mode, before any decomposition."""

from typing import Any

import torch
import torch.nn.functional as F
from torch.fx import GraphModule, Node

from ._circular_pad import circular_pad


def _arguments(node: Node, *names: str) -> dict[str, Any]:
    return dict(zip(names, node.args, strict=False)) | dict(node.kwargs)


def _keep_circular_pad_whole(node: Node) -> None:
    given = _arguments(node, "input", "pad", "mode")
    # Tensor subclasses and the transforms of torch.func know only PyTorch's own ops.
    is_plain = type(node.meta.get("example_value")) is torch._subclasses.FakeTensor
    if given.get("mode") == "circular" and is_plain:
        node.target, node.args, node.kwargs = circular_pad, (given["input"], given["pad"]), {}


def _skip_idle_dropout(node: Node) -> None:
    """An idle dropout returns its input itself in eager mode, but tracing would make a copy."""
    given = _arguments(node, "input", "p", "training")
    if given.get("p") == 0 or given.get("training") is False:
        node.replace_all_uses_with(given["input"])
        node.graph.erase_node(node)


def _softshrink(input: torch.Tensor, lambd: float = 0.5) -> torch.Tensor:
    """Tracing would round `lambd` to the tensor's dtype, and the kernel doesn't."""
    x = input.to(torch.promote_types(input.dtype, torch.float32))
    return torch.where(x > lambd, x - lambd, torch.where(x < -lambd, x + lambd, x * 0)).to(input.dtype)


def _pad(input: torch.Tensor, pad: Any, mode: str = "constant", value: float | None = None) -> Any:
    return circular_pad(input, pad) if mode == "circular" else torch._C._nn.pad(input, pad, mode, value)


def replacement_of(function: Any) -> Any:
    """What to trace in place of `function`, where there is no Dynamo graph to rewrite."""
    return _pad if function is F.pad else function


def rewrite(root: GraphModule) -> None:
    for module in root.modules():
        if not isinstance(module, GraphModule):
            continue
        for node in module.graph.nodes:
            if node.target in (F.pad, torch._C._nn.pad):
                _keep_circular_pad_whole(node)
            elif node.target is F.dropout:
                _skip_idle_dropout(node)
            elif node.target is F.softshrink:
                node.target = _softshrink
        module.recompile()
