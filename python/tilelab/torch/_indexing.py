"""Translates ATen's ops that follow indices, or give them."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch

from .._core import Error
from ._aten import DTYPES, Results, Site, broadcast, cast_to, translate_as, translates
from ._stored import Stored, in_rows, op

translate_as("embedding", lambda at, table, indices, *_, **__: in_rows("gather", table, indices))
translate_as("index_select", lambda at, x, dim, indices: in_rows("gather", x, indices.reshape((-1,)), axis=dim))
translate_as("cumsum", lambda at, x, dim, **_: in_rows("cumsum", cast_to(x, at.dtype), axis=dim))


@translates("arange arange.start arange.start_step")
def _arange(at: Site, *bounds: float, **_: Any) -> Stored:
    constant = at.feed(lambda: torch.arange(*bounds, dtype=DTYPES[at.dtype]), at.shape, at.dtype)
    return op("cast", constant, dtype=at.dtype)


@translates("gather")
def _gather(at: Site, x: Stored, dim: int, indices: Stored, **_: Any) -> Stored:
    return in_rows("gather_elements", x, indices, axis=dim)


def _as_int32(indices: Stored) -> Stored:
    """Casts through fp32, since the chip has no arithmetic in int64, and casts int64 only to fp32."""
    return indices if indices.dtype == "int32" else cast_to(cast_to(indices, "fp32"), "int32")


def _flat_indices(x: Stored, indices: Sequence[Stored | None]) -> tuple[Stored, Stored, int]:
    """The input with its indexed axes merged, the indices into the merged axis, and that axis."""
    axes = [axis for axis, index in enumerate(indices) if index is not None]
    given = [index for index in indices if index is not None]
    if axes != list(range(axes[0], axes[-1] + 1)) or any(index.dtype in ("bool", "uint8") for index in given):
        raise Error("it indexes by a mask, or axes that aren't neighbours")
    merged = x.reshape((*x.shape[: axes[0]], math.prod(x.shape[axis] for axis in axes), *x.shape[axes[-1] + 1 :]))
    if len(given) == 1:
        return merged, given[0], axes[0]

    def from_start(index: Stored, length: int) -> Stored:
        index = _as_int32(index) if merged.shape[axes[0]] <= 2**24 else cast_to(index, "int64")
        return index + op("clip", index, min=-1, max=0) * -length

    flat = from_start(given[0], x.shape[axes[0]])
    for axis, index in zip(axes[1:], given[1:], strict=True):
        flat = flat * x.shape[axis] + from_start(index, x.shape[axis])
    return merged, flat, axes[0]


@translates("index.Tensor _unsafe_index.Tensor")
def _index(at: Site, x: Stored, indices: Sequence[Stored | None]) -> Stored:
    merged, flat, axis = _flat_indices(x, indices)
    return in_rows("gather", merged, flat, axis=axis)


@translates("index_put _unsafe_index_put")
def _index_put(
    at: Site, x: Stored, indices: Sequence[Stored | None], values: Stored, accumulate: bool = False
) -> Stored:
    merged, flat, axis = _flat_indices(x, indices)
    updates = broadcast(cast_to(values, at.dtype), (*merged.shape[:axis], *flat.shape, *merged.shape[axis + 1 :]))
    return in_rows("scatter", merged, flat, updates, axis=axis, reduce="add" if accumulate else "none").reshape(
        at.shape
    )


@translates("scatter.value scatter.src")
def _scatter(at: Site, x: Stored, dim: int, indices: Stored, source: Stored | float) -> Stored:
    """Translates only a scatter with one index for each row, as in the gradient of a loss or a maximum."""
    dim %= max(len(x.shape), 1)
    source = source if isinstance(source, Stored) else at.filled(indices.shape, source, at.dtype)
    if not x.shape or source.shape != indices.shape or indices.shape != (*x.shape[:dim], 1, *x.shape[dim + 1 :]):
        raise Error("it has several indices for a row")
    places = at.counting(x.shape[dim], "int32").reshape((-1,) + (1,) * (len(x.shape) - dim - 1))
    return op("where", op("equal", places, _as_int32(indices)), source, x)


def _arg_reduce(name: str, at: Site, x: Stored, dim: int | None = None, keepdim: bool = False) -> Stored:
    return in_rows(name, x.reshape((-1,)) if dim is None else x, axis=dim or 0).reshape(at.shape)


def _extreme(name: str, at: Site, x: Stored, dim: int, keepdim: bool = False) -> Results:
    return [
        partial(op, f"reduce_{name}", x, axes=[dim], keepdims=keepdim),
        partial(_arg_reduce, f"arg{name}", at, x, dim),
    ]


for _name in ("max", "min"):
    translate_as(f"arg{_name}", partial(_arg_reduce, f"arg{_name}"))
    translate_as(f"{_name}.dim", partial(_extreme, _name))


@translates("any any.dim any.dims")
def _any(at: Site, x: Stored, dim: int | list[int] | None = None, keepdim: bool = False) -> Stored:
    if dim == [] or not x.shape or not math.prod(x.shape):
        raise Error("it reduces no element")
    holds = cast_to(x if x.dtype == "bool" else op("not_equal", x, 0), "fp16")
    return op("greater", op("reduce_max", holds, axes=[dim] if isinstance(dim, int) else dim, keepdims=keepdim), 0)


@translates("repeat")
def _repeat(at: Site, x: Stored, counts: list[int]) -> Stored:
    x = x.reshape((1,) * (len(counts) - len(x.shape)) + x.shape)
    for axis, count in enumerate(counts):
        outer, inner = math.prod(x.shape[:axis]), math.prod(x.shape[axis:])
        repeated = broadcast(x.reshape((outer, 1, inner)), (outer, count, inner))
        x = repeated.reshape((*at.shape[: axis + 1], *x.shape[axis + 1 :]))
    return x
