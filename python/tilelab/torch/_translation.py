"""Builds a function from fx nodes: from one node, to learn whether the simulator takes it, or from a region."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx import Node
from torch.fx.node import map_arg

from .._arrays import dtype_name
from .._core import Error
from .._graph import Function, call
from . import _indexing, _pools, _products  # noqa: F401  # they add to TRANSLATIONS
from ._aten import TRANSLATIONS, Site
from ._stored import Stored, op, order_of, permuted


def example(node: Node) -> Any:
    """What the node gave when it was traced: tensors with a shape, strides and a dtype, but no elements."""
    return node.meta.get("val")


def is_static(tensor: Any) -> bool:
    return (
        isinstance(tensor, torch.Tensor)
        and tensor.layout == torch.strided
        and all(isinstance(number, int) for number in (*tensor.shape, *tensor.stride(), tensor.storage_offset()))
    )


def first_result(node: Node) -> Any:
    result = example(node)
    return next((each for each in result if each is not None), None) if isinstance(result, list | tuple) else result


def results_of(node: Node) -> list[Node]:
    """The nodes that hold `node`'s tensors: `node` itself, or the nodes that pick one of its several results."""
    if isinstance(example(node), list | tuple):
        return [user for user in node.users if user.target is operator.getitem and example(user) is not None]
    return [node]


def _type_of(tensor: Any) -> tuple[str, tuple[int, ...]]:
    if not is_static(tensor):
        raise Error("it needs a number or a shape that is known only when it runs")
    if tensor.device.type != "cpu":
        raise Error(f"its tensors are on {tensor.device}, and only the CPU's are simulated")
    try:
        return dtype_name(tensor.dtype), tuple(tensor.shape)
    except Error:
        raise Error(f"the simulator has no {tensor.dtype}") from None


@dataclass
class Translated:
    """A function, and for each of its inputs the node or the constant that gives it.

    The inputs and outputs have their axes in the order of the traced strides.
    """

    function: Function
    sources: dict[str, Node]
    constants: dict[str, Callable[[], torch.Tensor]]
    outputs: list[str]


def translate(name: str, nodes: list[Node], outputs: list[Node]) -> Translated:
    """Raises `Error`, with the reason, if the simulator doesn't take one of the nodes."""
    function = Function(name)
    translated = Translated(function, {}, {}, [f"out-{node.name}" for node in outputs])
    values: dict[Node, Stored] = {}

    def value_of(node: Node) -> Stored:
        if node not in values:
            dtype, shape = _type_of(example(node))
            order = order_of(example(node))
            values[node] = Stored.of(function.input(node.name, permuted(shape, order), dtype), order)
            translated.sources[node.name] = node
        return values[node]

    def feed(constant: Callable[[], torch.Tensor], shape: Sequence[int], dtype: str) -> Stored:
        key = f"{name}-constant{len(translated.constants)}"
        translated.constants[key] = constant
        return Stored.of(function.input(key, tuple(shape), dtype), tuple(range(len(shape))))

    def add(node: Node) -> None:
        site = Site(*_type_of(first_result(node)), order_of(first_result(node)), feed)

        def operand(source: Node) -> Any:
            return value_of(source).preferring(site.order)

        result = TRANSLATIONS[node.target](site, *map_arg(node.args, operand), **map_arg(node.kwargs, operand))
        for holder in results_of(node):
            value = result if isinstance(result, Stored) else result[int(str(holder.args[1]))]()
            dtype, shape = _type_of(example(holder))
            if value.shape != shape:
                raise Error(f"PyTorch gives it the shape {list(shape)}, and tilelab {list(value.shape)}")
            value = value if value.dtype == dtype else op("cast", value, dtype=dtype)
            order = order_of(example(holder))
            values[holder] = Stored.of(value.laid_out(order), order)

    for node in nodes:
        if node.target is not operator.getitem:
            add(node)

    taken = {values[source].elements for source in translated.sources.values()}
    for key, node in zip(translated.outputs, outputs, strict=True):
        value = values[node].elements
        # A tensor has only one name, so a second output of the same tensor goes through a free reshape.
        function.output(key, call("reshape", [value], {"shape": value.shape}) if value in taken else value)
        taken.add(value)
    return translated
