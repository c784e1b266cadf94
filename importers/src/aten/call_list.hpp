// Finds ATen calls in pasted text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/json.hpp"

namespace tilelab::internal::aten {

/// The three parts of "Tensor<[2, 3]> self = ?".
struct Argument {
  std::string_view type{};
  std::string_view name{};
  std::string_view value{};
};

struct PastedCall {
  std::int64_t line = 0;
  std::vector<Argument> arguments{};
};

/// Skips whatever is no argument, such as prose and quotes. A call starts after a "[", or at an argument named `first`.
std::vector<PastedCall> find_calls(std::string_view text, std::string_view first);

/// A number, a bool, a word or a list as Python prints it. "?" and "None" are null. Throws `Error` for anything else.
Json parse_value(std::string_view text);

}  // namespace tilelab::internal::aten
