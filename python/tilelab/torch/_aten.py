"""Translates ATen ops into tilelab's. A translation takes a `Site`, and then the op's own arguments."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import torch

from .._arrays import dtype_name
from .._core import Error
from ._circular_pad import circular_pad
from ._stored import Order, Stored, op

aten = torch.ops.aten
Operand = Stored | float
_HALVES = ("fp16", "bf16")
DTYPES = {
    dtype_name(dtype): dtype
    for dtype in (
        *(torch.float32, torch.float16, torch.bfloat16, torch.bool),
        *(torch.int8, torch.int16, torch.int32, torch.int64, torch.uint8, torch.uint16, torch.uint32),
    )
}


@dataclass(frozen=True)
class Site:
    """The dtype, shape and order that PyTorch gives the op's first result, and a way to feed the graph a constant."""

    dtype: str
    shape: tuple[int, ...]
    order: Order
    feed: Callable[[Callable[[], torch.Tensor], Sequence[int], str], Stored]

    def counting(self, length: int, dtype: str) -> Stored:
        return self.feed(lambda: torch.arange(length, dtype=DTYPES[dtype]), (length,), dtype)

    def filled(self, shape: Sequence[int], number: float, dtype: str) -> Stored:
        element = self.feed(lambda: torch.full((), number, dtype=DTYPES[dtype]), (), dtype)
        return op("broadcast_to", element, shape=shape, order=self.order if len(shape) == len(self.order) else None)


# An op with several results gives a function for each result, so that an unread result costs nothing.
Results = list[Callable[[], Stored]]
Translation = Callable[..., Stored | Results]
TRANSLATIONS: dict[Any, Translation] = {}
_T = TypeVar("_T", bound=Translation)


def translate_as(names: str, translation: _T) -> _T:
    for name in names.split():
        packet, _, overload = name.partition(".")
        TRANSLATIONS[getattr(getattr(aten, packet), overload or "default")] = translation
    return translation


def translates(names: str) -> Callable[[_T], _T]:
    return lambda translation: translate_as(names, translation)


def cast_to(x: Stored, dtype: str) -> Stored:
    # PyTorch takes a float to these dtypes through a wider integer, so it wraps where tilelab's cast would saturate.
    if DTYPES[x.dtype].is_floating_point and dtype in ("int8", "uint8", "int16", "uint16", "uint32"):
        x = op("cast", x, dtype="int64" if dtype == "uint32" else "int32")
    return x if x.dtype == dtype else op("cast", x, dtype=dtype)


def _operand(x: Operand, dtype: str) -> Any:
    """A tensor cast to the dtype, or a number as a tensor of that dtype holds it: rounded, or wrapped."""
    if isinstance(x, Stored):
        return cast_to(x, dtype)
    held = torch.tensor(x, dtype=torch.float64 if isinstance(x, float) else torch.int64).to(DTYPES[dtype]).item()
    return int(held) if isinstance(held, bool) else held


def broadcast(x: Stored, shape: Sequence[int]) -> Stored:
    return x if x.shape == tuple(shape) else op("broadcast_to", x, shape=shape)


# Moving data. A tensor here is dense, so a view that skips or repeats elements is a move. A clone can only reorder.


@translates("view _unsafe_view unsqueeze squeeze.dim squeeze.dims alias detach clone lift_fresh_copy")
def _reshape(at: Site, x: Stored, *_: Any, **__: Any) -> Stored:
    return x.reshape(at.shape)


translate_as("expand", lambda at, x, *_, **__: op("broadcast_to", x, shape=at.shape))
translate_as("permute", lambda at, x, dims: x.permute(dims))
translate_as("_to_copy", lambda at, x, **_: cast_to(x, at.dtype))
translate_as("copy", lambda at, x, source, non_blocking=False: broadcast(cast_to(source, at.dtype), at.shape))
translate_as("full full_like", lambda at, _, number, **__: at.filled(at.shape, number, at.dtype))
translate_as("scalar_tensor", lambda at, number, **_: at.filled((), number, at.dtype))
translate_as(
    "empty.memory_format empty_permuted empty_strided new_empty_strided",
    lambda at, *_, **__: at.filled(at.shape, 0, at.dtype),
)


def sliced(x: Stored, dim: int, start: int | None, end: int | None, step: int = 1) -> Stored:
    start, end, _ = slice(start, end, step).indices(x.shape[dim])
    return op("slice", x, starts=[start], ends=[end], axes=[dim], steps=[step])


translate_as("slice.Tensor", lambda at, x, dim=0, start=None, end=None, step=1: sliced(x, dim, start, end, step))
translate_as("select.int", lambda at, x, dim, index: sliced(x, dim, index, index + 1 or None).reshape(at.shape))


@translates("split_with_sizes")
def _split(at: Site, x: Stored, sizes: list[int], dim: int = 0) -> Results:
    return [partial(sliced, x, dim, sum(sizes[:index]), sum(sizes[: index + 1])) for index in range(len(sizes))]


@translates("flip")
def _flip(at: Site, x: Stored, dims: list[int]) -> Stored:
    if not x.shape or not dims:
        return x
    ends = [-x.shape[dim] - 1 for dim in dims]
    return op("slice", x, starts=[-1] * len(dims), ends=ends, axes=dims, steps=[-1] * len(dims))


@translates("cat")
def _cat(at: Site, parts: list[Stored], dim: int = 0) -> Stored:
    # PyTorch skips a tensor of shape [0], whatever the rank of the others.
    return op("concat", *(cast_to(part, at.dtype) for part in parts if len(part.shape) == len(at.shape)), axis=dim)


@translates("slice_scatter")
def _slice_scatter(
    at: Site, x: Stored, source: Stored, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Stored:
    places = range(x.shape[dim])[start:end:step]
    if not places:
        return x
    source = cast_to(source, at.dtype)
    before, after = places[0], x.shape[dim] - places[-1] - 1
    if step == 1:
        head = [sliced(x, dim, 0, before)] if before else []
        tail = [sliced(x, dim, -after, None)] if after else []
        return op("concat", *head, source, *tail, axis=dim)

    def along(entry: Any, elsewhere: Any) -> list[Any]:
        return [entry if axis == dim % len(x.shape) else elsewhere for axis in range(len(x.shape))]

    spread = partial(op, "pad", pads=along((before, after), (0, 0)), interior=along(step - 1, 0))
    return op("where", spread(at.filled(along(len(places), 1), True, "bool")), spread(source), x)


@translates("select_scatter")
def _select_scatter(at: Site, x: Stored, source: Stored, dim: int, index: int) -> Stored:
    shape = list(x.shape)
    shape[dim] = 1
    return _slice_scatter(at, x, source.reshape(shape), dim, index, index + 1 or None)


def _padded(x: Stored, pads: list[int], **attributes: Any) -> Stored:
    pairs = list(zip(pads[::2], pads[1::2], strict=True))
    return op("pad", x, pads=[(0, 0)] * (len(x.shape) - len(pairs)) + pairs[::-1], **attributes)


translate_as("constant_pad_nd", lambda at, x, pads, value=0: _padded(x, pads, value=_operand(value, at.dtype)))
translate_as("reflection_pad1d reflection_pad2d reflection_pad3d", lambda at, x, pads: _padded(x, pads, mode="reflect"))
translate_as(
    "replication_pad1d replication_pad2d replication_pad3d", lambda at, x, pads: _padded(x, pads, mode="replicate")
)
TRANSLATIONS[circular_pad] = lambda at, x, pads: _padded(x, pads, mode="circular")

# Elementwise ops. tilelab takes operands of one dtype, so tensors and numbers are promoted first, as in PyTorch.


def _elementwise(name: str, at: Site, *operands: Operand, **attributes: Any) -> Stored:
    return op(name, *(_operand(x, at.dtype) for x in operands), **attributes)


def _scaled(name: str, at: Site, x: Operand, y: Operand, alpha: float = 1) -> Stored:
    if alpha == 1:
        return _elementwise(name, at, x, y)
    wide = "fp32" if at.dtype in _HALVES else at.dtype  # so as to round once
    first, second, factor = (_operand(_operand(term, at.dtype), wide) for term in (x, y, alpha))
    return cast_to(op(name, first, _operand(second * factor, wide)), at.dtype)


def _product(name: str, at: Site, x: Operand, y: Operand) -> Stored:
    # PyTorch keeps a second operand of one element in fp32, since a number such as a loss scale may not fit fp16.
    if at.dtype in _HALVES and not isinstance(y, Stored):
        return op(name, _operand(x, at.dtype), _operand(y, "fp32"))
    if at.dtype in _HALVES and isinstance(y, Stored) and math.prod(y.shape) == 1 and y.dtype != at.dtype:
        return cast_to(op(name, _operand(_operand(x, at.dtype), "fp32"), cast_to(y, "fp32")), at.dtype)
    return _elementwise(name, at, x, y)


# PyTorch's formulas for some powers, which round at each step and differ from `pow` at -inf and -0.
_POWERS: dict[float, Callable[[Stored], Stored]] = {
    2: lambda x: x * x,
    3: lambda x: x * x * x,
    -2: lambda x: op("div", 1, x * x),
    -1: lambda x: op("div", 1, x),
    0.5: partial(op, "sqrt"),
    -0.5: partial(op, "rsqrt"),
}


@translates("pow.Tensor_Scalar")
def _power(at: Site, x: Stored, exponent: float) -> Stored:
    if exponent in _POWERS and at.dtype in ("fp32", "bf16"):
        return _POWERS[exponent](cast_to(x, at.dtype))
    return _elementwise("pow", at, x, exponent)


def _compare(name: str, at: Site, x: Stored, y: Stored | float) -> Stored:
    def stand_in(operand: Stored | float) -> Any:
        if not isinstance(operand, Stored):
            return operand
        return torch.empty(operand.shape, dtype=DTYPES[operand.dtype], device="meta")

    dtype = dtype_name(torch.result_type(stand_in(x), stand_in(y)))
    return op(name, cast_to(x, dtype), _operand(y, dtype))


_SAME_NAMES = "abs neg relu exp expm1 log log1p sqrt rsqrt reciprocal sigmoid tanh erf silu gelu maximum minimum"
for _name in f"{_SAME_NAMES} floor ceil round sign sin cos".split():
    translate_as(_name, partial(_elementwise, _name))
for _name in ("mul", "div"):
    translate_as(f"{_name}.Tensor {_name}.Scalar", partial(_product, _name))
for _name in ("add", "sub"):
    translate_as(f"{_name}.Tensor {_name}.Scalar", partial(_scaled, _name))
for _short, _name in {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}.items():
    translate_as(f"{_short}.Tensor {_short}.Scalar", partial(_compare, _name))
translate_as(
    "where.self", lambda at, condition, x, y: op("where", condition, cast_to(x, at.dtype), cast_to(y, at.dtype))
)


@translates("softplus")
def _softplus(at: Site, x: Stored, beta: float = 1, threshold: float = 20) -> Stored:
    if beta == 1 and threshold >= 20:  # from 20 on, softplus(x) is x in fp32
        return op("softplus", x)
    x = cast_to(x, "fp32")
    scaled = x * beta
    return cast_to(op("where", op("greater", scaled, threshold), x, op("softplus", scaled) / beta), at.dtype)


@translates("clamp clamp.Tensor")
def _clamp(at: Site, x: Stored, min: Stored | float | None = None, max: Stored | float | None = None) -> Stored:
    if min is None:
        return x if max is None else _elementwise("minimum", at, x, max)
    if max is None:
        return _elementwise("maximum", at, x, min)
    if isinstance(min, Stored):
        return _elementwise("clip", at, x, min, max)
    return _elementwise("clip", at, x, min=_operand(min, at.dtype), max=_operand(max, at.dtype))


translate_as("hardtanh", lambda at, x, low=-1, high=1: _clamp(at, x, low, high))


def _logical(name: str, at: Site, *operands: Stored) -> Stored:
    if at.dtype != "bool":
        raise Error("there are no bitwise ops on integers")
    return _elementwise(name, at, *operands)


translate_as("logical_not bitwise_not", partial(_logical, "logical_not"))
for _name in ("and", "or"):
    translate_as(f"logical_{_name} bitwise_{_name}.Tensor", partial(_logical, f"logical_{_name}"))

# Reductions and norms.


def _reduce(name: str, at: Site, x: Stored, dims: list[int] | None = None, keepdim: bool = False, **_: Any) -> Stored:
    x = cast_to(x, at.dtype)
    return op(name, x, axes=dims or None, keepdims=keepdim) if x.shape else x


translate_as("sum.dim_IntList", partial(_reduce, "reduce_sum"))
translate_as("amax max", partial(_reduce, "reduce_max"))
translate_as("amin min", partial(_reduce, "reduce_min"))
translate_as("_softmax", lambda at, x, dim, half_to_float: op("softmax", cast_to(x, at.dtype), axis=dim))


@translates("mean mean.dim")
def _mean(at: Site, x: Stored, dims: list[int] | None = None, keepdim: bool = False, **_: Any) -> Stored:
    # A sum with `dtype` casts its terms, but a mean casts only its result.
    wide = at if x.dtype == at.dtype else replace(at, dtype="fp32")
    return cast_to(_reduce("reduce_mean", wide, x, dims, keepdim), at.dtype)


@translates("var.correction")
def _variance(
    at: Site, x: Stored, dims: list[int] | None = None, *, correction: float | None = None, keepdim: bool = False
) -> Stored:
    x = cast_to(x, "fp32")
    centred = x - op("reduce_mean", x, axes=dims or None, keepdims=True)
    count = torch.Size([x.shape[dim] for dim in dims] if dims else x.shape).numel()
    total = op("reduce_sum", centred * centred, axes=dims or None, keepdims=keepdim)
    return cast_to(total / max(count - (1 if correction is None else correction), 0), at.dtype)


@translates("var_mean.correction")
def _variance_and_mean(
    at: Site, x: Stored, dims: list[int] | None = None, *, correction: float | None = None, keepdim: bool = False
) -> Results:
    return [
        partial(_variance, at, x, dims, correction=correction, keepdim=keepdim),
        partial(_mean, at, x, dims, keepdim),
    ]


@translates("native_layer_norm")
def _layer_norm(
    at: Site, x: Stored, shape: list[int], weight: Stored | None, bias: Stored | None, epsilon: float
) -> Results:
    axes = list(range(-len(shape), 0))
    if bias is not None and weight is None:
        weight = at.filled(shape, 1, bias.dtype)
    terms = [term for term in (weight, bias) if term is not None]
    wide = x.dtype if all(term.dtype == x.dtype for term in terms) else "fp32"
    mean = partial(op, "reduce_mean", axes=axes, keepdims=True)

    def normalized() -> Stored:
        operands = (cast_to(term, wide) for term in (x, *terms))
        return op("layer_norm", *operands, axes=axes, epsilon=epsilon, order=tuple(range(len(x.shape))))

    def inverse_deviation() -> Stored:
        exact = cast_to(x, "fp32")
        centred = exact - mean(exact)
        return op("rsqrt", mean(centred * centred) + epsilon)

    return [normalized, lambda: mean(cast_to(x, "fp32")), inverse_deviation]
