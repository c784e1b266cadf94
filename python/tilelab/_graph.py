"""Graphs, which are kept in the form of an experiment file."""

from __future__ import annotations

import json
import math
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

from . import _core
from ._arrays import dtype_name
from ._core import Error

Json: TypeAlias = dict[str, Any]
Dims: TypeAlias = Sequence[int | str]
Operand: TypeAlias = "Value | float | str"


def plain(value: Any) -> Any:
    """The value as an experiment file holds it. Tensors of the graph become their names."""
    if isinstance(value, Value):
        return value.name
    if isinstance(value, Mapping):
        return {key: plain(entry) for key, entry in value.items() if entry is not None}
    if isinstance(value, list | tuple | range):
        return [plain(entry) for entry in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return plain(value.tolist())
    raise Error(f"{value!r} can't stand in a graph. Use numbers, text, and lists of them.")


class Value:
    """A tensor in a graph: an input, or the result of an op."""

    # NumPy then leaves `array_scalar * value` to us.
    __array_ufunc__ = None

    def __init__(self, function: Function, name: str, known_type: Json | None, op: Json | None = None) -> None:
        self.function = function
        self.name = name
        self._type = known_type
        self._op = op

    def _known(self, key: str) -> Any:
        if self._type is None:
            raise Error(f"the {key} of {self.name!r} depends on a symbol. A run's report has it.")
        return self._type[key]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._known("shape"))

    @property
    def dtype(self) -> str:
        return str(self._known("dtype"))

    def named(self, name: str) -> Value:
        """Names the op in reports and traces, and returns this same value."""
        if self._op is None or self in self.function._outputs:
            raise Error(f"{self.name!r} is an input or an output, and keeps its name.")
        self.function._claim(name, self)
        return self

    def scheduled(
        self,
        *,
        tile: Sequence[int] | None = None,
        cores: int | None = None,
        buffers: int | None = None,
        fuse: bool | None = None,
    ) -> Value:
        """Gives the op a schedule of its own, and returns this same value."""
        if self._op is None:
            raise Error(f"{self.name!r} is an input, and only an op has a schedule.")
        self._op["schedule"] = plain({"tile": tile, "cores": cores, "buffers": buffers, "fuse": fuse})
        return self

    def __repr__(self) -> str:
        return f"<tilelab.Value {self.name}" + (f": {self.dtype}{list(self.shape)}>" if self._type else ">")

    def __bool__(self) -> bool:
        raise Error("a value has no elements until its graph runs. Choose between values with `where`.")

    def __add__(self, other: Operand) -> Value:
        return call("add", [self, other], {})

    def __radd__(self, other: Operand) -> Value:
        return call("add", [other, self], {})

    def __sub__(self, other: Operand) -> Value:
        return call("sub", [self, other], {})

    def __rsub__(self, other: Operand) -> Value:
        return call("sub", [other, self], {})

    def __mul__(self, other: Operand) -> Value:
        return call("mul", [self, other], {})

    def __rmul__(self, other: Operand) -> Value:
        return call("mul", [other, self], {})

    def __truediv__(self, other: Operand) -> Value:
        return call("div", [self, other], {})

    def __rtruediv__(self, other: Operand) -> Value:
        return call("div", [other, self], {})

    def __pow__(self, other: Operand) -> Value:
        return call("pow", [self, other], {})

    def __lt__(self, other: Operand) -> Value:
        return call("less", [self, other], {})

    def __le__(self, other: Operand) -> Value:
        return call("less_equal", [self, other], {})

    def __gt__(self, other: Operand) -> Value:
        return call("greater", [self, other], {})

    def __ge__(self, other: Operand) -> Value:
        return call("greater_equal", [self, other], {})

    def __eq__(self, other: Operand) -> Value:  # type: ignore[override]
        return call("equal", [self, other], {})

    def __ne__(self, other: Operand) -> Value:  # type: ignore[override]
        return call("not_equal", [self, other], {})

    def __hash__(self) -> int:
        return id(self)

    def __neg__(self) -> Value:
        return call("neg", [self], {})


class Function:
    """A graph of logical ops."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.inputs: dict[str, Json] = {}
        self._values: dict[str, Value] = {}
        self._results: list[Value] = []
        self._outputs: dict[Value, None] = {}  # in order; a list would compare values with ==
        self._automatic: set[Value] = set()

    def input(
        self, name: str, shape: Dims, dtype: Any, *, layout: str | None = None, padded_shape: Dims | None = None
    ) -> Value:
        """Declares an input. Text in a shape is a symbol, which gets its value when the graph runs."""
        declaration = plain(
            {"shape": shape, "dtype": dtype_name(dtype), "layout": layout, "padded_shape": padded_shape}
        )
        value = Value(self, name, None if _has_symbols(declaration) else declaration)
        _result_type({"inputs": {name: declaration}, "ops": [_copy_op(name, name + "_")]}, value._type is not None)
        self._claim(name, value)
        self.inputs[name] = declaration
        return value

    def output(self, name: str, value: Value) -> None:
        if not isinstance(value, Value) or value.function is not self:
            raise Error(f"output {name!r}: {value!r} is no value of the function {self.name!r}.")
        if value._op is None or value in self._outputs:
            value = call("slice", [value], {"starts": [], "ends": []})  # a copy, as a tensor has one name
        self._outputs[value.named(name)] = None

    def experiment(self) -> Json:
        """The content of its experiment file."""
        if not self._outputs:
            raise Error(f"the function {self.name!r} has no output. Name one with its method `output`.")
        ops = [{**(value._op or {}), "out": value} for value in self._results]
        return dict(
            plain({"version": 1, "name": self.name, "inputs": self.inputs, "ops": ops, "outputs": list(self._outputs)})
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes an experiment file, which the `tilelab` command runs."""
        target = Path(path).resolve()
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            draft = Path(folder) / target.name
            draft.write_text(json.dumps(self.experiment(), indent=2) + "\n")
            draft.replace(target)

    def _free_name(self, stem: str) -> str:
        name = f"{stem}_{len(self._results)}"
        while name in self._values:
            name += "_"
        return name

    def _claim(self, name: str, value: Value) -> None:
        if name in ("inf", "-inf", "nan"):
            raise Error(f"{name!r} stands for a number in an experiment. Give the tensor another name.")
        holder = self._values.get(name, value)
        if holder is not value:
            if holder not in self._automatic:
                raise Error(f"{name!r} already names a tensor. Give each its own name.")
            holder.name = self._free_name(name)
            self._values[holder.name] = holder
        if self._values.get(value.name) is value:
            del self._values[value.name]
        self._automatic.discard(value)
        value.name = name
        self._values[name] = value


def _copy_op(source: str, out: str) -> Json:
    return {"op": "slice", "in": source, "out": out, "starts": [], "ends": []}


def _has_symbols(entries: Json) -> bool:
    def holds_text(entry: Any) -> bool:
        return isinstance(entry, str) or (isinstance(entry, list) and any(map(holds_text, entry)))

    return any(isinstance(entry, list) and holds_text(entry) for entry in entries.values())


def _result_type(experiment: Json, is_known: bool) -> Json | None:
    """Nothing if it depends on a symbol: mistakes then show when the graph runs."""
    if not is_known:
        return None
    fields = _core.Suite.parse(json.dumps(experiment)).result_type()
    return dict(zip(("shape", "padded_shape", "dtype", "layout"), fields, strict=True))


def call(op: str, operands: Sequence[Operand], attributes: Json) -> Value:
    """Adds an op to the function of its operands. Without symbols, a bad call raises `Error` here and now."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    if not values or any(getattr(operand, "shape", ()) for operand in operands if not isinstance(operand, Value)):
        raise Error(f"{op}: its inputs are values of a graph, or numbers. Declare arrays with `Function.input`.")
    function = values[0].function
    if any(value.function is not function for value in values):
        raise Error(f"{op}: its inputs belong to different functions. Take them all from one.")
    name = function._free_name(op)
    attributes = plain(attributes)
    written = {"op": op, "in": list(operands), "out": name, **attributes}
    is_known = all(value._type for value in values) and not _has_symbols(attributes)
    try:
        known_type = _result_type(
            plain({"inputs": {value.name: value._type for value in values}, "ops": [written]}), is_known
        )
    except Error as error:
        raise Error(str(error).replace("ops[0].", f"{op}: ", 1).replace("ops[0]", op, 1)) from None
    result = function._values[name] = Value(function, name, known_type, written)
    function._results.append(result)
    function._automatic.add(result)
    return result
