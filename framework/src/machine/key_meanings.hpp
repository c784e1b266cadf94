// What each number of a machine file means, for `tilelab machines --keys` and the manual.
#pragma once

#include <span>
#include <string>

namespace tilelab::internal {

struct KeyMeaning {
  /// A key, in which a star stands for any text.
  const char* pattern;
  const char* meaning;

  bool covers(const std::string& key) const;
};

std::span<const KeyMeaning> key_meanings();

}  // namespace tilelab::internal
