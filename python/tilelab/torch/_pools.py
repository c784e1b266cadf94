"""Translates ATen's pools, with their gradients."""

import itertools
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

from .._core import Error
from ._aten import Results, Site, cast_to, translates
from ._products import per_axis, sliding
from ._stored import Stored, in_rows, op


def _pool_window(
    size: list[int], stride: list[int], padding: list[int] | int, dilation: list[int] | int
) -> dict[str, Any]:
    lists = [[entry] if isinstance(entry, int) else entry for entry in (stride or size, padding, dilation)]
    return {"window": per_axis(size, 2), **sliding(2, *lists)}


@translates("max_pool2d_with_indices")
def _max_pool(
    at: Site, x: Stored, size: list[int], stride: Any = (), padding: Any = 0, dilation: Any = 1, ceil_mode: bool = False
) -> Results:
    window = _pool_window(size, stride, padding, dilation)
    largest = in_rows("max_pool", x, ceil_mode=ceil_mode, **window)

    def places() -> Stored:
        """The index of each window's first largest element, or of its last NaN."""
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
