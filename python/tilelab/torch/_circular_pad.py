"""An op for a circular pad. PyTorch has none, and would trace one as a copy of each edge and corner."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F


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
