"""The package as users call it: builders, tensors in and out, reports, errors and Ctrl-C."""

import ast
import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import tilelab as tl

DTYPES = [np.float32, np.float16, ml_dtypes.bfloat16, np.int8, np.uint16, np.int32, np.int64, np.bool_]
NODE_TESTS = Path("/usr/share/libonnx-testdata/data/node")


def padded_rows():
    function = tl.Function("rows")
    function.output("y", tl.pad(function.input("x", ("h", 40), "fp16"), (1, -2), value=3) * 2)
    return function


@pytest.mark.parametrize("seed", range(24))
def test_any_view_of_any_dtype_keeps_its_elements(seed):
    random = np.random.default_rng(seed)
    dtype = DTYPES[seed % len(DTYPES)]
    whole = random.integers(0, 100, random.integers(0 if seed % 7 == 6 else 1, 9, 3)).astype(dtype)
    x = whole.transpose(random.permutation(3))[::-1, :, ::2]
    function = tl.Function("f")
    function.output("y", tl.pad(function.input("x", x.shape, dtype), [(1, 0), (0, 2)]))
    result = tl.run(function, {"x": x})
    assert result.verified and result.outputs["y"].dtype == dtype
    assert np.array_equal(result.outputs["y"], np.pad(x, [(0, 0), (1, 0), (0, 2)]))


def test_big_endian_and_rank_0_arrays_are_read_by_value():
    function = tl.Function("f")
    x, fill = function.input("x", (3,), "int32"), function.input("fill", (), "int32")
    function.output("y", tl.pad(x, (0, 1), value=fill))
    inputs = {"x": np.array([1, 2, 3], ">i4"), "fill": np.int32(7)}
    assert tl.run(function, inputs).outputs["y"].tolist() == [1, 2, 3, 7]


def test_builders_take_inputs_then_attributes():
    function = tl.Function("f")
    x = function.input("x", (2, 3), "fp32")
    joined = tl.concat([x, 1 - x], 0)
    assert joined.shape == (4, 3) and tl.concat(x, x, x, axis=1).shape == (2, 9)
    function.output("y", tl.cast(tl.where(joined > 0, joined, float("-inf")), np.float16))
    function.output("same", x)
    data = np.arange(6, dtype=np.float32).reshape(2, 3)
    outputs = tl.run(function, {"x": data}).outputs
    both = np.concatenate([data, 1 - data])
    assert np.array_equal(outputs["y"], np.where(both > 0, both, -np.inf)) and outputs["y"].dtype == np.float16
    assert np.array_equal(outputs["same"], data)


def test_an_output_may_take_a_name_that_an_op_was_given_automatically():
    function = tl.Function("f")
    first = tl.neg(function.input("x", (2,), "fp32"))
    name = first.name
    function.output(name, first + 1)
    assert tl.run(function, {"x": np.ones(2, np.float32)}).outputs[name].tolist() == [0, 0]


def test_equality_compares_elements():
    function = tl.Function("f")
    x = function.input("x", (3,), "fp32")
    function.output("y", tl.where(x != 0, x, 7))
    function.output("z", x == 2)
    outputs = tl.run(function, {"x": np.array([0, 1, 2], np.float32)}).outputs
    assert outputs["y"].tolist() == [7, 1, 2] and outputs["z"].tolist() == [False, False, True]


def test_tensors_in_place_of_attributes_go_in_the_order_of_the_attributes():
    function = tl.Function("f")
    x = function.input("inf", (3,), "fp32")
    function.output("y", tl.clip(x * 2, max=x + 1, min=tl.clip(x, 0.5, float("inf"))))
    assert tl.run(function, {"inf": np.array([0, 1, 2], np.float32)}).outputs["y"].tolist() == [0.5, 2, 3]


def test_a_region_that_fails_is_a_warning():
    with pytest.warns(UserWarning, match="the total is too low"):
        result = tl.model(NODE_TESTS / "test_relu" / "model.onnx", tile=(0,))
    assert not result.report["complete"]


def test_a_search_without_time_keeps_the_default():
    report = tl.tune(padded_rows(), symbols={"h": 300}, budget=0).report
    assert report["cycles"] == report["tuning"]["default_cycles"] and not report["tuning"]["complete"]


def test_the_stubs_are_those_of_the_registry():
    stubs = ast.parse((Path(tl.__file__).parent / "ops.pyi").read_text())
    assert [node.name for node in stubs.body if isinstance(node, ast.FunctionDef)] == tl.ops.__all__
    assert "reflect" in tl.pad.__doc__


def test_saved_files_run_alike(tmp_path):
    padded_rows().save(tmp_path / "rows.json")
    tuned = tl.tune(tmp_path / "rows.json", symbols={"h": 300}, save=tmp_path / "tuned.json")
    assert tl.run(tmp_path / "tuned.json").report["cycles"] == tuned.report["cycles"]
    points = tl.sweep(padded_rows(), symbols={"h": 300}, tile=[[8, 39], [64, 39]], buffers=[1, 2])
    assert len(points) == 4 and tuned.report["cycles"] <= min(point["cycles"] for point in points)
    listing = tl.lower(padded_rows(), symbols={"h": 300}, tile=(8, 39))
    assert listing.report["kernels"][0]["tile"] == [8, 39] and "COPY_IN" in str(listing)


def test_a_model_is_ranked_and_shows_its_page():
    result = tl.model(NODE_TESTS / "test_softmax_axis_1" / "model.onnx", dtype="bf16")
    assert [(node["dtype"], node["status"]) for node in result.report["nodes"]] == [("bf16", "timed")]
    page = result._repr_html_()
    assert page.count("<") == 2 and result.report["regions"][0]["name"] in page


def test_the_onnx_reader_works_without_the_symbols_that_the_command_exports():
    result = tl.model(NODE_TESTS / "test_layer_normalization_2d_axis1" / "model.onnx")
    assert [node["op"] for node in result.report["nodes"]] == ["LayerNormalization"]


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: tl.run(padded_rows()), "symbols"),
        (lambda: tl.run(padded_rows(), tiles=(4, 4)), "'tiles'"),
        (lambda: tl.run(padded_rows(), cores="all"), "wrong type"),
        (lambda: tl.run(padded_rows(), {"z": np.ones((2, 40), np.float16)}), r"\['z'\]"),
        (lambda: tl.run(padded_rows(), {"x": np.ones((2, 41), np.float16)}), "41"),
        (lambda: tl.run(padded_rows(), {"x": np.ones((2, 40))}), "float64"),
        (lambda: tl.run(padded_rows(), {"x": np.ones((2, 40), np.float16)}, timing_only=True), "timing_only"),
        (lambda: tl.run(tl.Function("empty")), "no output"),
        (lambda: tl.run("net.onnx"), "`model`"),
        (lambda: tl.pad(tl.Function("f").input("x", (4,), "fp32"), [(1, 1), 2]), "pad.pads: .* pairs"),
        (lambda: tl.pad(tl.Function("f").input("x", (4,), "fp32"), (1, 1.5)), "an integer, not 1.5"),
        (lambda: tl.Function("f").input("x", ("h",), "fp32").shape, "depends on a symbol"),
        (lambda: tl.relu(np.ones(3)), "Function.input"),
        (lambda: tl.pad(tl.Function("f").input("x", (4,), "fp32"), pad=(1, 1)), "pads, "),
        (lambda: tl.exp(tl.Function("f").input("x", (4,), "int8")), "^exp"),
    ],
)
def test_a_mistake_is_an_error_that_names_no_flag(mistake, words):
    with pytest.raises(tl.Error, match=words) as raised:
        mistake()
    assert "--" not in str(raised.value)


def test_ctrl_c_stops_a_long_call():
    # A shell's background job starts with SIGINT ignored, and the sweep would then run for days.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread runs only if the call has released the GIL.
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    sizes = list(range(1, 40))
    with pytest.raises(KeyboardInterrupt):
        tl.sweep(padded_rows(), symbols={"h": range(10**7, 10**7 + 500)}, tile_grid=[sizes, sizes])
    assert tl.run(padded_rows(), symbols={"h": 2}).verified


def test_importing_it_leaves_torch_alone():
    program = "import json, sys, tilelab; print(json.dumps('torch' in sys.modules))"
    assert json.loads(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout) is False


def test_torch_can_be_imported_second():
    assert subprocess.run([sys.executable, "-c", "import tilelab, torch"], check=False).returncode == 0


def test_emit_binds_symbols_and_gives_the_targets_cycles(tmp_path):
    f = tl.Function("shift")
    f.output("y", tl.pad(f.input("x", ("n", 40), "fp32"), (1, 0)))
    report = tl.emit(f, tmp_path / "shift", {"x": np.ones((6, 40), np.float32)})
    assert report["cycles"] == tl.run(f, symbols={"n": 6}, target="pto", timing_only=True).report["cycles"]
    assert "shift_kernel0" in (tmp_path / "shift/kernels.cpp").read_text()
    assert (tmp_path / "shift/data.bin").stat().st_size == 6 * (40 + 41) * 4


def test_an_input_may_be_donated():
    function = tl.Function("step")
    function.output("y", -function.input("x", (4,), "fp32", donate=True))
    assert function.experiment()["inputs"]["x"]["donate"] is True


def test_an_unknown_op_is_told_its_name_here():
    for module in (tl, tl.ops):
        with pytest.raises(AttributeError, match="reduce_sum"):
            _ = module.sum
    with pytest.raises(AttributeError, match='"softmax"'):
        _ = tl.Softmax


def test_the_wheel_carries_its_libraries():
    folder = Path(tl.__file__).parent
    for binary in (folder / "bin/tilelab", folder / "lib/libtilelab_onnx_reader.so"):
        found = subprocess.run(["ldd", binary], capture_output=True, text=True, check=True).stdout
        outside = {
            line.split(".so")[0].strip() for line in found.splitlines() if "=>" in line and str(folder) not in line
        }
        assert outside <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
