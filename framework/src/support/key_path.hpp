// Joins the keys that lead to a value, for error messages.
#pragma once

#include <string>
#include <string_view>

namespace tilelab::internal {

/// "ops" and "[0]" give "ops[0]", which with "pads" gives "ops[0].pads".
inline std::string key_path(std::string_view parent, std::string_view key) {
  std::string path(parent);
  if (!parent.empty() && !key.empty() && key.front() != '[') path += '.';
  return path.append(key);
}

}  // namespace tilelab::internal
