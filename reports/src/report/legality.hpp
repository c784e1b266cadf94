// Whether the chip can run a program, in the words that every report uses.
#pragma once

#include <string>
#include <string_view>
#include <tilelab/report.hpp>
#include <vector>

namespace tilelab::internal {

/// "legal" or "ILLEGAL".
std::string_view legality(const Figures& figures);

/// A blank line, a heading that starts with `subject`, and the first `most` violations. Empty for a legal program.
std::string violations_text(std::string_view subject, const Figures& figures, std::size_t most = 12);

/// Adds one warning for an illegal program. The warning quotes no violation, since the report lists them.
void warn_if_illegal(const Figures& figures, std::vector<std::string>& warnings);

}  // namespace tilelab::internal
