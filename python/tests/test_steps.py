"""Products, pools and indexing under torch.compile, and whole steps under estimate."""

import pytest
import torch
import torch.nn.functional as F

import tilelab
import tilelab.torch

sdpa = F.scaled_dot_product_attention
INDICES = torch.tensor([[2, 0, 2], [1, 3, 0]])
IMAGE = (2, 4, 9, 8)

# Each entry is a function, and the shapes of its arguments.
TRAINED = {
    "linear": (F.linear, (3, 5, 20), (7, 20), (7,)),
    "addmm": (lambda c, a, b: torch.addmm(c, a, b, alpha=2, beta=0.5), (5, 1), (5, 20), (20, 7)),
    "bmm": (lambda a, b: a.mT @ b, (2, 9, 5), (2, 9, 6)),
    "conv": (lambda x, w, b: F.conv2d(x, w, b, (2, 1), (1, 2), (1, 2), 2), IMAGE, (6, 2, 3, 2), (6,)),
    "pointwise": (F.conv2d, IMAGE, (5, 4, 1, 1)),
    "depthwise": (lambda x, w: F.conv2d(x, w, None, 2, 1, groups=4), IMAGE, (4, 1, 3, 3)),
    "conv1d": (lambda x, w: F.conv1d(x, w, stride=3, padding=4), (2, 3, 17), (5, 3, 2)),
    "transposed": (lambda x, w: F.conv_transpose2d(x, w, None, 2, 1, 1, 2), IMAGE, (4, 3, 3, 3)),
    "max_pool": (lambda x: F.max_pool2d(x, 3, 2, 1, ceil_mode=True), IMAGE),
    "avg_pool": (lambda x: F.avg_pool2d(x, 3, 2, 1, ceil_mode=True), IMAGE),
    "avg_pool_inside": (lambda x: F.avg_pool2d(x, 3, 2, 1, count_include_pad=False), IMAGE),
    "attention": (sdpa, (2, 2, 9, 8), (2, 2, 11, 8), (2, 2, 11, 8)),
    "causal": (lambda *qkv: sdpa(*qkv, is_causal=True, enable_gqa=True), (1, 4, 9, 8), (1, 2, 9, 8), (1, 2, 9, 8)),
    "embedding": (lambda table: F.embedding(INDICES, table), (5, 6)),
    "index": (lambda x: x[:, INDICES, -1 - INDICES], IMAGE),
    "loss": (lambda x: F.cross_entropy(x, INDICES.flatten()), (6, 5)),
    "cumsum": (lambda x: x.cumsum(2).repeat(2, 1, 1, 3).sin(), IMAGE),
    "max": (lambda x: x.max(1).values, IMAGE),
}
INFERRED = {
    "nearest": (lambda x: F.interpolate(x, (13, 16)), IMAGE),
    "bilinear": (lambda x: F.interpolate(x, scale_factor=1.5, mode="bilinear"), IMAGE),
    "corners": (lambda x: F.interpolate(x, (4, 20), mode="bilinear", align_corners=True), IMAGE),
    "argmax": (lambda x: x.argmax() + x.argmin(1), IMAGE),
    "any": (lambda x: (x > 1).any(2), IMAGE),
}


def left_out(report):
    return {node["op"]: node["reason"] for node in report["nodes"] if node["status"] == "left_out"}


@pytest.mark.parametrize("name", [*TRAINED, *INFERRED])
def test_values_and_gradients_are_eager_modes(name):
    function, *shapes = {**TRAINED, **INFERRED}[name]
    torch.manual_seed(0)
    torch.compiler.reset()
    arguments = [torch.randn(shape, requires_grad=name in TRAINED) for shape in shapes]

    def results_of(run):
        result = run(*arguments)
        weights = torch.linspace(-1, 2, result.numel()).view(result.shape)
        return result, torch.autograd.grad(result, arguments, weights) if name in TRAINED else ()

    with tilelab.torch.record() as recording:
        got = results_of(torch.compile(lambda *given: function(*given), backend="tilelab"))
    torch.testing.assert_close(got, results_of(function), rtol=1e-4, atol=1e-4)
    assert recording.verified and not left_out(recording.report)


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.mix = torch.nn.Linear(256, 256, bias=False)

    def forward(self, x):
        heads = self.mix(x).unflatten(-1, (4, 64)).transpose(1, 2)
        return sdpa(heads, heads, heads, is_causal=True).transpose(1, 2).flatten(2)


def test_an_estimate_names_modules_and_lines_in_both_passes():
    with torch.device("meta"):
        model, x = torch.nn.Sequential(Block(), Block()).bfloat16(), torch.empty(2, 128, 256, dtype=torch.bfloat16)
    forward, step = (tilelab.torch.estimate(model, x, backward=backward).report for backward in (False, True))
    assert forward["complete"] and step["complete"] and forward["by_unit"]["mixed"] > 0
    assert forward["resident_bytes"] == 2 * (2 * 256 * 256 + x.numel())
    products = [node for node in step["nodes"] if node["op"] == "aten.mm.default"]
    assert [node["module"] for node in products] == ["0.mix", "1.mix", "1.mix", "1.mix", "0.mix"]
    assert all("test_steps.py:" in node["source"] for node in products)


def test_a_recording_counts_its_weights_once():
    model, x = torch.nn.Linear(512, 512, bias=False), torch.randn(1, 512)
    compiled = torch.compile(model, backend="tilelab")
    with torch.no_grad(), tilelab.torch.record() as recording:
        compiled(x)
        compiled(x)
    assert recording.report["resident_bytes"] == 4 * (512 * 512 + 512)


def test_an_estimate_refuses_what_it_cannot_train():
    with pytest.raises(tilelab.Error, match="requires a gradient"):
        tilelab.torch.estimate(torch.nn.ReLU(), torch.empty(3), backward=True)
