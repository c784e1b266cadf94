// Rewrites JSON as people type it into strict JSON.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace tilelab::internal {

/// Strict JSON with every character where it was, so that errors keep their line and column.
struct StrictJson {
  std::string text;
  /// NaN and the infinities stand in `text` as zeros. This map has their values, by position among the text's numbers.
  std::map<std::int64_t, double> special_numbers;
};

/// Takes JSON as people type it: comments, trailing commas, and Python's NaN, Infinity, True, False and None.
/// Anything else is left for the parser to refuse.
StrictJson to_strict_json(std::string text);

}  // namespace tilelab::internal
