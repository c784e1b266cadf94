"""Makes a function, and its type stub, of each operator in the registry. Run it to print ops.pyi."""

import json
from collections.abc import Callable
from typing import Any

from . import _core
from ._arrays import dtype_name
from ._core import Error
from ._graph import Json, Value, call

_HINTS = {
    "boolean": "bool",
    "integer": "int",
    "integers": "Dims | int",
    "integers or pairs": "Dims | Sequence[Dims]",
    "number": "Operand",
    "choice": "str",
    "dtype": "Any",
}


def _operators() -> list[Json]:
    return list(json.loads(_core.operators())["ops"])


def _docstring(op: Json) -> str:
    lines = [op["summary"]]
    if op["most_inputs"] > op["inputs"]:
        lines.append(f"It takes {op['inputs']} to {op['most_inputs']} inputs, one by one or as a list.")
    if op["attributes"]:
        lines.append("")
    for attribute in op["attributes"]:
        choices = f" One of: {', '.join(attribute['choices'])}." if "choices" in attribute else ""
        default = f" By default {attribute['default']}." if "default" in attribute else ""
        lines.append(f"{attribute['name']}: {attribute['summary']}{choices}{default}")
    return "\n".join(lines)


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
        for key, given in list(attributes.items()):
            if isinstance(given, Value):  # a tensor in place of a number, as for a pad's value, is one more input
                inputs.append(attributes.pop(key))
            elif types[key] == "dtype" and given is not None:
                attributes[key] = dtype_name(given)
        return call(name, inputs, attributes)

    build.__name__ = build.__qualname__ = name
    build.__module__ = "tilelab.ops"
    build.__doc__ = f"{name}({_parameters(op)})\n\n{_docstring(op)}"
    return build


def _parameters(op: Json) -> str:
    hint = "Operand" if op["takes_number"] else "Value"
    inputs = [f"x{index or ''}: {hint}" for index in range(op["inputs"])] + ["/"]
    if op["most_inputs"] > op["inputs"]:
        inputs = ["x: Value | Sequence[Value]", "/", "*more: Any"]
    return ", ".join(inputs + [f"{entry['name']}: {_HINTS[entry['type']]} = ..." for entry in op["attributes"]])


def all_builders() -> dict[str, Callable[..., Value]]:
    return {op["name"]: _builder(op) for op in _operators()}


def stubs() -> str:
    lines = [
        "# Written by `python -m tilelab._builders`.",
        "# fmt: off",
        "from collections.abc import Sequence",
        "from typing import Any",
        "",
        "from ._graph import Dims, Operand, Value",
        "",
        f"__all__ = {json.dumps([op['name'] for op in _operators()])}",
        "",
    ]
    for op in _operators():
        body = f'"""{_docstring(op)}"""'.splitlines()
        lines += [f"def {op['name']}({_parameters(op)}) -> Value:", *(f"    {line}".rstrip() for line in body)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(stubs(), end="")
