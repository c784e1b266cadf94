"""Compares the torch.compile backend with PyTorch: each op of its table, and then whole functions."""

import json
import random
import zlib

import pytest
import torch
import torch.nn.functional as F
from torch.fx.experimental.proxy_tensor import make_fx

import tilelab as tl
from tilelab import _runs
from tilelab.torch import _backend, record
from tilelab.torch._aten import TRANSLATIONS, aten

FLOATS = [torch.float32, torch.float16, torch.bfloat16]
NUMBERS = [*FLOATS, torch.int32, torch.int16, torch.int8]
ALL = [*NUMBERS, torch.uint8, torch.int64, torch.bool]


class Draw:
    """Seeded tensors of one shape and, unless told otherwise, one dtype. Each has gaps, and its axes in any order."""

    def __init__(self, seed, dtypes):
        torch.manual_seed(seed)
        self.random = random.Random(seed)
        self.dtype = dtypes[seed % len(dtypes)]
        self.shape = [self.random.randint(3, 7) for _ in range(4)]
        self.dim = self.random.randrange(-4, 4)

    def __call__(self, shape=None, dtype=None):
        shape, dtype = self.shape if shape is None else shape, dtype or self.dtype
        order = self.random.sample(range(len(shape)), len(shape))
        stored = torch.randn([2 * shape[axis] + 1 for axis in order]) * 3
        stored = stored > 0 if dtype == torch.bool else (stored.abs() if dtype == torch.uint8 else stored).to(dtype)
        return stored.permute([order.index(axis) for axis in range(len(shape))])[(slice(1, None, 2),) * len(shape)]

    def other(self):
        """An operand that is broadcast, and perhaps promoted."""
        shape = self.random.choice([self.shape, self.shape[2:], [self.shape[2], 1], []])
        return self(shape, self.random.choice([self.dtype, torch.float32, torch.int8]))

    def pads(self, axes):
        return [amount for _ in range(axes) for amount in (self.random.randint(-1, 2), self.random.randint(0, 2))]

    def scattered(self, step):
        part = aten.slice(self(), self.dim, 1, -1, step)
        return self(), part, self.dim, 1, -1, step


# Each case has the ops, the dtypes to try, and the arguments. The last argument may be a dict of keyword arguments.
CASES = [
    ("view _unsafe_view", ALL, lambda d: (d(), [*d.shape[:2], 1, *d.shape[2:]])),
    ("alias detach clone lift_fresh_copy", ALL, lambda d: (d(),)),
    ("unsqueeze", ALL, lambda d: (d(), d.dim)),
    ("squeeze.dim", ALL, lambda d: (d([3, 1, 4]), 1)),
    ("squeeze.dims", ALL, lambda d: (d([1, 3, 1]), [0, -1])),
    ("expand", ALL, lambda d: (d([3, 1, 4]), [2, -1, 5, 4])),
    ("permute", ALL, lambda d: (d(), d.random.sample(range(4), 4))),
    ("_to_copy", ALL, lambda d: (d(), {"dtype": d.random.choice([*FLOATS, torch.int32, torch.bool])})),
    ("copy", NUMBERS, lambda d: (d(), d.other())),
    ("full", ALL, lambda d: (d.shape, 3, {"dtype": d.dtype})),
    ("full_like", ALL, lambda d: (d(), 2)),
    ("scalar_tensor", FLOATS, lambda d: (float("-inf"), {"dtype": d.dtype})),
    ("empty.memory_format", ALL, lambda d: (d.shape, {"dtype": d.dtype})),
    ("empty_permuted", ALL, lambda d: (d.shape, [0, 2, 3, 1], {"dtype": d.dtype})),
    ("new_empty_strided", ALL, lambda d: (d(), [2, 3], [1, 4])),
    ("empty_strided", ALL, lambda d: ([2, 3], [1, 4], {"dtype": d.dtype})),
    ("slice.Tensor", ALL, lambda d: (d(), d.dim, d.random.choice([None, 1, -2]), 2**63 - 1, d.random.randint(1, 3))),
    ("select.int", ALL, lambda d: (d(), d.dim, d.random.randint(-2, 2))),
    ("split_with_sizes", ALL, lambda d: (d(), [1, d.shape[d.dim] - 1], d.dim)),
    ("flip", ALL, lambda d: (d(), [0, -1])),
    ("cat", ALL, lambda d: ([d(), d([0]), d(dtype=torch.int8)], d.dim)),
    ("slice_scatter", ALL, lambda d: d.scattered(1)),
    ("slice_scatter", ALL, lambda d: d.scattered(2)),
    ("select_scatter", ALL, lambda d: (d(), d().select(d.dim, 0), d.dim, d.random.randint(-2, 2))),
    ("constant_pad_nd", ALL, lambda d: (d(), d.pads(d.random.randint(1, 4)), 2.7)),
    ("reflection_pad1d replication_pad1d", FLOATS, lambda d: (d(d.shape[1:]), d.pads(1))),
    ("reflection_pad2d replication_pad2d", FLOATS, lambda d: (d(), d.pads(2))),
    ("reflection_pad3d replication_pad3d", FLOATS, lambda d: (d(), d.pads(3))),
    ("circular_pad", ALL, lambda d: (d(), d.pads(2))),
    ("abs neg relu exp log sqrt rsqrt reciprocal sigmoid tanh erf max min", NUMBERS, lambda d: (d(),)),
    ("floor ceil round sign sin cos", FLOATS, lambda d: (d(),)),
    ("log1p expm1", NUMBERS, lambda d: (d(),)),
    ("softplus", FLOATS, lambda d: (d(), d.random.choice([2, -0.5]), 1.5)),
    ("silu gelu softplus mean", FLOATS, lambda d: (d(),)),
    ("gelu", FLOATS, lambda d: (d(), {"approximate": "tanh"})),
    ("add.Tensor sub.Tensor mul.Tensor div.Tensor maximum minimum", NUMBERS, lambda d: (d(), d.other())),
    ("div.Tensor", [torch.float16], lambda d: (d() * 1000, torch.tensor(65536.0))),
    ("mul.Tensor", [torch.float16], lambda d: (d() / 1000, torch.tensor(131072.0))),
    ("add.Tensor sub.Tensor", NUMBERS, lambda d: (d(), d(), {"alpha": 2})),
    ("add.Scalar sub.Scalar mul.Scalar div.Scalar", NUMBERS, lambda d: (d(), d.random.choice([3, -0.7]))),
    ("eq.Tensor ne.Tensor lt.Tensor le.Tensor gt.Tensor ge.Tensor", ALL, lambda d: (d(), d.other())),
    ("eq.Scalar ne.Scalar lt.Scalar le.Scalar gt.Scalar ge.Scalar", ALL, lambda d: (d(), d.random.choice([1, 0.3]))),
    ("pow.Tensor_Scalar", FLOATS, lambda d: (d(), d.random.choice([2, 3, 0.5, -1]))),
    ("where.self", ALL, lambda d: (d(dtype=torch.bool), d(), d.other())),
    ("clamp", NUMBERS, lambda d: (d(), d.random.choice([None, -1]), 2.5)),
    ("clamp.Tensor", NUMBERS, lambda d: (d(), d(), d())),
    ("hardtanh", FLOATS, lambda d: (d(), 0.0, 6.0)),
    ("logical_not", ALL, lambda d: (d(),)),
    ("logical_and logical_or", ALL, lambda d: (d(), d.other())),
    ("bitwise_not", [torch.bool], lambda d: (d(),)),
    ("bitwise_and.Tensor bitwise_or.Tensor", [torch.bool], lambda d: (d(), d(d.shape[2:]))),
    ("sum.dim_IntList mean.dim", FLOATS, lambda d: (d(), d.random.choice([[d.dim], [0, -1], []]), d.dim < 0)),
    ("amax amin", NUMBERS, lambda d: (d(), [d.dim], d.dim < 0)),
    ("var.correction", FLOATS, lambda d: (d(), [d.dim], {"correction": d.dim % 2, "keepdim": d.dim < 0})),
    ("var_mean.correction", FLOATS, lambda d: (d(), [0, -1], {"correction": 0, "keepdim": d.dim < 0})),
    ("_softmax", FLOATS, lambda d: (d(), d.dim, False)),
    ("native_layer_norm", FLOATS, lambda d: (d(), d.shape[2:], d(d.shape[2:]), d(d.shape[2:]), 1e-5)),
    ("native_layer_norm", FLOATS, lambda d: (d(), d.shape[3:], None, d(d.shape[3:]), 1e-3)),
]


def overload(name):
    packet, _, rest = name.partition(".")
    return getattr(getattr(torch.ops.tilelab if packet == "circular_pad" else aten, packet), rest or "default")


@pytest.fixture
def simulated(monkeypatch):
    """The result of each run of the simulator."""
    results = []

    def run(*arguments):
        results.append(_runs.execute(*arguments))
        return results[-1]

    monkeypatch.setattr(_backend, "execute", run)
    torch.compiler.reset()
    return results


def assert_close(got, want):
    tolerance = {torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}.get(want.dtype, 0)
    torch.testing.assert_close(got, want, rtol=tolerance, atol=tolerance, equal_nan=True)


def left_out(recording):
    return {node["op"]: node["reason"] for node in recording.report["nodes"] if node["status"] == "left_out"}


def test_each_translation_has_a_case():
    """Those of the products and of indexing are in test_steps.py, with their gradients."""
    own = {op for op, rule in TRANSLATIONS.items() if getattr(rule, "func", rule).__module__.endswith("._aten")}
    assert {overload(name) for names, _, _ in CASES for name in names.split()} == own


@pytest.mark.filterwarnings("ignore:the chip can't run this program")  # it lacks some opcodes in some dtypes
@pytest.mark.parametrize(("name", "dtypes", "draw"), [(name, *case[1:]) for case in CASES for name in case[0].split()])
def test_an_op_matches_pytorch(name, dtypes, draw, simulated):
    op = overload(name)
    for attempt in range(3):
        arguments = list(draw(Draw(zlib.crc32(name.encode()) + attempt, dtypes)))
        named = arguments.pop() if isinstance(arguments[-1], dict) else {}
        leaves, structure = torch.utils._pytree.tree_flatten(arguments)
        tensors = [leaf for leaf in leaves if isinstance(leaf, torch.Tensor)]

        def function(*given, leaves=leaves, structure=structure, named=named):
            rest = iter(given)
            filled = [next(rest) if isinstance(leaf, torch.Tensor) else leaf for leaf in leaves]
            result = op(*torch.utils._pytree.tree_unflatten(filled, structure), **named)
            results = list(result) if isinstance(result, list | tuple) else [result]
            return [view.clone() for view in results] if op.is_view else results  # else PyTorch would make the view

        # The op is traced without torch.compile, which would be slower and might replace it with another op.
        module = make_fx(function, tracing_mode="fake")(*tensors)
        traced = [node.meta["val"] for node in module.graph.output_node().args[0]]
        plan = _backend._Plan(module, tensors)
        assert next(iter(plan.steps.values())).op == str(op) and not any(step.reason for step in plan.steps.values())
        results = plan.module(*tensors)
        assert simulated and all(result.verified for result in simulated)
        simulated.clear()
        for got, want, like in zip(results, function(*tensors), traced, strict=True):
            assert (got.shape, got.dtype, got.stride()) == (want.shape, like.dtype, like.stride())
            if "empty" not in name:
                assert_close(got.to(want.dtype), want)


def test_a_training_step_matches_and_is_reported(simulated, tmp_path):
    torch.manual_seed(0)
    linear, norm, batch = torch.nn.Linear(8, 8), torch.nn.LayerNorm(8), torch.nn.BatchNorm1d(5)

    def model(x):
        x = F.pad(F.pad(batch(x), (2, -1)), (1, 0), mode="circular")
        return F.gelu(linear(norm(x)))[:, ::2].softmax(-1) * F.relu6(x[:, 1:4]) + F.silu(x[:, 0, None])

    x = torch.randn(2, 5, 6, requires_grad=True)
    leaves, weights = [x, linear.weight, norm.weight, batch.bias], torch.randn(2, 3, 8)
    want = model(x)
    expected = (want, *torch.autograd.grad(want, leaves, weights))
    with record() as recording:
        got = torch.compile(model, backend="tilelab")(x)
        gradients = torch.autograd.grad(got, leaves, weights)
    for pair in zip((got, *gradients), expected, strict=True):
        assert_close(*pair)
    assert simulated and recording.verified
    assert not left_out(recording) and recording.report["by_unit"]["cube"] > 0
    recording.save(tmp_path / "regions.json")
    assert len(json.loads((tmp_path / "regions.json").read_text())["cases"]) == len(recording.report["regions"])


def test_fused_attention_keeps_its_gradients(simulated):
    def function(x):
        return F.scaled_dot_product_attention(x, x * 2, x, is_causal=True).square().sum()

    x = torch.randn(2, 3, 5, 8, generator=torch.Generator().manual_seed(0), requires_grad=True)
    (got,) = torch.autograd.grad(torch.compile(function, backend="tilelab")(x), x)
    assert simulated
    assert_close(got, torch.autograd.grad(function(x), x)[0])


def test_dynamic_shapes_are_specialized(simulated):
    def function(x):
        return F.pad(x, (0, x.shape[0])).flatten() * x.shape[1]

    compiled = torch.compile(function, backend="tilelab", dynamic=True)
    with record() as recording:
        for shape in [(3, 4), (5, 2), (3, 4)]:
            x = torch.randn(shape, requires_grad=True)
            got = compiled(x)
            assert_close(got, function(x))
            assert_close(torch.autograd.grad(got.sum(), x)[0], torch.full(shape, float(shape[1])))
    pads = [node["shape"] for node in recording.report["nodes"] if node["op"] == "aten.constant_pad_nd.default"]
    assert pads == [[3, 7], [3, 4], [5, 7], [5, 2], [3, 7], [3, 4]]
    assert len(simulated) == 6 and not left_out(recording)


def test_pytorch_gets_the_strides_and_the_storage_that_it_expects(simulated):
    def function(x):
        y = x.t() + 1
        return y, y[1:], y[1:].as_strided((2, 2), (1, 3)), x[1:, 2], x.double().cumsum(0)

    x = torch.randn(4, 6)
    with record() as recording:
        results = torch.compile(function, backend="tilelab")(x)
    for got, want in zip(results, function(x), strict=True):
        assert torch.equal(got, want) and got.stride() == want.stride()
    results[0].zero_()
    assert simulated and not results[1].any()
    assert "float64" in left_out(recording)["aten._to_copy.default"]


def test_a_name_says_once_which_run_it_is_from():
    with record() as recording:
        torch.compile(lambda x: torch.add(x, x, alpha=2), backend="tilelab")(torch.ones(64))
    (kernel,) = recording.report["regions"][0]["kernels"]
    assert [name.count("forward1") for name in kernel["ops"]] == [1, 1]


def test_a_mismatch_raises(monkeypatch):
    monkeypatch.setattr(tl.Result, "verified", False)
    with record() as recording, pytest.raises(tl.Fault, match="differs from its reference"):
        torch.compile(lambda x: x + 1, backend="tilelab")(torch.ones(3))
    assert not recording.verified


def test_a_region_that_the_simulator_refuses_runs_in_pytorch(monkeypatch):
    def refuse(*_):
        raise tl.Error("it is too large")

    monkeypatch.setattr(_backend, "execute", refuse)
    with record() as recording, pytest.warns(UserWarning, match="too large"):
        assert torch.compile(lambda x: x * 2, backend="tilelab")(torch.ones(1)).item() == 2
    assert left_out(recording) == {"aten.mul.Tensor": "its region can't be run: it is too large"}


def test_a_bad_setting_is_refused_at_once():
    with pytest.raises(tl.Error, match="core"), record(core=2):
        pass


@pytest.mark.filterwarnings("error:.*(is NaN in|no output needs)")
def test_warnings_about_a_regions_own_function_stay_inside():
    x = -torch.ones(8, 8)
    with record() as recording:
        assert torch.compile(lambda x: torch.log(x), backend="tilelab")(x).isnan().all()
    assert recording.report["total_us"] > 0
