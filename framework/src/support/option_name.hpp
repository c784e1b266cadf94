// How messages name the caller's options. The libraries know no flags, so a front end installs its own spelling.
#pragma once

#include <string>
#include <string_view>

namespace tilelab::internal {

/// `name` is the option's field, with its value if the value turns something off: "timing_only" or "fuse=false". The
/// result is "option timing_only" until `spell_options` is called. An empty name gives the prefix of all options.
std::string option_name(std::string_view name);

/// Sets the spelling for the whole process. Call it before any other work.
void spell_options(std::string (*spelling)(std::string_view name));

}  // namespace tilelab::internal
