"""`Function` and `Value`, which wrap the C++ library's classes."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from . import _core
from ._arrays import dtype_name
from ._core import Error

Json: TypeAlias = dict[str, Any]
Dims: TypeAlias = Sequence[int | str]
Operand: TypeAlias = "Value | float | str"


def plain(value: Any) -> Any:
    """The value in Python's own numbers, text, lists and dicts, and without a dict's entries that are None."""
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items() if entry is not None}
    if isinstance(value, list | tuple | range):
        return [plain(entry) for entry in value]
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise Error(f"{value!r} can't stand in a graph. Use numbers, text, and lists of them.")


def _operator(op: str, reflected: bool = False) -> Callable[[Value, Operand], Value]:
    return lambda value, other: call(op, [other, value] if reflected else [value, other], {})


class Value:
    """A tensor in a graph: an input, or the result of an op."""

    # Makes NumPy leave `array_scalar * value` to this class's operators.
    __array_ufunc__ = None

    def __init__(self, handle: _core.Value) -> None:
        self._handle = handle

    def _type(self) -> tuple[list[int], str]:
        try:
            return self._handle.type()
        except Error:
            raise Error(f"the type of {self.name!r} depends on a symbol. A run's report has it.") from None

    @property
    def name(self) -> str:
        return self._handle.name

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._type()[0])

    @property
    def dtype(self) -> str:
        return self._type()[1]

    def named(self, name: str) -> Value:
        """Names the op in reports and traces, and returns this same value."""
        self._handle.named(name)
        return self

    def scheduled(
        self,
        *,
        tile: Sequence[int] | None = None,
        cores: int | None = None,
        buffers: int | None = None,
        l1_depth: int | None = None,
        fuse: bool | None = None,
    ) -> Value:
        """Gives the op a schedule of its own, and returns this same value."""
        schedule = dict(tile=tile, cores=cores, buffers=buffers, l1_depth=l1_depth, fuse=fuse)
        self._handle.scheduled(_core.overrides(**plain(schedule)))
        return self

    def __repr__(self) -> str:
        try:
            return f"<tilelab.Value {self.name}: {self.dtype}{list(self.shape)}>"
        except Error:
            return f"<tilelab.Value {self.name}>"

    def __bool__(self) -> bool:
        raise Error("a value has no elements until its graph runs. Choose between values with `where`.")

    def __neg__(self) -> Value:
        return call("neg", [self], {})

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __pow__ = _operator("pow")
    __lt__, __le__ = _operator("less"), _operator("less_equal")
    __gt__, __ge__ = _operator("greater"), _operator("greater_equal")
    __eq__, __ne__ = _operator("equal"), _operator("not_equal")  # type: ignore[assignment]
    __hash__ = object.__hash__


class Function:
    """A graph of logical ops."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.inputs: dict[str, Json] = {}
        """Each input's `shape`, and its `padded_shape` if it was given one."""
        self._handle = _core.Function(name)

    def input(
        self,
        name: str,
        shape: Dims,
        dtype: Any,
        *,
        layout: str | None = None,
        padded_shape: Dims | None = None,
        donate: bool = False,
    ) -> Value:
        """Declares an input. Text in a shape is a symbol, which gets its value when the graph runs.

        With `donate`, the program may overwrite the input, so that an update moves only what changes.
        """
        shapes = {"shape": plain(shape), **plain({"padded_shape": padded_shape})}
        value = Value(self._handle.input(name, dtype_name(dtype), layout or "row_major", shapes, bool(donate)))
        self.inputs[name] = shapes
        return value

    def output(self, name: str, value: Value) -> None:
        if not isinstance(value, Value):
            raise Error(f"output {name!r}: {value!r} is no value of the function {self.name!r}.")
        self._handle.output(name, value._handle)

    def experiment(self) -> Json:
        """The content of the function's experiment file."""
        return dict(json.loads(self._handle.json()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an experiment file, which the `tilelab` command runs."""
        self._handle.save(path)


def call(op: str, operands: Sequence[Operand], attributes: Json) -> Value:
    """Adds an op to the function of its operands. Without symbols, a bad call raises `Error` at once."""
    numbers = [operand for operand in operands if not isinstance(operand, Value)]
    if len(numbers) == len(operands) or any(getattr(number, "shape", ()) for number in numbers):
        raise Error(f"{op}: its inputs are values of a graph, or numbers. Declare arrays with `Function.input`.")
    return Value(_core.call(op, [x._handle if isinstance(x, Value) else plain(x) for x in operands], plain(attributes)))
