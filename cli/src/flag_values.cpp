// Reads the text that follows a flag.
#include "flag_values.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "support/text.hpp"

namespace tilelab::cli {
namespace {

using internal::quote;

[[noreturn]] void refuse(std::string_view text, std::string_view wanted) {
  throw Error("", fmt::format("{} is not {}.", quote(text), wanted));
}

template <typename Map>
void add_once(Map& map, const std::string& name, typename Map::mapped_type value) {
  if (!map.emplace(name, std::move(value)).second) throw Error("", quote(name) + " is given twice. Keep one.");
}

/// Reads "name=1,2,3".
std::pair<std::string, std::vector<int64_t>> parse_setting(const std::string& text, std::string_view wanted) {
  const std::size_t equals = text.rfind('=');
  if (equals == std::string::npos) refuse(text, wanted);
  std::vector<int64_t> values;
  for (const std::string_view part : internal::split(std::string_view(text).substr(equals + 1), ",")) {
    const auto value = internal::parse_integer(internal::trimmed(part));
    if (!value) refuse(text, wanted);
    values.push_back(*value);
  }
  return {text.substr(0, equals), values};
}

}  // namespace

int parse_count(std::string_view text, int low, int high) {
  const auto value = internal::parse_integer(text);
  if (!value || *value < low || *value > high) refuse(text, fmt::format("a whole number from {} to {}", low, high));
  return static_cast<int>(*value);
}

double parse_amount(std::string_view text) {
  double amount = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), amount);
  if (problem != std::errc() || end != text.data() + text.size() || !std::isfinite(amount) || amount < 0)
    refuse(text, "a number of 0 or more, such as 2.5 or 1e-3");
  return amount;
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

Shard parse_shard(std::string_view text) {
  const std::vector<std::string_view> parts = internal::split(text, "/");
  const int64_t index = parts.size() == 2 ? internal::parse_integer(parts[0]).value_or(0) : 0;
  const int64_t count = parts.size() == 2 ? internal::parse_integer(parts[1]).value_or(0) : 0;
  if (index < 1 || index > count || count > INT32_MAX)
    throw Error("", quote(text) + " is no shard. Give I/N with I from 1 to N, such as 2/8.");
  return {static_cast<int>(index), static_cast<int>(count)};
}

void add_symbol(Bindings& symbols, const std::string& text) {
  constexpr std::string_view wanted = "a symbol and a whole number, such as h=100";
  const auto [symbol, values] = parse_setting(text, wanted);
  if (values.size() != 1) refuse(text, wanted);
  add_once(symbols, symbol, values[0]);
}

void add_sizes(std::map<std::string, std::vector<int64_t>>& sizes, const std::string& text) {
  const auto [symbol, values] = parse_setting(text, "a symbol and whole numbers, such as seq=1,128");
  add_once(sizes, symbol, values);
}

void add_named_file(std::map<std::string, std::filesystem::path>& files, const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals + 1 == text.size()) refuse(text, "a tensor and a file, such as x=x.npy");
  add_once(files, text.substr(0, equals), text.substr(equals + 1));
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

}  // namespace tilelab::cli
