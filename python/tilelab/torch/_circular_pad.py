"""Keeps a circular pad whole. PyTorch has no op for one, and would trace it as a copy of each edge and corner."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch.fx import GraphModule


@torch.library.custom_op("tilelab::circular_pad", mutates_args=())
def _circular_pad(x: torch.Tensor, pads: Sequence[int]) -> torch.Tensor:
    return F.pad(x, pads, "circular")


@_circular_pad.register_fake
def _traced(x: torch.Tensor, pads: Sequence[int]) -> torch.Tensor:
    return x.new_empty(F.pad(x, pads).shape)


def _remember_pads(ctx: Any, inputs: tuple[Any, ...], output: torch.Tensor) -> None:
    ctx.pads = inputs[1]


def _backward(ctx: Any, gradient: torch.Tensor) -> tuple[torch.Tensor, None]:
    """Adds each margin to the elements that it repeats, and gives zeros to those that were cropped."""
    for index in range(len(ctx.pads) // 2):
        before, after = (max(amount, 0) for amount in ctx.pads[2 * index : 2 * index + 2])
        length, inner = gradient.shape[-1 - index] - before - after, [0, 0] * index
        head, gradient, tail = gradient.split_with_sizes([before, length, after], -1 - index)
        if after:
            gradient = gradient + F.pad(tail, [*inner, 0, length - after])
        if before:
            gradient = gradient + F.pad(head, [*inner, length - before, 0])
    return F.pad(gradient, [max(-amount, 0) for amount in ctx.pads]), None


_circular_pad.register_autograd(_backward, setup_context=_remember_pads)
circular_pad = torch.ops.tilelab.circular_pad.default


def keep_circular_pads(module: GraphModule) -> None:
    """Rewrites a graph of Dynamo's."""
    for node in module.graph.nodes:
        if node.target not in (F.pad, torch._C._nn.pad):
            continue
        given = dict(zip(("input", "pad", "mode"), node.args, strict=False)) | dict(node.kwargs)
        result = node.meta["example_value"]
        # Tensor subclasses and the transforms of torch.func know only PyTorch's own ops.
        is_plain = type(result) is torch._subclasses.FakeTensor
        if given.get("mode") == "circular" and is_plain:
            node.target, node.args, node.kwargs = circular_pad, (given["input"], given["pad"]), {}
    module.recompile()
