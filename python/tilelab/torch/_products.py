"""Translates ATen's products, with their gradients."""

import itertools
import math
from collections.abc import Sequence
from functools import cache, partial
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
    """The matrix as it is stored, and whether it is stored transposed."""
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


def per_axis(entries: Sequence[int], axes: int) -> list[int]:
    return list(entries) * (axes // len(entries))


def sliding(axes: int, stride: Sequence[int], padding: Sequence[int], dilation: Sequence[int]) -> dict[str, Any]:
    pads = [(amount, amount) for amount in per_axis(padding, axes)]
    return {"strides": per_axis(stride, axes), "pads": pads, "dilations": per_axis(dilation, axes)}


@translates("convolution")
def _convolution(at: Site, x: Stored, weights: Stored, bias: Stored | None, *settings: Any) -> Stored:
    stride, padding, dilation, is_transposed, output_padding, groups = settings
    axes = len(x.shape) - 2
    operands = [x, weights] if bias is None else [x, weights, bias]
    window = sliding(axes, stride, padding, dilation)
    if is_transposed:
        return in_rows("conv_transpose", *operands, groups=groups, output_pads=per_axis(output_padding, axes), **window)
    return in_rows("conv", *operands, groups=groups, **window)


def _by_channel(x: Stored, grid: Sequence[int]) -> Stored:
    """[C, N * grid]: each channel's images as one long row, padded or cropped to the grid."""
    pads = [(0, wanted - length) for wanted, length in zip(grid, x.shape[2:], strict=True)]
    if x.shape[2:] != tuple(grid):
        x = op("pad", x, pads=[(0, 0), (0, 0), *pads])
    return x.reshape((*x.shape[:2], -1)).permute((1, 0, 2)).reshape((x.shape[1], -1))


def _rows_under_taps(x: Stored, taps: Sequence[int], grid: Sequence[int], window: dict[str, Any]) -> list[Stored]:
    """The elements under each tap. With the images on one grid they are a shifted long row, which moves quickly."""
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
    window = sliding(len(x.shape) - 2, stride, padding, dilation)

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
