"""Translates ATen ops into tilelab's. A translation takes a `Site`, and then the op's own arguments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import torch

from .._arrays import dtype_name
from .._core import Error
from .._graph import Operand, Value, call

aten = torch.ops.aten
_DTYPES = {
    dtype_name(dtype): dtype
    for dtype in (
        *(torch.float32, torch.float16, torch.bfloat16, torch.bool),
        *(torch.int8, torch.int16, torch.int32, torch.int64, torch.uint8, torch.uint16, torch.uint32),
    )
}


@dataclass(frozen=True)
class Site:
    """The dtype and shape that PyTorch gives the op's first result, and a way to feed the graph a constant."""

    dtype: str
    shape: tuple[int, ...]
    feed: Callable[[torch.Tensor], Value]

    def filled(self, shape: Sequence[int], number: float, dtype: str) -> Value:
        return op("broadcast_to", self.feed(torch.full((), number, dtype=_DTYPES[dtype])), shape=shape)


# An op with several results gives a function for each, so that those which nothing reads cost nothing.
Results = list[Callable[[], Value]]
Translation = Callable[..., Value | Results]
TRANSLATIONS: dict[Any, Translation] = {}
_T = TypeVar("_T", bound=Translation)


def _add(names: str, translation: _T) -> _T:
    for name in names.split():
        packet, _, overload = name.partition(".")
        TRANSLATIONS[getattr(getattr(aten, packet), overload or "default")] = translation
    return translation


def _translates(names: str) -> Callable[[_T], _T]:
    return lambda translation: _add(names, translation)


def op(name: str, *operands: Operand, **attributes: Any) -> Value:
    return call(name, operands, attributes)


def _cast(x: Value, dtype: str) -> Value:
    return x if x.dtype == dtype else op("cast", x, dtype=dtype)


def _operand(x: Any, dtype: str) -> Any:
    if isinstance(x, Value):
        return _cast(x, dtype)
    return int(x) if isinstance(x, bool) else x


def _broadcast(x: Value, shape: Sequence[int]) -> Value:
    return x if x.shape == tuple(shape) else op("broadcast_to", x, shape=shape)


# Moving data. A tensor here has no strides, so a view is a reshape or a move, and a clone is nothing.


@_translates("view _unsafe_view unsqueeze squeeze.dim squeeze.dims alias detach clone lift_fresh_copy")
def _reshape(at: Site, x: Value, *_: Any, **__: Any) -> Value:
    return op("reshape", x, shape=at.shape)


_add("expand", lambda at, x, *_, **__: op("broadcast_to", x, shape=at.shape))
_add("permute", lambda at, x, dims: op("permute", x, axes=dims) if x.shape else x)
_add("_to_copy", lambda at, x, **_: _cast(x, at.dtype))
_add("copy", lambda at, x, source, non_blocking=False: _broadcast(_cast(source, at.dtype), at.shape))
_add("full full_like", lambda at, _, number, **__: at.filled(at.shape, number, at.dtype))
_add("scalar_tensor", lambda at, number, **_: at.filled((), number, at.dtype))
_add(
    "empty.memory_format empty_permuted empty_strided new_empty_strided",
    lambda at, *_, **__: at.filled(at.shape, 0, at.dtype),
)


def _range(x: Value, dim: int, start: int | None, end: int | None, step: int = 1) -> Value:
    start, end, _ = slice(start, end, step).indices(x.shape[dim])
    return op("slice", x, starts=[start], ends=[end], axes=[dim], steps=[step])


_add("slice.Tensor", lambda at, x, dim=0, start=None, end=None, step=1: _range(x, dim, start, end, step))
_add("select.int", lambda at, x, dim, index: op("reshape", _range(x, dim, index, index + 1 or None), shape=at.shape))


@_translates("split_with_sizes")
def _split(at: Site, x: Value, sizes: list[int], dim: int = 0) -> Results:
    return [partial(_range, x, dim, sum(sizes[:index]), sum(sizes[: index + 1])) for index in range(len(sizes))]


@_translates("flip")
def _flip(at: Site, x: Value, dims: list[int]) -> Value:
    if not x.shape or not dims:
        return x
    ends = [-x.shape[dim] - 1 for dim in dims]
    return op("slice", x, starts=[-1] * len(dims), ends=ends, axes=dims, steps=[-1] * len(dims))


@_translates("cat")
def _cat(at: Site, parts: list[Value], dim: int = 0) -> Value:
    # PyTorch skips a tensor of shape [0], whatever the rank of the others.
    return op("concat", *(_cast(part, at.dtype) for part in parts if len(part.shape) == len(at.shape)), axis=dim)


@_translates("slice_scatter")
def _slice_scatter(
    at: Site, x: Value, source: Value, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Value:
    places = range(x.shape[dim])[start:end:step]
    if not places:
        return x
    source = _cast(source, at.dtype)
    before, after = places[0], x.shape[dim] - places[-1] - 1
    if step == 1:
        head = [_range(x, dim, 0, before)] if before else []
        tail = [_range(x, dim, -after, None)] if after else []
        return op("concat", *head, source, *tail, axis=dim)
    inner = len(x.shape) - 1 - dim % len(x.shape)
    spread = partial(op, "pad", pads=[0, 0] * inner + [before, after], interior=[step - 1] + [0] * inner)
    return op("where", spread(at.filled([len(places)] + [1] * inner, True, "bool")), spread(source), x)


@_translates("select_scatter")
def _select_scatter(at: Site, x: Value, source: Value, dim: int, index: int) -> Value:
    shape = list(x.shape)
    shape[dim] = 1
    return _slice_scatter(at, x, op("reshape", source, shape=shape), dim, index, index + 1 or None)


@_translates("constant_pad_nd")
def _constant_pad(at: Site, x: Value, pads: list[int], value: float = 0) -> Value:
    return op("pad", x, pads=pads, value=_rounded(value, at.dtype))


def _pad(mode: str, at: Site, x: Value, pads: list[int]) -> Value:
    # These modes of PyTorch read what a negative amount crops, so the crop comes last.
    padded = op("pad", x, pads=[max(amount, 0) for amount in pads], mode=mode)
    return op("pad", padded, pads=[min(amount, 0) for amount in pads]) if min(pads) < 0 else padded


_add("reflection_pad1d reflection_pad2d reflection_pad3d", partial(_pad, "reflect"))
_add("replication_pad1d replication_pad2d replication_pad3d", partial(_pad, "replicate"))

# Elementwise ops. PyTorch promotes their operands, which tilelab takes in one dtype.


def _rounded(number: float, dtype: str) -> Any:
    """The number as a tensor of that dtype holds it."""
    exact = torch.tensor(number, dtype=torch.float64 if isinstance(number, float) else torch.int64)
    return _operand(exact.to(_DTYPES[dtype]).item(), dtype)


def _elementwise(name: str, at: Site, *operands: Operand, **attributes: Any) -> Value:
    return op(name, *(_operand(x, at.dtype) for x in operands), **attributes)


def _scaled(name: str, at: Site, x: Operand, y: Any, alpha: float = 1) -> Value:
    if alpha == 1:
        return _elementwise(name, at, x, y)
    wide = "fp32" if _DTYPES[at.dtype].is_floating_point else at.dtype  # so as to round once
    return _cast(op(name, _operand(x, wide), _operand(y, wide) * alpha), at.dtype)


def _product(name: str, at: Site, x: Operand, y: Operand) -> Value:
    # PyTorch keeps a second operand of rank 0 in fp32, as it does a number. A loss scale may not fit fp16.
    if isinstance(y, Value) and not y.shape and y.dtype != at.dtype and at.dtype in ("fp16", "bf16"):
        return _cast(op(name, _operand(x, "fp32"), _cast(y, "fp32")), at.dtype)
    return _elementwise(name, at, x, y)


def _compare(name: str, at: Site, x: Value, y: Value | float) -> Value:
    def stand_in(operand: Value | float) -> Any:
        if not isinstance(operand, Value):
            return operand
        return torch.empty(operand.shape, dtype=_DTYPES[operand.dtype], device="meta")

    dtype = dtype_name(torch.result_type(stand_in(x), stand_in(y)))
    if not isinstance(y, Value) and _DTYPES[dtype].is_floating_point:
        y = _rounded(y, dtype)
    return op(name, _cast(x, dtype), _operand(y, dtype))


for _name in "abs neg relu exp log sqrt rsqrt reciprocal sigmoid tanh erf silu gelu maximum minimum".split():  # noqa: SIM905
    _add(_name, partial(_elementwise, _name))
for _name in ("mul", "div"):
    _add(f"{_name}.Tensor {_name}.Scalar", partial(_product, _name))
for _name in ("add", "sub"):
    _add(f"{_name}.Tensor {_name}.Scalar", partial(_scaled, _name))
for _short, _name in {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}.items():
    _add(f"{_short}.Tensor {_short}.Scalar", partial(_compare, _name))
_add("pow.Tensor_Scalar", partial(_elementwise, "pow"))
_add("where.self", lambda at, condition, x, y: op("where", condition, _cast(x, at.dtype), _cast(y, at.dtype)))


@_translates("clamp clamp.Tensor")
def _clamp(at: Site, x: Value, min: Value | float | None = None, max: Value | float | None = None) -> Value:
    for name, bound in (("maximum", min), ("minimum", max)):
        if bound is not None:
            x = _elementwise(name, at, x, bound)
    return x


_add("hardtanh", lambda at, x, low=-1, high=1: _clamp(at, x, low, high))


def _truth(at: Site, x: Value) -> Value:
    if at.dtype != "bool":
        raise Error("there are no bitwise ops on integers")
    return _cast(x, "bool")


@_translates("logical_not bitwise_not")
def _not(at: Site, x: Value) -> Value:
    return op("equal", _truth(at, x), 0)


@_translates("logical_and bitwise_and.Tensor")
def _and(at: Site, x: Value, y: Value) -> Value:
    return op("where", _truth(at, x), _truth(at, y), 0)


@_translates("logical_or bitwise_or.Tensor")
def _or(at: Site, x: Value, y: Value) -> Value:
    return op("where", _truth(at, x), 1, _truth(at, y))


# Reductions and norms.


def _reduce(name: str, at: Site, x: Value, dims: list[int] | None = None, keepdim: bool = False, **_: Any) -> Value:
    x = _cast(x, at.dtype)
    return op(name, x, axes=dims or None, keepdims=keepdim) if x.shape else x


_add("sum.dim_IntList", partial(_reduce, "reduce_sum"))
_add("mean mean.dim", partial(_reduce, "reduce_mean"))
_add("amax max", partial(_reduce, "reduce_max"))
_add("amin min", partial(_reduce, "reduce_min"))
_add("_softmax", lambda at, x, dim, half_to_float: op("softmax", _cast(x, at.dtype), axis=dim))


@_translates("var.correction")
def _variance(
    at: Site, x: Value, dims: list[int] | None = None, *, correction: float | None = None, keepdim: bool = False
) -> Value:
    x = _cast(x, "fp32")
    centred = x - op("reduce_mean", x, axes=dims or None, keepdims=True)
    count = torch.Size([x.shape[dim] for dim in dims] if dims else x.shape).numel()
    total = op("reduce_sum", centred * centred, axes=dims or None, keepdims=keepdim)
    return _cast(total / max(count - (1 if correction is None else correction), 0), at.dtype)


@_translates("var_mean.correction")
def _variance_and_mean(
    at: Site, x: Value, dims: list[int] | None = None, *, correction: float | None = None, keepdim: bool = False
) -> Results:
    return [
        partial(_variance, at, x, dims, correction=correction, keepdim=keepdim),
        partial(_reduce, "reduce_mean", at, x, dims, keepdim),
    ]


@_translates("native_layer_norm")
def _layer_norm(
    at: Site, x: Value, shape: list[int], weight: Value | None, bias: Value | None, epsilon: float
) -> Results:
    axes = list(range(-len(shape), 0))
    if bias is not None and weight is None:
        weight = at.filled(shape, 1, bias.dtype)
    terms = [term for term in (weight, bias) if term is not None]
    wide = x.dtype if all(term.dtype == x.dtype for term in terms) else "fp32"
    mean = partial(op, "reduce_mean", axes=axes, keepdims=True)

    def normalized() -> Value:
        return op("layer_norm", *(_cast(term, wide) for term in (x, *terms)), axes=axes, epsilon=epsilon)

    def inverse_deviation() -> Value:
        exact = _cast(x, "fp32")
        centred = exact - mean(exact)
        return op("rsqrt", mean(centred * centred) + epsilon)

    return [normalized, lambda: mean(_cast(x, "fp32")), inverse_deviation]
