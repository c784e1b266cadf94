"""Makes a function of each operator in the registry."""

import json
from collections.abc import Callable
from typing import Any, NoReturn

from . import _core
from ._arrays import dtype_name
from ._core import Error
from ._graph import Json, Value, call
from ._stubs import docstring, parameters


def _split_arguments(op: Json, arguments: tuple[Any, ...]) -> tuple[list[Any], list[Any]]:
    """The inputs, and the attributes that follow them."""
    count = op["inputs"]
    if op["most_inputs"] > count and arguments and isinstance(arguments[0], list | tuple):
        return list(arguments[0]), list(arguments[1:])
    while count < min(op["most_inputs"], len(arguments)) and isinstance(arguments[count], Value):
        count += 1
    return list(arguments[:count]), list(arguments[count:])


def _builder(op: Json) -> Callable[..., Value]:
    name = op["name"]
    types = {attribute["name"]: attribute["type"] for attribute in op["attributes"]}

    def build(*arguments: Any, **named: Any) -> Value:
        inputs, positional = _split_arguments(op, arguments)
        attributes = dict(zip(types, positional, strict=False))
        if len(positional) > len(types) or named.keys() - (types.keys() - attributes.keys()):
            raise Error(f"{name}: after its inputs it takes {', '.join(types) or 'nothing'}, each at most once.")
        attributes.update(named)
        for key in types:
            given = attributes.get(key)
            if isinstance(given, Value):  # a tensor in place of a number, as for a pad's value, is one more input
                inputs.append(attributes.pop(key))
            elif types[key] == "dtype" and given is not None:
                attributes[key] = dtype_name(given)
        return call(name, inputs, attributes)

    build.__name__ = build.__qualname__ = name
    build.__module__ = "tilelab.ops"
    build.__doc__ = f"{name}({parameters(op)})\n\n{docstring(op)}"
    return build


def all_builders() -> dict[str, Callable[..., Value]]:
    return {op["name"]: _builder(op) for op in json.loads(_core.operators())["ops"]}


def no_such_builder(name: str) -> NoReturn:
    """A module's `__getattr__`, which says what tilelab calls the op that was probably meant."""
    try:
        hint = f'Did you mean "{_core.operator_name(name)}"?'
    except Error as error:
        hint = str(error)
    raise AttributeError(f"tilelab has no {name!r}: {hint}")
