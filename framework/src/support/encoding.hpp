// Turns a text file's bytes into UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace tilelab::internal {

bool is_utf8(std::string_view bytes);

/// A text file's bytes as UTF-8 without a byte order mark. The file is in the encoding that its mark names, and in
/// UTF-8 if it has none. Throws `Error`, with the line, for bytes that aren't text in that encoding.
std::string to_utf8(std::string bytes);

}  // namespace tilelab::internal
