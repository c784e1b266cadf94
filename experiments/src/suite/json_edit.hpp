// Changes values in JSON text, and keeps the rest as its author typed it.
#pragma once

#include <string>

#include "support/json.hpp"

namespace tilelab::internal {

/// `text`, which parses to `before`, with the fewest edits that make it parse to `after`. New keys go last.
/// Throws `Error`, with the line, if a comment stands inside a value that must go.
std::string edited_json(const std::string& text, const Json& before, const Json& after);

}  // namespace tilelab::internal
