// The module tilelab._core. Graphs and reports cross as JSON text, and tensors as bytes; the package gives them their
// Python form.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <future>
#include <tilelab/interruption.hpp>
#include <tilelab/listing.hpp>
#include <tilelab/onnx.hpp>
#include <tilelab/plugin.hpp>
#include <tilelab/sweep.hpp>
#include <tilelab/tune.hpp>
#include <tilelab/version.hpp>

namespace nb = nanobind;

namespace tilelab {
namespace {

using Path = std::filesystem::path;
using Lengths = std::vector<int64_t>;

/// The built-in operators and those of the plugins. The GIL guards it.
Registry& known_operators() {
  static Registry operators = builtin_operators();
  return operators;
}

/// Runs `work` without the GIL. Python handles signals only on its main thread, so that one watches for Ctrl-C.
template <typename Work>
auto interruptibly(const Work& work) {
  std::atomic<bool> stop = false;
  auto result = std::async(std::launch::async, [&] {
    const Interruption interruption(&stop);
    return work();
  });
  while (!stop) {
    {
      const nb::gil_scoped_release released;
      if (result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready) break;
    }
    stop = PyErr_CheckSignals() != 0;
  }
  if (!stop) return result.get();
  {
    const nb::gil_scoped_release released;
    result.wait();
  }
  throw nb::python_error();
}

Lengths lengths_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

Tensor tensor_of(const nb::ndarray<const std::uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>& bytes,
                 const Lengths& shape, std::string_view dtype) {
  Tensor tensor(TensorType(Shape(shape), parse_dtype(dtype)));
  if (bytes.size() != tensor.bytes().size()) throw InternalError("an array's bytes don't match its shape");
  std::ranges::copy(std::as_bytes(std::span(bytes.data(), bytes.size())), tensor.mutable_bytes().begin());
  return tensor;
}

nb::ndarray<nb::numpy, std::uint8_t> bytes_of(const Tensor& tensor) {
  auto* const owned = new Tensor(tensor.logical());
  const nb::capsule owner(owned, [](void* pointer) noexcept { delete static_cast<Tensor*>(pointer); });
  return {owned->mutable_bytes().data(), {owned->bytes().size()}, owner};
}

Overrides overrides_of(std::optional<Lengths> tile, std::optional<int> cores, std::optional<int> buffers,
                       std::optional<bool> fuse, const std::optional<Path>& machine,
                       const std::optional<std::string>& cache, Bindings symbols, std::vector<std::string> cases) {
  Overrides overrides{
      .cases = std::move(cases),
      .schedule = {.tile = std::move(tile).value_or(Lengths()), .cores = cores, .buffers = buffers, .fuse = fuse},
      .symbols = std::move(symbols)};
  if (machine) overrides.machine = Machine::find(machine->string());
  if (cache) overrides.cache = parse_cache(*cache);
  return overrides;
}

/// The JSON report, the text, and the outputs.
using Ran = std::tuple<std::string, std::string, Tensors>;

Ran run_or_tune(const Suite& suite, const Overrides& overrides, bool tunes, Tensors tensors, bool timing_only,
                bool verify, int threads, std::optional<double> budget, const std::optional<Path>& trace,
                const std::optional<Path>& html, const std::optional<Path>& save) {
  const RunOptions options{.timing_only = timing_only,
                           .verify = verify,
                           .threads = threads,
                           .trace = trace.value_or(""),
                           .html = html.value_or(""),
                           .tensors = std::move(tensors),
                           .keeps_outputs = true,
                           .search = {.seconds = budget}};
  return interruptibly([&] {
    const std::vector<CaseReport> reports =
        tunes ? tune(suite, overrides, options, save.value_or("")) : run(suite, overrides, options);
    Tensors outputs;
    for (const OutputReport& output : reports.front().outputs) {
      if (output.tensor) outputs.emplace(output.name, *output.tensor);
    }
    return Ran(to_json(reports), to_text(reports), std::move(outputs));
  });
}

void bind_graphs(nb::module_& module) {
  module.def("operators", [] { return to_json(known_operators()); });
  module.def("load_plugin", [](const Path& path) { load_plugin(known_operators(), path); });
  module.def("dtype_name", [](std::string_view name) { return to_string(parse_dtype(name)); });
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::new_(&tensor_of))
      .def_prop_ro("shape", [](const Tensor& tensor) { return lengths_of(tensor.shape()); })
      .def_prop_ro("dtype", [](const Tensor& tensor) { return to_string(tensor.dtype()); })
      .def("bytes", &bytes_of);
  nb::class_<Suite>(module, "Suite")
      .def_static("parse", [](std::string_view json) { return Suite::parse(json, known_operators()); })
      .def_static("load", [](const Path& path) { return Suite::load(path, known_operators()); })
      .def("case_names", &Suite::case_names)
      .def("result_type", [](const Suite& suite) {
        const TensorType type = suite.result_type();
        return std::tuple(lengths_of(type.shape()), lengths_of(type.padded_shape()), to_string(type.dtype()),
                          to_string(type.layout()));
      });
}

void bind_runs(nb::module_& module) {
  const auto optional = nb::arg().none();
  nb::class_<Overrides>(module, "Overrides")
      .def(nb::new_(&overrides_of), optional, optional, optional, optional, optional, optional, nb::arg(), nb::arg());
  module.def("run", &run_or_tune, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), optional,
             optional, optional, optional);
  module.def(
      "lower",
      [](const Suite& suite, const Overrides& overrides, bool all, const std::optional<Path>& save, bool unroll) {
        Listing both = interruptibly(
            [&] { return listing(suite, overrides, {.all = all, .save = save.value_or(""), .unroll = unroll}); });
        return std::pair(std::move(both.json), std::move(both.text));
      },
      nb::arg(), nb::arg(), nb::arg(), optional, nb::arg());
  module.def("sweep", [](const Suite& suite, const Overrides& overrides, bool verify, int threads) {
    return interruptibly([&] { return to_json(sweep(suite, overrides, {.verify = verify, .threads = threads})); });
  });
}

void bind_models(nb::module_& module) {
  const auto optional = nb::arg().none();
  nb::class_<ModelGraph>(module, "ModelGraph")
      .def(nb::new_(
          [](std::string name) { return ModelGraph{.name = std::move(name), .operators = known_operators()}; }))
      .def_static(
          "load_onnx",
          [](const Path& path, const Bindings& symbols, const std::optional<std::string>& dtype) {
            return interruptibly([&] {
              return load_onnx(path, {symbols, dtype ? std::optional(parse_dtype(*dtype)) : std::nullopt});
            });
          },
          nb::arg(), nb::arg(), optional)
      .def("add_output", [](ModelGraph& model, std::string tensor) { model.outputs.push_back(std::move(tensor)); })
      .def(
          "add_node",
          [](ModelGraph& model, std::string name, std::string op, std::vector<std::string> inputs,
             std::vector<std::string> outputs, std::string dtype, std::optional<Lengths> shape, std::string experiment,
             std::string reason) {
            const NodeStatus status = !experiment.empty() ? NodeStatus::timed
                                      : reason.empty()    ? NodeStatus::constant
                                                          : NodeStatus::left_out;
            model.nodes.push_back({std::move(name), std::move(op), std::move(inputs), std::move(outputs),
                                   std::move(dtype), std::move(shape), status, std::move(reason), "",
                                   std::move(experiment)});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), optional, nb::arg(), nb::arg());
  module.def(
      "time_model",
      [](ModelGraph model, const Overrides& overrides, bool tunes, int threads, const std::optional<Path>& save,
         const std::optional<Path>& csv, const std::optional<Path>& html) {
        return interruptibly([&] {
          const ModelReport report = time_model(
              std::move(model), overrides, {tunes, threads, save.value_or(""), csv.value_or(""), html.value_or("")});
          return std::pair(to_json(report), to_text(report));
        });
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg(), optional, optional, optional);
}

}  // namespace
}  // namespace tilelab

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares the parameter
NB_MODULE(_core, module) {
  const nb::exception<tilelab::Error> error(module, "Error", PyExc_ValueError);
  const nb::exception<tilelab::Fault> fault(module, "Fault", PyExc_RuntimeError);
  nb::set_leak_warnings(false);  // PyTorch's caches keep compiled graphs until after the module has gone
  module.attr("version") = tilelab::version();
  tilelab::bind_graphs(module);
  tilelab::bind_runs(module);
  tilelab::bind_models(module);
}
