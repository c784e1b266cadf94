"""Runs, lowers, emits, sweeps and tunes a function or an experiment file, and times a whole model."""

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict

from . import _core
from ._arrays import dtype_name, from_tensor, is_torch, to_tensor
from ._core import Error, Fault
from ._graph import Function, Json, plain
from ._results import Listing, ModelResult, Result

if TYPE_CHECKING:
    from typing_extensions import Unpack

FilePath: TypeAlias = str | os.PathLike[str]


class Settings(TypedDict, total=False):
    """Settings that mirror the command's flags of the same names. `symbols` mirrors --set."""

    tile: Sequence[int] | None
    cores: int | None
    buffers: int | None
    l1_depth: int | None
    fuse: bool | None
    machine: FilePath | None
    target: str | None
    cache: str | None
    symbols: Mapping[str, int] | None
    case: str | None


def overrides_of(settings: Settings) -> _core.Overrides:
    for key in settings.keys() - Settings.__optional_keys__:
        raise Error(f"unknown argument {key!r}. The settings are: {', '.join(Settings.__annotations__)}.")
    given = plain(settings)
    try:
        return _core.overrides(**given)
    except TypeError:
        raise Error(
            f"{given} has a value of the wrong type. `tile` is a list of integers, `symbols` a dict of them, "
            "`cores`, `buffers` and `l1_depth` are integers, `fuse` is a bool, and the rest is text."
        ) from None


def _suite_of(source: Function | FilePath, settings: Settings) -> _core.Suite:
    if isinstance(source, Function):
        return _core.Suite.parse(source._handle.json())
    if os.fspath(source).lower().endswith(".onnx"):
        raise Error(f"{os.fspath(source)} is a model. Give it to `model`, whose `save` writes a suite that runs here.")
    suite = _core.Suite.load(source)
    if len(names := suite.case_names()) > 1 and not settings.get("case"):
        raise Error(f"{os.fspath(source)} has {len(names)} cases. Choose one, as with case={names[0]!r}.")
    return suite


def _only_case(document: str) -> Json:
    case: Json = json.loads(document)["cases"][0]
    if "error" in case:
        raise (Fault if case["status"] == "fault" else Error)(case["error"])
    return case


def _tensors_of(inputs: Mapping[str, Any]) -> dict[str, _core.Tensor]:
    tensors = {}
    for name, array in inputs.items():
        try:
            tensors[name] = to_tensor(array)
        except Error as error:
            raise Error(f"inputs[{name!r}]: {error}") from None
    return tensors


def _symbols_of(function: Function, tensors: dict[str, _core.Tensor]) -> dict[str, int]:
    """Binds symbols from the inputs' shapes. The simulator reports lengths that disagree, with both shapes."""
    if tensors.keys() != function.inputs.keys():
        raise Error(
            f"inputs: {list(tensors)} are given, but {function.name!r} has {list(function.inputs)}. "
            "Give them all, or none for random data."
        )
    return {
        symbol: length
        for name, tensor in tensors.items()
        for symbol, length in zip(function.inputs[name]["shape"], tensor.shape, strict=False)
        if isinstance(symbol, str)
    }


def _prepared(
    source: Function | FilePath, inputs: Mapping[str, Any] | None, settings: Settings
) -> tuple[_core.Suite, _core.Overrides, dict[str, _core.Tensor]]:
    suite = _suite_of(source, settings)
    tensors = _tensors_of(inputs or {})
    if tensors and isinstance(source, Function):
        settings = {**settings, "symbols": {**_symbols_of(source, tensors), **(settings.get("symbols") or {})}}
    return suite, overrides_of(settings), tensors


def execute(
    source: Function | FilePath,
    inputs: Mapping[str, Any] | None,
    settings: Settings,
    tunes: bool = False,
    flags: tuple[bool, bool, int, float | None] = (False, True, 0, None),
    files: tuple[FilePath | None, FilePath | None, FilePath | None] = (None, None, None),
) -> Result:
    """Runs or tunes one case, and leaves its warnings in the report. `flags` and `files` go to `_core.run`."""
    suite, overrides, tensors = _prepared(source, inputs, settings)
    document, text, outputs = _core.run(suite, overrides, tunes, tensors, *flags, *(file or "" for file in files))
    report = _only_case(document)
    as_torch = any(map(is_torch, (inputs or {}).values()))
    return Result(
        report,
        text,
        lambda page: _core.run(suite, overrides, tunes, tensors, *flags, "", page, ""),
        {name: from_tensor(outputs[name], as_torch) for name in report["outputs"] if name in outputs},
    )


def _with_warnings(result: Result) -> Result:
    for warning in result.report["warnings"]:
        warnings.warn(warning, stacklevel=3)
    return result


def run(
    source: Function | FilePath,
    inputs: Mapping[str, Any] | None = None,
    *,
    timing_only: bool = False,
    verify: bool = True,
    threads: int = 0,
    trace: FilePath | None = None,
    html: FilePath | None = None,
    **settings: "Unpack[Settings]",
) -> Result:
    """Lowers, simulates and checks against the reference.

    `inputs` are NumPy arrays or torch tensors, whose shapes bind the symbols. Without them, the data is random.
    """
    return _with_warnings(
        execute(source, inputs, settings, False, (timing_only, verify, threads, None), (trace, html, None))
    )


def tune(
    source: Function | FilePath,
    inputs: Mapping[str, Any] | None = None,
    *,
    budget: float | None = None,
    threads: int = 0,
    save: FilePath | None = None,
    trace: FilePath | None = None,
    html: FilePath | None = None,
    **settings: "Unpack[Settings]",
) -> Result:
    """Searches for the fastest schedule, and runs it on `inputs`. Without `inputs`, only times it.

    Each setting fixes a part of the schedule. `budget` is the search's limit in seconds.
    """
    return _with_warnings(
        execute(source, inputs, settings, True, (not inputs, True, threads, budget), (trace, html, save))
    )


def lower(
    source: Function | FilePath,
    *,
    all: bool = False,
    save: FilePath | None = None,
    unroll: bool = False,
    **settings: "Unpack[Settings]",
) -> Listing:
    """Lists the kernels, with their loops or `all` micro-ops. `save` writes the program, with `unroll` in full."""
    document, text = _core.lower(_suite_of(source, settings), overrides_of(settings), all, save or "", unroll)
    return Listing(_only_case(document), text)


def emit(
    source: Function | FilePath,
    out: FilePath,
    inputs: Mapping[str, Any] | None = None,
    *,
    data_limit: int = 256,
    **settings: "Unpack[Settings]",
) -> Json:
    """Writes the kernels as source for the chip into the folder `out`, and gives their report.

    The folder's check runs the kernels on `inputs` or random data, unless data and results exceed `data_limit` MiB.
    """
    suite, overrides, tensors = _prepared(source, inputs, settings)
    report = _only_case(_core.emit(suite, overrides, out, tensors, data_limit))
    for warning in report["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return report


def sweep(
    function: Function,
    *,
    tile: Sequence[Sequence[int]] | None = None,
    tile_grid: Sequence[Sequence[int]] | None = None,
    cores: Sequence[int] | None = None,
    buffers: Sequence[int] | None = None,
    machine: Sequence[FilePath] | None = None,
    symbols: Mapping[str, Sequence[int] | int] | None = None,
    fuse: bool | None = None,
    cache: str | None = None,
    target: str | None = None,
    verify: bool = False,
    threads: int = 0,
) -> list[Json]:
    """Times every combination of the lists, and gives a dict for each, as `pandas.DataFrame` takes them."""
    swept = {name: [values] if isinstance(values, int) else values for name, values in (symbols or {}).items()}
    grid = plain(
        {
            "tile": tile,
            "tile_grid": tile_grid,
            "cores": cores,
            "buffers": buffers,
            "machine": machine,
            "symbols": swept or None,
        }
    )
    suite = _core.Suite.parse(json.dumps({**function.experiment(), "sweep": grid or None}))
    overrides = overrides_of({"fuse": fuse, "cache": cache, "target": target})
    return list(_only_case(_core.sweep(suite, overrides, verify, threads))["points"])


def time_graph(
    graph: _core.ModelGraph,
    settings: Settings,
    tunes: bool = False,
    threads: int = 0,
    save: FilePath | None = None,
    csv: FilePath | None = None,
    html: FilePath | None = None,
) -> ModelResult:
    overrides = overrides_of(settings)
    document, text = _core.time_model(graph, overrides, tunes, threads, save or "", csv or "", html or "")
    report = json.loads(document)
    for region in report["failed_regions"]:
        warnings.warn(f"the total is too low, as {region['name']} can't be lowered: {region['error']}", stacklevel=3)
    return ModelResult(report, text, lambda page: _core.time_model(graph, overrides, tunes, threads, "", "", page))


def model(
    path: FilePath,
    *,
    dtype: Any = None,
    tune: bool = False,
    threads: int = 0,
    save: FilePath | None = None,
    csv: FilePath | None = None,
    html: FilePath | None = None,
    **settings: "Unpack[Settings]",
) -> ModelResult:
    """Times a whole ONNX model, and ranks its regions. `dtype` is for the model's floats.

    Warns of each region that can't be lowered, and reports the rest.
    """
    graph = _core.load_onnx(path, overrides_of(settings), "" if dtype is None else dtype_name(dtype))
    return time_graph(graph, settings, tune, threads, save, csv, html)
