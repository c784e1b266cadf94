// Turns a text file's bytes into UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace tilelab::internal {

bool is_utf8(std::string_view bytes);

/// A text file's bytes as UTF-8 without a byte order mark. UTF-16 is known by its mark, or by a first character in
/// ASCII; any other bytes pass unchanged. Throws `Error` for broken UTF-16, and for UTF-32.
std::string to_utf8(std::string bytes);

}  // namespace tilelab::internal
