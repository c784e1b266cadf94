#pragma once

#include <string>
#include <vector>

#include "command.hpp"

namespace tilelab::cli {

struct Invocation {
  /// Null if the user asked for the help or the version, which is then in `answer`.
  const Command* command = nullptr;
  Arguments arguments{};
  bool verbose = false;
  std::string answer{};
};

/// `words` are those after the program's name. Throws `Error` for a mistake in them.
Invocation parse(const std::vector<Command>& commands, const std::vector<std::string>& words);

}  // namespace tilelab::cli
