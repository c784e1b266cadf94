// Makes a suite of a pasted list of ATen calls, merging equal ones.
#include <fmt/core.h>

#include <array>
#include <set>
#include <tilelab/aten.hpp>

#include "aten/case_builder.hpp"
#include "aten/rules.hpp"
#include "onnx/import.hpp"
#include "run/file_guard.hpp"
#include "support/encoding.hpp"
#include "support/files.hpp"
#include "support/locate.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

/// Text from a web page or a word processor has no-break spaces and curly quotes.
std::string with_plain_marks(std::string_view text) {
  constexpr auto marks = std::to_array<std::pair<std::string_view, char>>(
      {{"\u00a0", ' '}, {"\u201c", '"'}, {"\u201d", '"'}, {"\u2018", '\''}, {"\u2019", '\''}});
  std::string plain;
  while (!text.empty()) {
    const auto* mark = std::ranges::find_if(marks, [&](const auto& entry) { return text.starts_with(entry.first); });
    plain += mark == marks.end() ? text.front() : mark->second;
    text.remove_prefix(mark == marks.end() ? 1 : mark->first.size());
  }
  return plain;
}

void require_used_symbols(const Bindings& given, const MergedCases& merged) {
  std::set<std::string> used;
  for (const CountedCase& counted : merged.cases)
    std::ranges::move(counted.function.symbols(), std::inserter(used, used.end()));
  for (const auto& [symbol, value] : given) {
    if (!used.contains(symbol))
      throw Error(option_name("symbols"), unknown("symbol", symbol, {used.begin(), used.end()}));
  }
}

}  // namespace
}  // namespace internal

ImportedModel import_aten_calls(const std::filesystem::path& path, const ImportOptions& options, DType dtype) {
  using namespace internal;
  FileGuard files;
  files.will_read("the list of calls", path);
  files.will_write("save", options.save);
  const std::string bytes = read_file(path);
  if (options.ops.size() != 1) {
    throw Error(option_name("ops"),
                "a list of ATen calls needs one op, such as aten.constant_pad_nd.default. "
                "An ONNX model needs a name that ends in .onnx.");
  }
  const aten::Rule& rule = aten::find_rule(options.ops.front());
  const std::string text = with_plain_marks(in_file(path, [&] { return to_utf8(bytes); }));
  const std::vector<aten::PastedCall> calls = aten::find_calls(text, rule.first);
  if (calls.empty()) {
    throw Error("", R"(it holds no ATen call, such as ["Tensor<[2, 3]> self = ?", "List[int] pad = [0, 1]"].)",
                path.string());
  }
  ImportedModel result{.path = path, .options = options, .nodes = std::ssize(calls)};
  result.options.ops = {"aten." + rule.name};
  MergedCases merged;
  for (const aten::PastedCall& call : calls) {
    try {
      aten::CaseBuilder builder(call, dtype);
      rule.build(builder);
      merged.add(std::move(builder).finish(fmt::format("{}_line{}", rule.name, call.line)), rule.name);
      ++result.imported;
    } catch (const Error& error) {
      result.left_out.push_back(
          {.name = fmt::format("line {}", call.line), .op = result.options.ops.front(), .reason = error.message()});
    }
  }
  if (result.imported > 0) require_used_symbols(options.symbols, merged);
  finish_import(result, path.stem().string(), merged);
  return result;
}

}  // namespace tilelab
