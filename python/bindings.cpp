// The module tilelab._core. Reports cross as JSON text, and tensors as bytes; the package gives them their Python form.
// An empty path stands for none.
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

#include <cmath>
#include <future>
#include <tilelab/elementwise.hpp>
#include <tilelab/emit.hpp>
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

using namespace nb::literals;
using Path = std::filesystem::path;
using Lengths = std::vector<int64_t>;

/// The built-in operators and the plugins' operators. The GIL guards the registry.
Registry& known_operators() {
  static Registry operators = builtin_operators();
  return operators;
}

/// Runs `work` on another thread, without the GIL. Only Python's main thread gets signals, so it watches for Ctrl-C.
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

[[noreturn]] void expected(const char* wanted, nb::handle given) {
  throw Error("", std::string("expected ") + wanted + ", not " + nb::repr(given).c_str() + ".");
}

Scalar scalar_of(nb::handle given) {
  if (std::string name; nb::try_cast(given, name)) return Scalar::named(name);
  if (int64_t whole = 0; nb::isinstance<nb::int_>(given) && nb::try_cast(given, whole)) return whole;
  if (double real = 0; nb::try_cast(given, real)) return real;
  expected("a number", given);
}

/// 2.0 counts as 2, as in a file.
int64_t integer_of(nb::handle given) {
  if (int64_t whole = 0; !nb::isinstance<nb::float_>(given) && nb::try_cast(given, whole)) return whole;
  double real = 0;
  if (!nb::try_cast(given, real) || std::trunc(real) != real || std::abs(real) >= 0x1p63) expected("an integer", given);
  return static_cast<int64_t>(real);
}

/// From one integer or symbol, a list of them, or a list of pairs.
DimList dim_list_of(nb::handle given) {
  if (std::string symbol; nb::try_cast(given, symbol)) return {Dim(symbol)};
  if (!nb::isinstance<nb::list>(given)) return {Dim(integer_of(given))};
  DimList list;
  list.paired = nb::len(given) > 0 && nb::isinstance<nb::list>(given[0]);
  for (const nb::handle item : given) {
    const DimList part = dim_list_of(item);
    if (part.paired || part.entries.size() != (list.paired ? 2 : 1)) expected("a flat list, or one of pairs", given);
    list.entries.insert(list.entries.end(), part.entries.begin(), part.entries.end());
  }
  return list;
}

/// Converts only the type. `call` checks whether the value suits the operator.
Attribute attribute_of(nb::handle given, AttributeType type) {
  if (type == AttributeType::number) return scalar_of(given);
  if (type == AttributeType::integers || type == AttributeType::integers_or_pairs) return dim_list_of(given);
  if (std::string text; nb::try_cast(given, text))
    return type == AttributeType::dtype ? Attribute(parse_dtype(text)) : text;
  return nb::isinstance<nb::bool_>(given) ? Attribute(nb::cast<bool>(given)) : integer_of(given);
}

Value call_by_name(const std::string& name, const nb::list& operands, const nb::dict& given) {
  const auto op = known_operators().find(name);
  std::vector<ValueOrNumber> inputs;
  Attributes attributes;
  std::string key = "in";
  try {
    for (const nb::handle one : operands)
      inputs.push_back(nb::isinstance<Value>(one) ? ValueOrNumber(nb::cast<Value>(one)) : scalar_of(one));
    for (const auto& [attribute, value] : given) {
      key = nb::cast<std::string>(attribute);
      attributes[key] = attribute_of(value, op->attribute(key).type);
    }
  } catch (const Error& error) {
    throw Error(name + "." + key, error.message());
  }
  return call_with(op, inputs, std::move(attributes));
}

Overrides overrides_of(Lengths tile, std::optional<int> cores, std::optional<int> buffers, std::optional<bool> fuse,
                       const std::optional<std::string>& machine, const std::optional<std::string>& cache,
                       Bindings symbols, const std::optional<std::string>& only_case,
                       const std::optional<std::string>& target, std::optional<int> l1_depth) {
  Overrides overrides{.schedule = {std::move(tile), cores, buffers, fuse, l1_depth}, .symbols = std::move(symbols)};
  if (only_case) overrides.cases = {*only_case};
  if (machine) overrides.machine = Machine::find(*machine);
  if (target) overrides.target = Machine().for_target(*target).target();
  if (cache) overrides.cache = parse_cache(*cache);
  return overrides;
}

/// The JSON report, the text, and the outputs.
using Ran = std::tuple<std::string, std::string, Tensors>;

Ran run_or_tune(const Suite& suite, const Overrides& overrides, bool tunes, Tensors tensors, bool timing_only,
                bool verify, int threads, std::optional<double> budget, const Path& trace, const Path& html,
                const Path& save) {
  const RunOptions options{.timing_only = timing_only,
                           .verify = verify,
                           .threads = threads,
                           .trace = trace,
                           .html = html,
                           .tensors = std::move(tensors),
                           .keeps_outputs = true,
                           .search = {.seconds = budget}};
  return interruptibly([&] {
    const std::vector<CaseReport> reports =
        tunes ? tune(suite, overrides, options, save) : run(suite, overrides, options);
    Tensors outputs;
    for (const OutputReport& output : reports.front().outputs) {
      if (output.tensor) outputs.emplace(output.name, *output.tensor);
    }
    return Ran(to_json(reports), to_text(reports), std::move(outputs));
  });
}

void bind_functions(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def_prop_ro("name", &Value::name)
      .def("named", &Value::named)
      .def("scheduled", [](const Value& value, const Overrides& given) { value.scheduled(given.schedule); })
      .def("type", [](const Value& value) {
        const TensorType type = value.type();
        return std::pair(lengths_of(type.shape()), to_string(type.dtype()));
      });
  nb::class_<Function>(module, "Function")
      .def(nb::init<std::string>())
      .def("input",
           [](Function& function, std::string name, std::string_view dtype, std::string_view layout,
              const nb::dict& shapes, bool donate) {
             InputOptions options{.layout = parse_layout(layout), .donate = donate};
             if (shapes.contains("padded_shape")) options.padded_shape = dim_list_of(shapes["padded_shape"]);
             return function.input(std::move(name), dim_list_of(shapes["shape"]), parse_dtype(dtype), options);
           })
      .def("output", &Function::output)
      .def("json", [](const Function& function) { return to_json(function); })
      .def("save", [](const Function& function, const Path& path) { save_experiment(path, function); });
  module.def("call", &call_by_name);
  module.def("operators", [] { return to_json(known_operators()); });
  module.def("operator_name", [](std::string_view name) { return known_operators().find(name)->name; });
  module.def("load_plugin", [](const Path& path) { load_plugin(known_operators(), path); });
  module.def("dtype_name", [](std::string_view name) { return to_string(parse_dtype(name)); });
}

void bind_runs(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::new_(&tensor_of))
      .def_prop_ro("shape", [](const Tensor& tensor) { return lengths_of(tensor.shape()); })
      .def_prop_ro("dtype", [](const Tensor& tensor) { return to_string(tensor.dtype()); })
      .def("bytes", &bytes_of);
  nb::class_<Suite>(module, "Suite")
      .def_static("parse", [](std::string_view json) { return Suite::parse(json, known_operators()); })
      .def_static("load", [](const Path& path) { return Suite::load(path, known_operators()); })
      .def("case_names", &Suite::case_names);
  nb::class_<Overrides>(module, "Overrides");  // NOLINT(bugprone-unused-raii): making it registers the class
  module.def("overrides", &overrides_of, "tile"_a = Lengths(), "cores"_a = nb::none(), "buffers"_a = nb::none(),
             "fuse"_a = nb::none(), "machine"_a = nb::none(), "cache"_a = nb::none(), "symbols"_a = Bindings(),
             "case"_a = nb::none(), "target"_a = nb::none(), "l1_depth"_a = nb::none());
  const nb::arg plain;
  module.def("run", &run_or_tune, plain, plain, plain, plain, plain, plain, plain, nb::arg().none(), plain, plain,
             plain);
  module.def("lower", [](const Suite& suite, const Overrides& overrides, bool all, const Path& save, bool unroll) {
    Listing both =
        interruptibly([&] { return listing(suite, overrides, {.all = all, .save = save, .unroll = unroll}); });
    return std::pair(std::move(both.json), std::move(both.text));
  });
  module.def("emit",
             [](const Suite& suite, const Overrides& overrides, const Path& out, Tensors tensors, int64_t limit) {
               return interruptibly([&] { return to_json(emit(suite, out, overrides, {limit, std::move(tensors)})); });
             });
  module.def("sweep", [](const Suite& suite, const Overrides& overrides, bool verify, int threads) {
    return interruptibly([&] { return to_json(sweep(suite, overrides, {.verify = verify, .threads = threads})); });
  });
}

void add_node(ModelGraph& model, std::string name, std::string op, std::vector<std::string> inputs,
              std::vector<std::string> outputs, std::string dtype, std::optional<Lengths> shape,
              std::optional<Function> function, std::string reason, std::string module, std::string source) {
  const NodeStatus status = function ? NodeStatus::timed : reason.empty() ? NodeStatus::constant : NodeStatus::left_out;
  model.nodes.push_back({std::move(name), std::move(op), std::move(inputs), std::move(outputs), std::move(dtype),
                         std::move(shape), status, std::move(reason), "", std::move(function), std::move(module),
                         std::move(source)});
}

void bind_models(nb::module_& module) {
  const nb::arg plain;
  nb::class_<ModelGraph>(module, "ModelGraph")
      .def(nb::new_([](std::string name) { return ModelGraph{.name = std::move(name)}; }))
      .def("add_output", [](ModelGraph& model, std::string tensor) { model.outputs.push_back(std::move(tensor)); })
      .def("add_input", [](ModelGraph& model, std::string tensor) { model.inputs.push_back(std::move(tensor)); })
      .def("share_storage", [](ModelGraph& model, const std::string& tensor,
                               std::string earlier) { model.same_storage[tensor] = std::move(earlier); })
      .def("add_node", &add_node, plain, plain, plain, plain, plain, nb::arg().none(), nb::arg().none(), plain, plain,
           plain);
  module.def("load_onnx", [](const Path& path, const Overrides& overrides, std::string_view dtype) {
    const OnnxOptions options{overrides.symbols, dtype.empty() ? std::nullopt : std::optional(parse_dtype(dtype))};
    return interruptibly([&] { return load_onnx(path, options); });
  });
  module.def("time_model", [](ModelGraph model, const Overrides& overrides, bool tunes, int threads, const Path& save,
                              const Path& csv, const Path& html) {
    return interruptibly([&] {
      const ModelReport report = time_model(std::move(model), overrides, {tunes, threads, save, csv, html});
      return std::pair(to_json(report), to_text(report));
    });
  });
}

}  // namespace
}  // namespace tilelab

// NOLINTNEXTLINE(performance-unnecessary-value-param): nanobind declares the parameter
NB_MODULE(_core, module) {
  const nb::exception<tilelab::Error> error(module, "Error", PyExc_ValueError);
  const nb::exception<tilelab::Fault> fault(module, "Fault", PyExc_RuntimeError);
  nb::set_leak_warnings(false);  // PyTorch's caches keep compiled graphs until after the module has gone
  module.attr("version") = tilelab::version();
  tilelab::bind_functions(module);
  tilelab::bind_runs(module);
  tilelab::bind_models(module);
}
