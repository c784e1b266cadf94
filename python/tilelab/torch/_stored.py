"""Applies tilelab's row-major ops to tensors whose axes are stored in any order, such as channels_last."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import torch

from .._graph import Value, call

Order = tuple[int, ...]
_T = TypeVar("_T")


def order_of(tensor: torch.Tensor) -> Order:
    """The axes, outermost in memory first. An axis that is expanded or 1 long keeps its logical position."""
    placed = [axis for axis, length in enumerate(tensor.shape) if length > 1 and tensor.stride(axis)]
    outermost_first = iter(sorted(placed, key=lambda axis: -tensor.stride()[axis]))
    return tuple(next(outermost_first) if axis in placed else axis for axis in range(tensor.dim()))


def permuted(entries: Sequence[_T], order: Sequence[int]) -> tuple[_T, ...]:
    return tuple(entries[axis] for axis in order)


def inverse(order: Sequence[int]) -> Order:
    return tuple(order.index(axis) for axis in range(len(order)))


@dataclass(frozen=True, eq=False)
class Stored:
    """A tensor with PyTorch's `shape`. `elements` holds the data with the axes in `order`, under any shape."""

    elements: Value
    shape: tuple[int, ...]
    order: Order

    @staticmethod
    def of(value: Value, order: Order) -> Stored:
        return Stored(value, permuted(value.shape, inverse(order)), order)

    @property
    def dtype(self) -> str:
        return self.elements.dtype

    def preferring(self, order: Order) -> Stored:
        """The same tensor in `order`, if that moves no element. Otherwise the tensor unchanged."""

        def long_axes(axes: Order) -> list[int]:
            return [axis for axis in axes if self.shape[axis] != 1]

        is_free = len(order) == len(self.order) and long_axes(order) == long_axes(self.order)
        return replace(self, order=order) if is_free else self

    def laid_out(self, order: Order) -> Value:
        """A row-major value with this tensor's axes in `order`."""
        own = self.preferring(order).order
        value, shape = self.elements, permuted(self.shape, own)
        if value.shape != shape:
            value = call("reshape", [value], {"shape": shape})
        return value if own == order else call("permute", [value], {"axes": permuted(inverse(own), order)})

    def permute(self, axes: Sequence[int]) -> Stored:
        axes = [axis % len(axes) for axis in axes]
        return Stored(self.elements, permuted(self.shape, axes), permuted(inverse(axes), self.order))

    def reshape(self, shape: Sequence[int]) -> Stored:
        if -1 in shape:
            shape = torch.empty(self.shape, device="meta").view(tuple(shape)).shape
        try:
            view = torch.empty_permuted(self.shape, self.order, device="meta").view(tuple(shape))
        except RuntimeError:  # the reshape merges axes that aren't neighbours in memory
            return Stored(self.laid_out(_row_major(self.shape)), tuple(shape), _row_major(shape))
        return Stored(self.elements, tuple(shape), order_of(view))

    def __add__(self, other: Stored | float) -> Stored:
        return op("add", self, other)

    def __sub__(self, other: Stored | float) -> Stored:
        return op("sub", self, other)

    def __mul__(self, other: Stored | float) -> Stored:
        return op("mul", self, other)

    def __truediv__(self, other: Stored | float) -> Stored:
        return op("div", self, other)


def _row_major(shape: Sequence[int]) -> Order:
    return tuple(range(len(shape)))


def _with_rank(x: Stored, rank: int) -> Stored:
    added = rank - len(x.shape)
    return Stored(x.elements, (1,) * added + x.shape, (*range(added), *(axis + added for axis in x.order)))


def _operand_in(order: Order, x: Stored | float) -> Value | float:
    if not isinstance(x, Stored):
        return x
    added = len(order) - len(x.shape)
    if order[:added] == tuple(range(added)):  # broadcasting adds the leading axes
        return x.laid_out(tuple(axis - added for axis in order[added:]))
    return _with_rank(x, len(order)).laid_out(order)


def _attribute_in(order: Order, name: str, given: Any) -> Any:
    if name == "axis" and order:
        return inverse(order)[given]
    if name == "axes" and given is not None:
        return permuted(inverse(order), given)
    return permuted(given, order) if name in ("shape", "pads", "interior") else given


def op(name: str, *operands: Stored | float, order: Order | None = None, **attributes: Any) -> Stored:
    """Applies an op in `order`, by default the largest operand's. `shape`, `pads` and `interior` list every axis."""
    tensors = [x for x in operands if isinstance(x, Stored)]
    if order is None:
        rank = max(len(attributes.get("shape", ())), *(len(x.shape) for x in tensors))
        order = _with_rank(max(tensors, key=lambda x: math.prod(x.shape)), rank).order
    result = call(
        name,
        [_operand_in(order, x) for x in operands],
        {key: _attribute_in(order, key, given) for key, given in attributes.items()},
    )
    if len(result.shape) < len(order):
        reduced = {axis % len(order) for axis in attributes.get("axes") or order}
        kept = [axis for axis in order if axis not in reduced]
        order = tuple(sorted(kept).index(axis) for axis in kept)
    return Stored.of(result, order)


def in_rows(name: str, *operands: Stored, **attributes: Any) -> Stored:
    """Applies an op whose axes have fixed roles, so that each operand must be row-major."""
    result = call(name, [x.laid_out(_row_major(x.shape)) for x in operands], attributes)
    return Stored.of(result, _row_major(result.shape))
