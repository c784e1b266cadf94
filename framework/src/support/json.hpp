// Parses and prints JSON. A file that builds or holds a value includes <nlohmann/json.hpp> too.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

namespace tilelab::internal {

/// A key is found by a linear search. Fill an object that may be large as a `Json::object_t`, with `emplace_back`.
using Json = nlohmann::ordered_json;

/// Throws `Error` for a syntax error (with line and column), a duplicate key or more than 64 levels.
Json parse_json(std::string_view text, std::int64_t first_line = 1);
Json load_json(const std::filesystem::path& path, std::int64_t limit = std::int64_t{64} << 20);

/// Null for a key that is absent or null, or if `json` is no object.
const Json* find_member(const Json& json, std::string_view key);

/// Prints JSON on one line. Unlike `dump`, it writes NaN and the infinities as strings, and bytes that aren't UTF-8 as
/// U+FFFD.
std::string compact(Json json);
/// Like `compact`, but indented where a line would pass 120 columns, and with a final newline.
std::string pretty(Json json);
std::string json_string(std::string_view text);

}  // namespace tilelab::internal
