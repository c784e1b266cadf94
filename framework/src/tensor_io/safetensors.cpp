// The header of a .safetensors file.
#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "support/json_reader.hpp"
#include "support/text.hpp"
#include "support/unaligned.hpp"
#include "tensor_io/tensor_format.hpp"

namespace tilelab::internal {
namespace {

FileElement safetensors_element(const Field& dtype) {
  using enum FileElement::Kind;
  static const std::map<std::string, FileElement> elements = {
      {"BOOL", {boolean, 1}},        {"BF16", {brain_float, 2}},     {"F16", {ieee_float, 2}},
      {"F32", {ieee_float, 4}},      {"F64", {ieee_float, 8}},       {"I8", {signed_integer, 1}},
      {"I16", {signed_integer, 2}},  {"I32", {signed_integer, 4}},   {"I64", {signed_integer, 8}},
      {"U8", {unsigned_integer, 1}}, {"U16", {unsigned_integer, 2}}, {"U32", {unsigned_integer, 4}},
      {"U64", {unsigned_integer, 8}}};
  if (const auto found = elements.find(dtype.string()); found != elements.end()) return found->second;
  dtype.fail(fmt::format("tilelab can't read {}. Save the tensor as F32, F16, BF16 or an integer type.",
                         quote(dtype.string())));
}

/// A file cut short or pieced together wrongly is refused, even if the tensor asked for looks whole.
void check_offsets(const std::vector<std::pair<std::string, Field>>& entries, int64_t data_bytes) {
  std::vector<std::pair<std::vector<int64_t>, const Field*>> ranges;
  for (const auto& [name, entry] : entries) {
    const std::vector<int64_t> range = entry["data_offsets"].integers();
    if (range.size() != 2 || range[0] < 0 || range[0] > range[1]) entry["data_offsets"].expected("[begin, end]");
    if (range[1] > data_bytes) {
      entry.fail(fmt::format("its data ends at byte {}, but the file has {}. It is damaged or cut short.", range[1],
                             data_bytes));
    }
    if (range[0] < range[1]) ranges.emplace_back(range, &entry);
  }
  std::ranges::sort(ranges);
  for (std::size_t index = 1; index < ranges.size(); ++index) {
    if (ranges[index].first[0] < ranges[index - 1].first[1])
      ranges[index].second->fail("its data overlaps another tensor's. The file is damaged.");
  }
}

const Field& wanted_entry(const std::vector<std::pair<std::string, Field>>& entries, std::string_view name) {
  if (entries.empty()) throw Error("", "the file holds no tensor.");
  if (entries.size() == 1) return entries.front().second;
  std::vector<std::string> names;
  for (const auto& entry : entries) {
    if (entry.first == name) return entry.second;
    names.push_back(entry.first);
  }
  throw Error("",
              "the file holds several tensors, so one must have the name asked for: " + unknown("tensor", name, names));
}

}  // namespace

FileTensor read_safetensors_header(InputFile& file, std::string_view name) {
  constexpr int64_t prefix = 8;
  constexpr std::uint64_t longest_header = 100'000'000;  // the format's own limit
  std::array<std::byte, prefix> first{};
  file.read(first);
  const auto length = load_unaligned<std::uint64_t>(first.data());
  if (length > longest_header || static_cast<int64_t>(length) > file.size() - prefix) {
    file.fail(fmt::format("it claims a header of {} bytes, but has {} in all. It is damaged, or no safetensors file.",
                          length, file.size()));
  }
  const int64_t data_start = prefix + static_cast<int64_t>(length);
  const Json header = parse_json(file.read_string(data_start - prefix));
  auto entries = Field(header).members();
  std::erase_if(entries, [](const auto& entry) { return entry.first == "__metadata__"; });
  check_offsets(entries, file.size() - data_start);

  const Field& entry = wanted_entry(entries, name);
  const std::vector<int64_t> range = entry["data_offsets"].integers();
  return {.element = safetensors_element(entry["dtype"]),
          .shape = entry["shape"].dims(),
          .offset = data_start + range[0],
          .bytes = range[1] - range[0]};
}

}  // namespace tilelab::internal
