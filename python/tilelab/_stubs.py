"""Describes each operator's function. The build runs this module on `tilelab ops --json`, to write ops.pyi."""

import json
import sys
from typing import Any

_HINTS = {
    "boolean": "bool",
    "integer": "int",
    "integers": "Dims | int",
    "integers or pairs": "Dims | Sequence[Dims]",
    "number": "Operand",
    "choice": "str",
    "dtype": "Any",
}


def docstring(op: dict[str, Any]) -> str:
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


def parameters(op: dict[str, Any]) -> str:
    hint = "Operand" if op["takes_number"] else "Value"
    inputs = [f"x{index or ''}: {hint}" for index in range(op["inputs"])] + ["/"]
    if op["most_inputs"] > op["inputs"]:
        inputs = ["x: Value | Sequence[Value]", "/", "*more: Any"]
    return ", ".join(inputs + [f"{entry['name']}: {_HINTS[entry['type']]} = ..." for entry in op["attributes"]])


def stubs(ops: list[dict[str, Any]]) -> str:
    lines = [
        "from collections.abc import Sequence",
        "from typing import Any",
        "from ._graph import Dims, Operand, Value",
        f"__all__ = {json.dumps([op['name'] for op in ops])}",
    ]
    for op in ops:
        body = f'"""{docstring(op)}"""'.splitlines()
        lines += [f"def {op['name']}({parameters(op)}) -> Value:", *(f"    {line}".rstrip() for line in body)]
    return "\n".join(lines)


if __name__ == "__main__":
    print(stubs(json.load(sys.stdin)["ops"]))
