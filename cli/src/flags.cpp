#include "flags.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <tilelab/plugin.hpp>

#include "console.hpp"
#include "machine/machine_model.hpp"
#include "onnx/onnx_import.hpp"
#include "support/text.hpp"

namespace tilelab::cli {
namespace {

using internal::quote;

constexpr int max_threads = 1024;

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw Error("", fmt::format("{} is not {}.", quote(text), wanted));
}

/// Gives each of the flag's values to `take`, and makes any `Error` from it name the flag.
void for_each_value(const Arguments& arguments, const std::string& flag,
                    const std::function<void(const std::string&)>& take) {
  internal::under_key(flag, [&] {
    for (const std::string& value : arguments.all(flag)) take(value);
  });
}

std::optional<int> read_count(const Arguments& arguments, const std::string& flag, int low, int high) {
  std::optional<int> count;
  for_each_value(arguments, flag, [&](const std::string& text) {
    const auto value = internal::parse_integer(text);
    if (!value || *value < low || *value > high) refuse(text, fmt::format("a whole number from {} to {}", low, high));
    count = static_cast<int>(*value);
  });
  return count;
}

std::vector<int64_t> parse_tile(std::string_view text) {
  std::vector<int64_t> tile;
  for (const std::string_view part : internal::split(text, ",xX")) {
    const auto size = internal::parse_integer(internal::trimmed(part));
    if (!size || *size < 1) refuse(text, "a list of positive sizes, such as 64,128 or 64x128");
    tile.push_back(*size);
  }
  return tile;
}

template <typename Map>
void add_once(Map& map, const std::string& name, typename Map::mapped_type value) {
  if (!map.emplace(name, std::move(value)).second) throw Error("", quote(name) + " is given twice. Keep one.");
}

void add_symbol(Bindings& symbols, const std::string& text) {
  const std::size_t equals = text.rfind('=');
  const auto value = equals == std::string::npos ? std::nullopt : internal::parse_integer(text.substr(equals + 1));
  if (!value) refuse(text, "a symbol and a whole number, such as h=100");
  add_once(symbols, text.substr(0, equals), *value);
}

void add_named_file(std::map<std::string, std::filesystem::path>& inputs, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size()) refuse(text, "a tensor and a file, such as x=x.npy");
  add_once(inputs, text.substr(0, equals), text.substr(equals + 1));
}

ElementName parse_element(const std::string& text) {
  constexpr std::string_view wanted = "a tensor and an index, such as y[0,2,17]";
  const std::size_t open = text.rfind('[');
  if (open == std::string::npos || !text.ends_with(']')) refuse(text, wanted);
  ElementName element{text.substr(0, open)};
  const std::string_view indices = internal::trimmed(std::string_view(text).substr(open + 1, text.size() - open - 2));
  for (const std::string_view part :
       indices.empty() ? std::vector<std::string_view>() : internal::split(indices, ",")) {
    const auto index = internal::parse_integer(internal::trimmed(part));
    if (!index) refuse(text, wanted);
    element.index.push_back(*index);
  }
  return element;
}

Schedule read_schedule(const Arguments& arguments) {
  Schedule schedule{.cores = read_count(arguments, "--cores", 1, internal::max_cores),
                    .buffers = read_count(arguments, "--buffers", 1, max_buffers)};
  for_each_value(arguments, "--tile", [&](const std::string& text) { schedule.tile = parse_tile(text); });
  if (arguments.has("--no-fuse")) schedule.fuse = false;
  return schedule;
}

}  // namespace

std::vector<Flag> all_of(std::initializer_list<std::vector<Flag>> groups) {
  std::vector<Flag> flags;
  for (const auto& group : groups) flags.insert(flags.end(), group.begin(), group.end());
  return flags;
}

Flag json_flag() { return {.name = "--json", .help = "Print one JSON document instead of text"}; }

Flag plugin_flag() {
  return {.name = "--plugin", .value = "LIB", .help = "Load a library of operators (repeatable)", .repeatable = true};
}

Registry read_operators(const Arguments& arguments) {
  Registry operators = builtin_operators();
  for_each_value(arguments, "--plugin", [&](const std::string& path) { load_plugin(operators, path); });
  return operators;
}

std::optional<double> read_amount(const Arguments& arguments, const std::string& flag) {
  std::optional<double> amount;
  for_each_value(arguments, flag, [&](const std::string& text) {
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), amount.emplace());
    if (problem != std::errc() || end != text.data() + text.size() || !std::isfinite(*amount) || *amount < 0) {
      refuse(text, "a number of 0 or more, such as 2.5 or 1e-3");
    }
  });
  return amount;
}

std::vector<Flag> machine_flags() {
  return {
      {.name = "--machine", .value = "NAME|FILE", .help = "A built-in machine or a machine file"},
      {.name = "--cache", .value = "cold|warm", .help = "Start with an empty L2, or as if just run before"},
  };
}

std::vector<Flag> experiment_flags() {
  const std::vector<Flag> own = {
      {.name = "FILE", .help = "An experiment or a suite as JSON, or an .onnx model", .required = true},
      {.name = "--case", .value = "NAME", .help = "Take only this case (repeatable)", .repeatable = true},
      {.name = "--tile", .value = "SIZES", .help = "The tile's last axes, as 64,128 or 64x128"},
      {.name = "--cores", .value = "N", .help = "Use at most this many simulated cores"},
      {.name = "--buffers", .value = "N", .help = "1 is serial, 2 is double buffering; up to 4"},
      {.name = "--no-fuse", .help = "Give each op its own kernel"},
      {.name = "--set", .value = "SYMBOL=N", .help = "Give a symbol its value (repeatable)", .repeatable = true},
  };
  return all_of({own, machine_flags(), {plugin_flag()}});
}

Suite read_suite(const Arguments& arguments) {
  const std::string& path = arguments["FILE"];
  if (!internal::lower_case(path).ends_with(".onnx")) return Suite::load(path, read_operators(arguments));
  const internal::ImportedModel model = internal::import_onnx(path);
  Suite suite = internal::to_suite(model, read_operators(arguments));
  complain("note", internal::import_headline(model) + (model.left_out.empty() ? "." : ". `tilelab import` says why."));
  if (!arguments.has("--set")) {
    for (const std::string& note : model.notes) complain("note", note);
  }
  return suite;
}

Overrides read_overrides(const Arguments& arguments) {
  Overrides overrides{.cases = arguments.all("--case"), .schedule = read_schedule(arguments)};
  for_each_value(arguments, "--machine", [&](const std::string& text) { overrides.machine = Machine::find(text); });
  for_each_value(arguments, "--cache", [&](const std::string& text) { overrides.cache = parse_cache(text); });
  for_each_value(arguments, "--set", [&](const std::string& text) { add_symbol(overrides.symbols, text); });
  for_each_value(arguments, "--input", [&](const std::string& text) { add_named_file(overrides.inputs, text); });
  return overrides;
}

std::vector<Flag> execution_flags() {
  return {
      {.name = "--input", .value = "NAME=FILE", .help = "Read an input from a file (repeatable)", .repeatable = true},
      {.name = "--out", .value = "DIR", .help = "Write DIR/OUTPUT.npy; for a suite, DIR/CASE/OUTPUT.npy"},
      {.name = "--padded", .help = "Write the outputs with their slack"},
      {.name = "--trace", .value = "FILE", .help = "Write a Chrome trace, which Perfetto opens"},
      {.name = "--html", .value = "FILE", .help = "Write a page with the timeline, tile map and roofline"},
      {.name = "--timing-only", .help = "Count cycles without holding any data"},
      {.name = "--no-verify", .help = "Skip the reference, and the check for unwritten reads"},
      {.name = "--threads", .value = "N", .help = "Host threads; 0, the default, takes them all"},
      {.name = "--expect",
       .value = "OUTPUT=FILE",
       .help = "Compare an output with a tensor file, bit for bit (repeatable)",
       .repeatable = true},
      {.name = "--ulp", .value = "N", .help = "Let --expect be this many steps of the dtype off"},
      {.name = "--atol", .value = "A", .help = "Let --expect be A + R * |expected| off"},
      {.name = "--rtol", .value = "R", .help = "See --atol"},
      {.name = "--explain",
       .value = "y[I,J]",
       .help = "Show how this element came to be (repeatable)",
       .repeatable = true},
  };
}

RunOptions read_run_options(const Arguments& arguments) {
  RunOptions options{.timing_only = arguments.has("--timing-only"),
                     .verify = !arguments.has("--no-verify"),
                     .threads = read_count(arguments, "--threads", 0, max_threads).value_or(0),
                     .out = arguments.find("--out").value_or(""),
                     .padded = arguments.has("--padded"),
                     .trace = arguments.find("--trace").value_or(""),
                     .html = arguments.find("--html").value_or("")};
  options.tolerance = {read_count(arguments, "--ulp", 0, INT32_MAX), read_amount(arguments, "--atol"),
                       read_amount(arguments, "--rtol")};
  for_each_value(arguments, "--expect", [&](const std::string& text) { add_named_file(options.expect, text); });
  for_each_value(arguments, "--explain",
                 [&](const std::string& text) { options.explain.push_back(parse_element(text)); });
  return options;
}

}  // namespace tilelab::cli
