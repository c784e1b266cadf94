// Reads a tensor's type as ttnn, torch.fx or MLIR prints it.
#include "suite/pasted_type.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

[[noreturn]] void refuse_type(const std::string& reason) {
  throw Error(
      "", reason + R"( Write "bf16[1, 10[32], 32]", "tensor<1x?x29xbf16>", or an object with "shape" and "dtype".)");
}

Dim pasted_extent(std::string_view text, const std::string& input, std::size_t axis) {
  text = trimmed(text);
  if (text == "?") return {fmt::format("{}_dim{}", input, axis)};
  if (is_identifier(text)) return {std::string(text)};
  if (const auto extent = parse_integer(text)) return {*extent};
  refuse_type(fmt::format("axis {} is {}, which is no size.", axis, quote(text)));
}

/// `body` is what stands between the angle brackets.
PastedType mlir_type(std::string_view body, const std::string& input) {
  if (body.find(',') != std::string_view::npos)
    refuse_type("the encoding after the comma can't be read. Leave it out.");
  PastedType type;
  // A dtype starts with a letter and a size doesn't, so the "x" in "index" or "complex" is never a separator.
  for (body = trimmed(body); !is_identifier(body.substr(0, 1)); body = trimmed(body.substr(body.find('x') + 1))) {
    if (body.find('x') == std::string_view::npos) refuse_type("the type ends without a dtype.");
    type.shape.entries.push_back(pasted_extent(body.substr(0, body.find('x')), input, type.shape.entries.size()));
  }
  type.dtype = parse_dtype(body);
  return type;
}

PastedType bracketed_type(std::string_view dtype, std::string_view axes, const std::string& input) {
  if (dtype.empty()) refuse_type("the type starts without a dtype.");
  PastedType type{.dtype = parse_dtype(dtype)};
  DimList stored;
  std::vector<std::string_view> entries = split(axes, ",");
  if (trimmed(entries.back()).empty()) entries.pop_back();
  for (std::size_t axis = 0; axis < entries.size(); ++axis) {
    const std::string_view entry = trimmed(entries[axis]);
    const std::size_t open = entry.ends_with(']') ? entry.find('[') : std::string_view::npos;
    const bool has_slack = open != std::string_view::npos;
    type.shape.entries.push_back(pasted_extent(entry.substr(0, open), input, axis));
    stored.entries.push_back(
        pasted_extent(has_slack ? entry.substr(open + 1, entry.size() - open - 2) : entry, input, axis));
  }
  if (axes.find('[') != std::string_view::npos) type.options.padded_shape = std::move(stored);
  return type;
}

}  // namespace

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text.front())) == 0 &&
         std::ranges::all_of(text, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; });
}

PastedType parse_pasted_type(std::string_view text, const std::string& input) {
  text = trimmed(text);
  const std::size_t open = text.find_first_of("<[");
  if (open != std::string_view::npos && text.ends_with(text[open] == '<' ? '>' : ']')) {
    const std::string_view head = trimmed(text.substr(0, open));
    const std::string_view body = text.substr(open + 1, text.size() - open - 2);
    if (text[open] == '[') return bracketed_type(head, body, input);
    if (lower_case(head) == "tensor") return mlir_type(body, input);
  }
  refuse_type(quote(text) + " is no type.");
}

}  // namespace tilelab::internal
