// Whether the chip can run a program, in the words that every report uses.
#pragma once

#include <string>
#include <string_view>
#include <tilelab/report.hpp>
#include <vector>

namespace tilelab::internal {

/// "legal" or "ILLEGAL".
std::string_view legality(const Figures& figures);

/// A heading that starts with `subject`, and the first `most` violations, after a blank line. Empty if it is legal.
std::string violations_text(std::string_view subject, const Figures& figures, std::size_t most = 12);

/// Adds one warning if it is illegal. The warning quotes no violation, since the report beside it lists them.
void warn_if_illegal(const Figures& figures, std::vector<std::string>& warnings);

}  // namespace tilelab::internal
