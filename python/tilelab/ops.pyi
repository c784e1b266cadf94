# Written by `python -m tilelab._builders`.
# fmt: off
from collections.abc import Sequence
from typing import Any

from ._graph import Dims, Operand, Value

__all__ = ["abs", "add", "broadcast_to", "cast", "concat", "div", "equal", "erf", "exp", "expm1", "fillpad", "gelu", "greater", "greater_equal", "layer_norm", "less", "less_equal", "log", "log1p", "maximum", "minimum", "mul", "neg", "not_equal", "pad", "permute", "pow", "reciprocal", "reduce_max", "reduce_mean", "reduce_min", "reduce_sum", "relu", "reshape", "rms_norm", "rsqrt", "sigmoid", "silu", "slice", "softmax", "softplus", "sqrt", "sub", "tanh", "to_layout", "transpose", "where"]

def abs(x: Value, /) -> Value:
    """The absolute value."""
def add(x: Operand, x1: Operand, /) -> Value:
    """The sum of two inputs."""
def broadcast_to(x: Value, /, shape: Dims | int = ...) -> Value:
    """Repeats the input along new leading axes, and axes of length 1.

    shape: The result's shape."""
def cast(x: Value, /, dtype: Any = ..., saturate: bool = ...) -> Value:
    """Converts: to a float by rounding, from a float by truncating and saturating, else by wrapping.

    dtype: The result's dtype.
    saturate: Between integers, clamp in place of wrapping. By default false."""
def concat(x: Value | Sequence[Value], /, *more: Any, axis: int = ...) -> Value:
    """Joins its inputs along an axis.
    It takes 1 to 1024 inputs, one by one or as a list.

    axis: The axis to join along."""
def div(x: Operand, x1: Operand, /) -> Value:
    """The first input over the second. Floats only."""
def equal(x: Operand, x1: Operand, /) -> Value:
    """Whether the first input == the second, as bool."""
def erf(x: Value, /) -> Value:
    """The error function. Floats only."""
def exp(x: Value, /) -> Value:
    """The exponential. Floats only."""
def expm1(x: Value, /) -> Value:
    """exp(x) - 1, accurate near 0. Floats only."""
def fillpad(x: Value, /, value: Operand = ..., mode: str = ..., axes: Dims | int = ..., lengths: Dims | int = ...) -> Value:
    """Makes the slack part of the tensor, holding a constant.

    value: The constant. By default 0.
    mode: What the new elements hold. One of: constant. By default constant.
    axes: The axes to fill. All by default.
    lengths: With one axis: its valid length for each index of axis 0."""
def gelu(x: Value, /, approximate: str = ...) -> Value:
    """x times the normal distribution's function of x. Floats only.

    approximate: Whether to use the formula with tanh. One of: none, tanh. By default none."""
def greater(x: Operand, x1: Operand, /) -> Value:
    """Whether the first input > the second, as bool."""
def greater_equal(x: Operand, x1: Operand, /) -> Value:
    """Whether the first input >= the second, as bool."""
def layer_norm(x: Value | Sequence[Value], /, *more: Any, axes: Dims | int = ..., epsilon: Operand = ...) -> Value:
    """Gives rows a mean of 0 and a variance of 1; then perhaps a weight, and a bias.
    It takes 1 to 3 inputs, one by one or as a list.

    axes: The axes to normalize over. By default [-1].
    epsilon: Added before the square root. By default 1e-05."""
def less(x: Operand, x1: Operand, /) -> Value:
    """Whether the first input < the second, as bool."""
def less_equal(x: Operand, x1: Operand, /) -> Value:
    """Whether the first input <= the second, as bool."""
def log(x: Value, /) -> Value:
    """The natural logarithm. Floats only."""
def log1p(x: Value, /) -> Value:
    """log(1 + x), accurate near 0. Floats only."""
def maximum(x: Operand, x1: Operand, /) -> Value:
    """The larger of two inputs. NaN propagates."""
def minimum(x: Operand, x1: Operand, /) -> Value:
    """The smaller of two inputs. NaN propagates."""
def mul(x: Operand, x1: Operand, /) -> Value:
    """The product of two inputs."""
def neg(x: Value, /) -> Value:
    """Negates."""
def not_equal(x: Operand, x1: Operand, /) -> Value:
    """Whether the first input != the second, as bool."""
def pad(x: Value | Sequence[Value], /, *more: Any, pads: Dims | Sequence[Dims] = ..., to_shape: Dims | int = ..., convention: str = ..., mode: str = ..., value: Operand = ..., axes: Dims | int = ..., interior: Dims | int = ...) -> Value:
    """Pads or crops any axis, on either side. A second input, of one element, stands for value.
    It takes 1 to 2 inputs, one by one or as a list.

    pads: The amounts. A negative one crops.
    to_shape: In place of pads: the result's trailing axes.
    convention: The order of a flat list of pads. One of: torch, onnx, tosa, pairs. By default torch.
    mode: What the new elements hold. One of: constant, reflect, symmetric, replicate, circular. By default constant.
    value: The constant. By default 0.
    axes: Under onnx, the axes that pads is for.
    interior: For the trailing axes: values between neighbours."""
def permute(x: Value, /, axes: Dims | int = ..., pad_value: Operand = ...) -> Value:
    """Reorders all axes.

    axes: For each axis of the result, the input's axis.
    pad_value: What the result's slack holds. By default 0."""
def pow(x: Operand, x1: Operand, /) -> Value:
    """The input to the power of a number. Floats only."""
def reciprocal(x: Value, /) -> Value:
    """One over the input. Floats only."""
def reduce_max(x: Value, /, axes: Dims | int = ..., keepdims: bool = ...) -> Value:
    """The maximum over axes. NaN propagates.

    axes: The axes to reduce. All by default.
    keepdims: Keep them, 1 long. By default false."""
def reduce_mean(x: Value, /, axes: Dims | int = ..., keepdims: bool = ...) -> Value:
    """Averages floats over axes, in fp32.

    axes: The axes to reduce. All by default.
    keepdims: Keep them, 1 long. By default false."""
def reduce_min(x: Value, /, axes: Dims | int = ..., keepdims: bool = ...) -> Value:
    """The minimum over axes. NaN propagates.

    axes: The axes to reduce. All by default.
    keepdims: Keep them, 1 long. By default false."""
def reduce_sum(x: Value, /, axes: Dims | int = ..., keepdims: bool = ...) -> Value:
    """Sums over axes; floats in fp32, integers wrapping.

    axes: The axes to reduce. All by default.
    keepdims: Keep them, 1 long. By default false."""
def relu(x: Value, /) -> Value:
    """The larger of the input and 0. NaN propagates."""
def reshape(x: Value, /, shape: Dims | int = ...) -> Value:
    """Gives the logical elements, in row-major order, another shape.

    shape: The result's shape. One entry may be -1."""
def rms_norm(x: Value | Sequence[Value], /, *more: Any, axes: Dims | int = ..., epsilon: Operand = ...) -> Value:
    """Gives rows a mean square of 1; then perhaps a weight.
    It takes 1 to 2 inputs, one by one or as a list.

    axes: The axes to normalize over. By default [-1].
    epsilon: Added before the square root. By default 1e-05."""
def rsqrt(x: Value, /) -> Value:
    """One over the square root. Floats only."""
def sigmoid(x: Value, /) -> Value:
    """1 / (1 + exp(-x)). Floats only."""
def silu(x: Value, /) -> Value:
    """x * sigmoid(x). Floats only."""
def slice(x: Value, /, starts: Dims | int = ..., ends: Dims | int = ..., axes: Dims | int = ..., steps: Dims | int = ...) -> Value:
    """x[start:end:step] on each axis, as in Python.

    starts: The first index on each axis.
    ends: The index to stop before.
    axes: The axes to slice. The first ones by default.
    steps: 1 by default. A negative one goes backwards."""
def softmax(x: Value, /, axis: int = ...) -> Value:
    """exp(x) over its sum along an axis. Floats only.

    axis: The axis that sums to 1. By default -1."""
def softplus(x: Value, /) -> Value:
    """log(1 + exp(x)). Floats only."""
def sqrt(x: Value, /) -> Value:
    """The square root. Floats only."""
def sub(x: Operand, x1: Operand, /) -> Value:
    """The first input less the second."""
def tanh(x: Value, /) -> Value:
    """The hyperbolic tangent. Floats only."""
def to_layout(x: Value, /, layout: str = ..., pad_value: Operand = ...) -> Value:
    """Stores the same elements in another layout.

    layout: The result's layout. One of: row_major, tile.
    pad_value: What the result's slack holds. By default 0."""
def transpose(x: Value, /, axes: Dims | int = ..., pad_value: Operand = ...) -> Value:
    """Swaps two axes.

    axes: The two axes.
    pad_value: What the result's slack holds. By default 0."""
def where(x: Operand, x1: Operand, x2: Operand, /) -> Value:
    """The second input where the first, a bool, holds, and the third elsewhere."""
