"""Under torch.compile a program means what it means in eager mode, and is timed as its tensors are stored."""

import itertools
import random

import pytest
import torch
import torch.nn.functional as F

import tilelab as tl
from tilelab.torch import record

pytestmark = pytest.mark.filterwarnings("ignore:the chip can't run this program")


@pytest.fixture(autouse=True)
def fresh_compiler():
    torch.compiler.reset()
    torch.manual_seed(0)


def compiled(function, **options):
    return torch.compile(function, backend="tilelab", **options)


def recorded(function, *inputs):
    with record() as recording:
        results = compiled(function, dynamic=False)(*inputs)
    assert [node["op"] for node in recording.report["nodes"] if node["status"] == "left_out"] == []
    return results, recording.report


def assert_same(got, want):
    torch.testing.assert_close(got, want, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_number_is_rounded_where_eager_mode_rounds_it(dtype):
    def function(x, y, scalar):
        return {
            "sums": [x + 0.1, x - 0.1, 0.1 - x, x + 257, x + 1e6, x + scalar],
            "scaled": [torch.add(x, y, alpha=0.1), torch.sub(x, 0.7, alpha=0.3), torch.rsub(x, 0.7, alpha=3)],
            "products": [x * 0.1, x / 0.1, 0.1 / x, torch.div(0.1, x), x * scalar, scalar * x, scalar / x],
            "comparisons": [x == 0.1, x > 0.1, x <= 0.1, x < 1e6],
            "choices": [torch.where(y > 0, x, 0.1), x.clamp(0.1, 0.7), F.leaky_relu(x, 0.1), F.softshrink(x, 0.1)],
            "powers": [x**2, x**3, x**-1],
        }

    x, y = (torch.randn(2, 1024) * 3).to(dtype)
    x[0] = 0.1
    inputs = x, y, torch.tensor(0.1)
    assert_same(recorded(function, *inputs)[0], function(*inputs))


def test_an_exponent_is_rounded_to_the_dtype():
    x = torch.tensor([1000.0, 30000.0], dtype=torch.bfloat16)
    assert_same(recorded(lambda x: x**1.7, x)[0], x**1.7)


def test_small_results_keep_their_digits():
    def function(small, negative):
        return small.log1p(), small.expm1(), small.tanh(), F.softplus(negative), F.softplus(negative, beta=2)

    inputs = torch.tensor([1e-30, -1e-8, 1e-4]), torch.tensor([-40.0, -17.0, 25.0])
    torch.testing.assert_close(recorded(function, *inputs)[0], function(*inputs), rtol=2e-5, atol=0)


def test_a_number_that_changes_between_calls_is_rounded_too():
    x, function = torch.randn(1024).bfloat16(), compiled(lambda x, number: (x - number, x * number))
    for number in (0.1, 0.3, 0.7):
        assert_same(function(x, number), (x - number, x * number))


@pytest.mark.parametrize("dtype", [torch.int8, torch.uint8, torch.int16])
def test_integers_wrap(dtype):
    def function(x, floats):
        return x + 70_000, x * 300, x == -1, x < 300, floats.to(dtype)

    inputs = torch.arange(-130, 130).to(dtype), torch.tensor([300.5, -3.0, 70_000.0])
    assert_same(recorded(function, *inputs)[0], function(*inputs))


def test_a_mean_casts_its_result_and_other_reductions_their_input():
    def function(x):
        return [reduce(x, 1, dtype=torch.float16) for reduce in (torch.mean, torch.sum, torch.softmax)]

    x = torch.tensor([[70_000.0, -69_000.0], [2049.0, -2048.0]])
    got, _ = recorded(function, x)
    assert got[0].tolist() == [500, 0.5]
    assert_same(got, function(x))


def test_random_ops_draw_the_same_numbers():
    def function(x):
        return torch.bernoulli(x), F.dropout(x + 1), torch.rand_like(x * 2) - torch.rand(64)

    def seeded(function):
        torch.manual_seed(1)
        return function(torch.full((64,), 0.5))

    assert_same(seeded(compiled(function)), seeded(function))


def write_to_a_column(x):
    y = x @ x.t()
    column = y[:, :1]
    if x.sum() > 0:
        column.zero_()
    return (y,)


def write_to_a_half(x):
    y = x * 2
    top, bottom = y[:2], y[2:]
    torch._dynamo.graph_break()
    top.add_(bottom)
    return y, bottom


def views_of_a_result_of_pytorch(x):
    y = x.cumsum(1)
    return y[1:], y.view(-1), y.t()[::2]


def views_of_a_hidden_result(x):
    y = x + 1
    return y[0], y[0], y.detach().chunk(2)[1], y.t()[0], y[1:].as_strided((2, 2), (1, 3), 0)


def views_of_the_input(x):
    x[1:].add_(1)
    return x.t(), x[2], F.dropout(x, training=False)


def copies(x):
    y = x + 1
    return y, y.clone(), x.clone(), x.t().reshape(-1), F.pad(x, (0, 0)), F.pad(x, (-1, 0)), x.roll(0, 0)


@pytest.mark.parametrize("mode", ["static", "dynamic", "training"])
@pytest.mark.parametrize(
    "function",
    [
        write_to_a_column,
        write_to_a_half,
        views_of_a_result_of_pytorch,
        views_of_a_hidden_result,
        views_of_the_input,
        copies,
    ],
)
def test_a_write_shows_in_the_same_tensors(function, mode):
    def history(function):
        x = torch.arange(24.0).reshape(4, 6).requires_grad_(mode == "training").clone()
        tensors = [x, *function(x)]
        seen = []
        for written in tensors:
            written.detach().add_(1)
            seen += [tensor.clone() for tensor in tensors]
        return seen

    assert_same(history(compiled(function, dynamic=mode == "dynamic")), history(function))


@pytest.mark.parametrize("order", [(0, 2, 3, 1), *random.Random(0).sample(list(itertools.permutations(range(4))), 3)])
def test_results_have_eagers_strides(order):
    def function(x, y):
        return {
            "elementwise": [x + y, y + x, x * y[0, :, :1, :1], x.half(), x.contiguous(), torch.ones_like(x)],
            "pads": [F.pad(x, (1, 2, -1, 1), mode) for mode in ("constant", "reflect", "replicate", "circular")],
            "moves": [torch.cat([x, x], 1), x.flip(1), x.roll((1, -7), (1, 3)), x.roll(5), F.channel_shuffle(x, 2)],
            "reshapes": [x.flatten(2) * 2, x.flatten(1) * 2, x[:, 1] * 2, x.slice_scatter(y[:, ::2], 1, step=2)],
            "reductions": [x.sum(1), x.mean((2, 3), keepdim=True), x.softmax(1), F.layer_norm(x, (6,))],
            "batch norm": F.batch_norm(x, None, None, training=True),
        }

    y = torch.randn(2, 4, 5, 6)
    x = torch.empty_permuted(y.shape, order).normal_()
    torch.testing.assert_close(recorded(function, x, y)[0], function(x, y), check_stride=True)


def test_channels_last_takes_the_time_of_the_same_work_on_its_storage():
    def on_image(x, bias):
        return F.pad(torch.cat([x, x], 1)[:, 2:] + bias.view(-1, 1, 1), (1, 1, 1, 1)).relu().mean((2, 3))

    def on_storage(x, bias):
        return F.pad(torch.cat([x, x], 3)[..., 2:] + bias, (0, 0, 1, 1, 1, 1)).relu().mean((1, 2))

    stored, bias = torch.randn(2, 7, 7, 256), torch.randn(510)
    got, report = recorded(on_image, stored.permute(0, 3, 1, 2), bias)
    want, expected = recorded(on_storage, stored, bias)
    torch.testing.assert_close(got, want)
    assert report["total_us"] == pytest.approx(expected["total_us"], rel=0.02)


def test_a_change_of_memory_format_is_timed_as_a_permute():
    x, function = torch.randn(2, 64, 9, 9), tl.Function("move")
    function.output("y", tl.permute(function.input("x", x.shape, "fp32"), (0, 2, 3, 1)))
    _, report = recorded(lambda x: x.contiguous(memory_format=torch.channels_last), x)
    assert report["total_us"] == pytest.approx(tl.run(function, timing_only=True).report["time_us"])


@pytest.mark.parametrize("mode", ["circular", "reflect", "replicate"])
def test_a_pad_is_one_node(mode):
    x, function = torch.randn(2, 3, 20, 20), tl.Function("pad")
    function.output("y", tl.pad(function.input("x", x.shape, "fp32"), (2, -1, 1, 3), mode=mode))
    got, report = recorded(lambda x: F.pad(x, (2, -1, 1, 3), mode), x)
    assert_same(got, F.pad(x, (2, -1, 1, 3), mode))
    assert len(report["nodes"]) == 1
    assert report["total_us"] == pytest.approx(tl.run(function, timing_only=True).report["time_us"])


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("pads", [(2, 1, 0, 3), (5, 5, 4, 4), (-1, 2, 1, -2), (0, 0, -1, -1)])
def test_a_circular_pad_has_eagers_gradient(pads, dynamic):
    x, pad = torch.randn(2, 3, 4, 5, requires_grad=True), torch.nn.CircularPad2d(pads)
    weights = torch.randn_like(pad(x))
    got, want = (torch.autograd.grad(f(x), x, weights) for f in (compiled(lambda x: pad(x), dynamic=dynamic), pad))
    torch.testing.assert_close(got, want)


def test_a_circular_pad_works_under_torch_func():
    function = torch.func.vmap(torch.func.grad(lambda x: F.pad(x, (1, 2), "circular").square().sum()))
    x = torch.randn(2, 3, 5)
    torch.testing.assert_close(compiled(function)(x), function(x))
