"""Translates ATen's products and pools, with their gradients."""

import itertools
import math
from collections.abc import Sequence
from functools import cache, partial, reduce
from typing import Any

from .._core import Error
from .._graph import Value, call
from ._aten import Results, Site, aten, cast_to, translate_as, translates
from ._stored import Stored, in_rows, op

PRODUCTS = {
    aten.mm,
    aten.addmm,
    aten.bmm,
    aten.convolution,
    aten.convolution_backward,
    aten._scaled_dot_product_flash_attention_for_cpu,
}


def _matrix(x: Stored) -> tuple[Value, bool]:
    """Its elements as they are stored, and whether that is transposed."""
    rank = len(x.shape)
    turned = (*range(rank - 2), rank - 1, rank - 2)
    is_turned = min(x.shape[-2:]) > 1 and x.order.index(rank - 1) < x.order.index(rank - 2)
    return x.laid_out(turned if is_turned else tuple(range(rank))), is_turned


def _matmul(a: Stored, b: Stored, *bias: Value) -> Stored:
    (left, transpose_a), (right, transpose_b) = _matrix(a), _matrix(b)
    product = call("matmul", [left, right, *bias], {"transpose_a": transpose_a, "transpose_b": transpose_b})
    return Stored.of(product, tuple(range(len(product.shape))))


translate_as("mm bmm", lambda at, a, b: _matmul(a, b))


@translates("addmm")
def _addmm(at: Site, bias: Stored, a: Stored, b: Stored, *, beta: float = 1, alpha: float = 1) -> Stored:
    if (alpha, beta) == (1, 1) and bias.shape == b.shape[1:]:
        return _matmul(a, b, bias.laid_out((0,)))
    product = _matmul(a, b) if alpha == 1 else _matmul(a, b) * alpha
    return product + bias * beta if beta else product


def _per_axis(entries: Sequence[int], axes: int) -> list[int]:
    return list(entries) * (axes // len(entries))


def _window(axes: int, stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int]) -> dict[str, Any]:
    pads = [(amount, amount) for amount in _per_axis(padding, axes)]
    return {"strides": _per_axis(stride, axes), "pads": pads, "dilations": _per_axis(dilation, axes)}


@translates("convolution")
def _convolution(at: Site, x: Stored, weights: Stored, bias: Stored | None, *settings: Any) -> Stored:
    stride, padding, dilation, is_transposed, output_padding, groups = settings
    axes = len(x.shape) - 2
    operands = [x, weights] if bias is None else [x, weights, bias]
    window = _window(axes, stride, padding, dilation)
    if is_transposed:
        return in_rows(
            "conv_transpose", *operands, groups=groups, output_pads=_per_axis(output_padding, axes), **window
        )
    return in_rows("conv", *operands, groups=groups, **window)


def _by_channel(x: Stored, grid: Sequence[int]) -> Stored:
    """[C, N * grid]: each channel's images as one long row, padded or cropped to the grid."""
    pads = [(0, wanted - length) for wanted, length in zip(grid, x.shape[2:], strict=True)]
    if x.shape[2:] != tuple(grid):
        x = op("pad", x, pads=[(0, 0), (0, 0), *pads])
    return x.reshape((*x.shape[:2], -1)).permute((1, 0, 2)).reshape((x.shape[1], -1))


def _rows_under_taps(x: Stored, taps: Sequence[int], grid: Sequence[int], window: dict[str, Any]) -> list[Stored]:
    """What each tap meets. With the images on one grid, that is a shift of a long row, which moves at full rate."""
    if any(before for before, _ in window["pads"]):
        x = op("pad", x, pads=[(0, 0), (0, 0), *window["pads"]])
    steps, axes = window["strides"], list(range(2, len(x.shape)))

    @cache
    def phase(starts: tuple[int, ...]) -> Stored:
        taken = op("slice", x, starts=starts, ends=x.shape[2:], axes=axes, steps=steps) if max(steps) > 1 else x
        return _by_channel(taken, grid)

    rows = []
    for tap in itertools.product(*map(range, taps)):
        places = [divmod(index * gap, step) for index, gap, step in zip(tap, window["dilations"], steps, strict=True)]
        shift = sum(whole * math.prod(grid[axis + 1 :]) for axis, (whole, _) in enumerate(places))
        row = phase(tuple(rest for _, rest in places))
        rows.append(op("pad", row, pads=[(0, 0), (-shift, shift)]) if shift else row)
    return rows


def _weight_gradient(x: Stored, gradient: Stored, shape: Sequence[int], groups: int, window: dict[str, Any]) -> Stored:
    geometry = zip(gradient.shape[2:], shape[2:], window["dilations"], window["strides"], strict=True)
    grid = [places + (taps - 1) * gap // step for places, taps, gap, step in geometry]
    rows, gradient = _rows_under_taps(x, shape[2:], grid, window), _by_channel(gradient, grid)
    if shape[:2] == (groups, 1):  # depthwise, which would leave the cube's fractals empty
        wide = cast_to(gradient, "fp32")
        sums = [op("reduce_sum", cast_to(row, "fp32") * wide, axes=[1], keepdims=True) for row in rows]
        return op("concat", *sums, axis=1).reshape(shape)
    gradient, *rows = (row.reshape((groups, -1, row.shape[1])) for row in (gradient, *rows))
    patches = rows[0] if len(rows) == 1 else op("concat", *rows, axis=1)
    by_tap = _matmul(gradient, patches.permute((0, 2, 1))).reshape((shape[0], len(rows), shape[1]))
    return by_tap.permute((0, 2, 1)).reshape(shape)


@translates("convolution_backward")
def _convolution_backward(at: Site, gradient: Stored, x: Stored, weights: Stored, _: Any, *settings: Any) -> Results:
    stride, padding, dilation, is_transposed, _, groups, _ = settings
    window = _window(len(x.shape) - 2, stride, padding, dilation)

    def by_input() -> Stored:
        if is_transposed:
            return in_rows("conv", gradient, weights, groups=groups, **window)
        geometry = zip(x.shape[2:], weights.shape[2:], *window.values(), strict=True)
        rest = [(length + sum(pads) - (taps - 1) * gap - 1) % step for length, taps, step, pads, gap in geometry]
        return in_rows("conv_transpose", gradient, weights, groups=groups, output_pads=rest, **window)

    image, result = (gradient, x) if is_transposed else (x, gradient)
    by_weights = partial(_weight_gradient, image, result, weights.shape, groups, window)
    return [by_input, by_weights, partial(op, "reduce_sum", gradient, axes=[0, *range(2, len(x.shape))])]


@translates("_scaled_dot_product_flash_attention_for_cpu")
def _attention(
    at: Site,
    q: Stored,
    k: Stored,
    v: Stored,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    attn_mask: Stored | None = None,
    scale: float | None = None,
) -> Results:
    def statistics() -> Stored:
        raise Error("attention keeps no logsumexp")

    masks = [] if attn_mask is None else [attn_mask]
    return [partial(in_rows, "attention", q, k, v, *masks, causal=is_causal, scale=scale), statistics]


def _pool_window(
    size: list[int], stride: list[int], padding: list[int] | int, dilation: list[int] | int
) -> dict[str, Any]:
    lists = [[entry] if isinstance(entry, int) else entry for entry in (stride or size, padding, dilation)]
    return {"window": _per_axis(size, 2), **_window(2, *lists)}


@translates("max_pool2d_with_indices")
def _max_pool(
    at: Site, x: Stored, size: list[int], stride: Any = (), padding: Any = 0, dilation: Any = 1, ceil_mode: bool = False
) -> Results:
    window = _pool_window(size, stride, padding, dilation)
    largest = in_rows("max_pool", x, ceil_mode=ceil_mode, **window)

    def places() -> Stored:
        """Of the first largest element of each window, or its last NaN."""
        flat = at.counting(math.prod(x.shape[-2:]), "fp32").reshape((1, 1, *x.shape[-2:]))
        best = largest.reshape((1, -1, *at.shape[-2:]))
        elements = _pool_taps(x.reshape((1, -1, *x.shape[-2:])), at.shape[-2:], window, -math.inf)
        taps = list(zip(elements, _pool_taps(flat, at.shape[-2:], window, -1), strict=True))
        found: Stored | float = 0
        for element, place in reversed(taps):
            found = op("where", op("logical_and", op("equal", element, best), op("greater", place, -1)), place, found)
        for element, place in taps:
            found = op("where", op("not_equal", element, element), place, found)
        assert isinstance(found, Stored)
        return cast_to(found, "int32").reshape(at.shape)

    return [lambda: largest, places]


def _pool_taps(x: Stored, places: Sequence[int], window: dict[str, Any], outside: float) -> list[Stored]:
    """For each tap of the window, the elements that it meets."""
    pads = [(before, after + step - 1) for (before, after), step in zip(window["pads"], window["strides"], strict=True)]
    framed = op("pad", x, pads=[(0, 0), (0, 0), *pads], value=outside)
    met = []
    for tap in itertools.product(*map(range, window["window"])):
        starts = [index * gap for index, gap in zip(tap, window["dilations"], strict=True)]
        ends = [start + (n - 1) * step + 1 for start, n, step in zip(starts, places, window["strides"], strict=True)]
        met.append(op("slice", framed, starts=starts, ends=ends, axes=[2, 3], steps=window["strides"]))
    return met


def _spread_back(parts: Sequence[Stored], shape: Sequence[int], window: dict[str, Any]) -> Stored:
    """The sum of each tap's part, put where that tap met the input."""
    leading = len(shape) - 2
    terms = []
    for part, tap in zip(parts, itertools.product(*map(range, window["window"])), strict=True):
        pads = [(0, 0)] * leading
        for axis in (0, 1):
            before = tap[axis] * window["dilations"][axis] - window["pads"][axis][0]
            spread = (part.shape[leading + axis] - 1) * window["strides"][axis] + 1
            pads.append((before, shape[leading + axis] - before - spread))
        terms.append(op("pad", part, pads=pads, interior=[0] * leading + [step - 1 for step in window["strides"]]))
    return reduce(Stored.__add__, terms)


@translates("max_pool2d_with_indices_backward")
def _max_pool_backward(at: Site, gradient: Stored, x: Stored, *settings: Any) -> Stored:
    size, stride, padding, dilation, _, indices = settings
    window = _pool_window(size, stride, padding, dilation)
    flat = at.counting(math.prod(x.shape[-2:]), "fp32").reshape((1, 1, *x.shape[-2:]))
    chosen = cast_to(indices, "fp32")
    places = [each.reshape(gradient.shape[-2:]) for each in _pool_taps(flat, gradient.shape[-2:], window, -1)]
    return _spread_back([op("where", op("equal", chosen, place), gradient, 0) for place in places], x.shape, window)


@translates("avg_pool2d")
def _avg_pool(
    at: Site,
    x: Stored,
    size: list[int],
    stride: Any = (),
    padding: Any = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Stored:
    if divisor_override:
        raise Error("avg_pool takes no divisor")
    window = _pool_window(size, stride, padding, 1)
    return in_rows("avg_pool", x, ceil_mode=ceil_mode, count_pads=count_include_pad, **window)


@translates("avg_pool2d_backward")
def _avg_pool_backward(at: Site, gradient: Stored, x: Stored, size: list[int], *settings: Any) -> Stored:
    stride, padding, _, count_include_pad, divisor_override = settings
    window = _pool_window(size, stride, padding, 1)
    ones, counted = at.filled((1, 1, *x.shape[-2:]), 1, at.dtype), window
    if count_include_pad:
        ones, counted = (
            op("pad", ones, pads=[(0, 0), (0, 0), *window["pads"]], value=1),
            {**window, "pads": [(0, 0)] * 2},
        )
    counts = reduce(Stored.__add__, _pool_taps(ones, gradient.shape[-2:], counted, 0)).reshape(gradient.shape[-2:])
    return _spread_back([gradient / (divisor_override or counts)] * math.prod(window["window"]), x.shape, window)
