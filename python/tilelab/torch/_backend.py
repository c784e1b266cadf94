"""Cuts forward and backward graphs into regions that run on the simulator, and leaves the rest to PyTorch."""

import copy
import operator
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch.fx import GraphModule, Interpreter, Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.passes.infra.partitioner import CapabilityBasedPartitioner, Partition
from torch.fx.passes.operator_support import create_op_support
from torch.utils._pytree import tree_leaves

from .._core import Error, Fault
from .._runs import execute
from ._aten import TRANSLATIONS
from ._decompositions import decompositions
from ._products import PRODUCTS
from ._recording import Step, active_recordings
from ._rewrites import rewrite
from ._stored import inverse, order_of
from ._translation import example, is_static, results_of, translate

# These warnings are about a region's function, which the user neither wrote nor can change.
_INTERNAL_WARNINGS = re.compile("no output needs| is NaN in ")


def _is_view(node: Node) -> bool:
    if node.target is operator.getitem:
        return _is_view(node.all_input_nodes[0])
    return bool(getattr(node.target, "is_view", False))


def _maker(node: Node) -> Node:
    return node.all_input_nodes[0] if node.target is operator.getitem else node


def _step_of(node: Node) -> Step:
    if node.target not in TRANSLATIONS:
        return Step.of(node, reason="tilelab has no such op")
    try:
        return Step.of(node, translate(node.name, [node], results_of(node)).function)
    except Error as error:
        return Step.of(node, reason=str(error))


def steps_of(module: GraphModule, arguments: Sequence[Any]) -> dict[str, Step]:
    """The steps by name. A view of a weight counts as a constant, since a compiler would store the weight that way."""
    weights = {
        node
        for node, argument in zip(module.graph.find_nodes(op="placeholder"), arguments, strict=True)
        if isinstance(argument, torch.nn.Parameter) or isinstance(getattr(argument, "_base", None), torch.nn.Parameter)
    }
    steps = {}
    for node in module.graph.nodes:
        if _is_view(node) and node.all_input_nodes[0] in weights:
            weights.add(node)
        if node.op == "call_function" and node.target is not operator.getitem:
            steps[node.name] = Step.of(node) if node in weights else _step_of(node)
    return steps


def _laid_out(stored: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """A result of the simulator with the strides that were traced, on which later views rely."""
    storage = torch.empty(like.untyped_storage().nbytes(), dtype=torch.uint8).untyped_storage()
    result = torch.empty(0, dtype=like.dtype).set_(storage, like.storage_offset(), like.shape, like.stride())
    distinct = tuple(slice(None) if stride else slice(1) for stride in like.stride())  # an expanded axis is stored once
    result[distinct].copy_(stored.permute(inverse(order_of(like)))[distinct])
    return result


class _Region(torch.nn.Module):
    """Stands in for one partition of a graph.

    The simulator's results are copies, so PyTorch makes each view that leaves the region from the view's base.
    """

    def __init__(self, partition: GraphModule, names: list[str], steps: dict[str, Step]) -> None:
        super().__init__()
        self.partition, self.names, self.steps = partition, names, steps
        self.is_refused = False
        graph = partition.graph
        self.inputs = graph.find_nodes(op="placeholder")
        nodes = [node for node in graph.nodes if node.op == "call_function"]
        leaving = set(graph.output_node().all_input_nodes)
        simulated: set[Node] = set()
        for node in reversed(nodes):
            if node in leaving and _is_view(node):
                leaving.update(node.all_input_nodes)
            if (node in leaving and not _is_view(node)) or simulated.intersection(node.users):
                simulated.add(node)
        self.results = [node for node in nodes if node in leaving and not _is_view(node)]
        self.unseen = [node for node in nodes if node not in leaving]
        self.translated = translate(names[-1], [node for node in nodes if node in simulated], self.results)

    def forward(self, *arguments: torch.Tensor) -> Any:
        if self.is_refused or not self.results:
            return self.partition(*arguments)
        translated = self.translated
        given = dict(zip(self.inputs, arguments, strict=True))
        tensors = {name: given[node].permute(order_of(example(node))) for name, node in translated.sources.items()}
        tensors.update((name, make()) for name, make in translated.constants.items())
        try:
            result = execute(translated.function, tensors, {})
        except Error as error:
            self._refuse(f"its region can't be run: {error}")
            return self.partition(*arguments)
        for warning in result.report["warnings"]:
            if not _INTERNAL_WARNINGS.search(warning):
                warnings.warn(warning, stacklevel=2)
        if not result.verified:
            for recording in active_recordings():
                recording.verified = False
            raise Fault(f"the region that ends in {self.names[-1]} differs from its reference:\n{result}")
        known: dict[Node, Any] = dict.fromkeys(self.unseen)
        for name, node in zip(translated.outputs, self.results, strict=True):
            known[node] = _laid_out(result.outputs[name], example(node))
        return Interpreter(self.partition).run(*arguments, initial_env=known)

    def _refuse(self, reason: str) -> None:
        warnings.warn(f"tilelab leaves {self.names[-1]} to PyTorch, as {reason}", stacklevel=2)
        self.is_refused = True
        for name in self.names:
            self.steps[name].function, self.steps[name].reason = None, reason


class _Plan:
    """A graph whose shapes are all known, with its regions in place."""

    def __init__(self, module: GraphModule, arguments: Sequence[Any]) -> None:
        self.steps = steps_of(module, arguments)
        self.outputs = [node.name for node in module.graph.output_node().all_input_nodes]

        self.inputs = [node.name for node in module.graph.find_nodes(op="placeholder")]
        self.results = [getattr(node, "name", "") for node in tree_leaves(module.graph.output_node().args)]
        simulated = {
            node for node in module.graph.nodes if getattr(self.steps.get(_maker(node).name), "function", None)
        }
        products = [node for node in module.graph.nodes if getattr(node.target, "overloadpacket", None) in PRODUCTS]

        def is_supported(_: Mapping[str, torch.nn.Module], node: Node) -> bool:
            return node in simulated and _maker(node) not in products

        partitioner = CapabilityBasedPartitioner(
            module, create_op_support(is_supported), allows_single_node_partition=True, skip_horizontal_fusion=True
        )
        partitions = partitioner.propose_partitions()
        partitions += [Partition(nodes=[node, *results_of(node)]) for node in products if node in simulated]
        members = [[node.name for node in partition.nodes if node.name in self.steps] for partition in partitions]
        self.module = partitioner.fuse_partitions(partitions, prefix="region_")
        for index, names in enumerate(members):
            partition = getattr(self.module, f"region_{index}")
            setattr(self.module, f"region_{index}", _Region(partition, names, self.steps))
        self.module.recompile()


def _signature(argument: Any) -> Any:
    if is_static(argument):
        return argument.shape, argument.stride(), argument.storage_offset()
    return argument if isinstance(argument, int | float) else None


def _compile(kind: str, module: GraphModule, _: Sequence[Any]) -> Callable[[list[Any]], Any]:
    is_dynamic = not all(is_static(example(node)) for node in module.graph.find_nodes(op="placeholder"))
    plans: dict[tuple[Any, ...], _Plan] = {}

    def specialized(arguments: list[Any]) -> GraphModule:
        if not is_dynamic:
            return GraphModule(module, copy.deepcopy(module.graph))
        traced = make_fx(module, tracing_mode="fake", _allow_non_fake_inputs=True)(*arguments)
        traced.graph.eliminate_dead_code()
        return traced

    def run_graph(arguments: list[Any]) -> Any:
        key = tuple(map(_signature, arguments)) if is_dynamic else ()
        with torch.no_grad():
            if key not in plans:
                plans[key] = _Plan(specialized(arguments), arguments)
            plan = plans[key]
            results = plan.module(*arguments)
        tensors = [*zip(plan.inputs, arguments, strict=True), *zip(plan.results, tree_leaves(results), strict=False)]
        for recording in active_recordings():
            recording._add_run(kind, plan.steps.values(), plan.outputs, tensors)
        return results

    run_graph._boxed_call = True  # type: ignore[attr-defined]  # AOTAutograd then passes one list of arguments
    return run_graph


def backend(module: GraphModule, example_inputs: Sequence[Any]) -> Callable[..., Any]:
    """Runs a model on the simulator. A result that differs from its reference raises `Fault`."""
    rewrite(module)
    compiler = aot_autograd(
        fw_compiler=partial(_compile, "forward"),
        bw_compiler=partial(_compile, "backward"),
        decompositions=decompositions(),
    )
    return compiler(module, example_inputs)
