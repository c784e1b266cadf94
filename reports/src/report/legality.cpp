// Whether the chip can run a program, in the words that every report uses.
#include "report/legality.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {

std::string_view legality(const Figures& figures) { return figures.legal() ? "legal" : "ILLEGAL"; }

std::string violations_text(std::string_view subject, const Figures& figures, std::size_t most) {
  if (figures.legal()) return {};
  const std::span all(figures.violations);
  std::string text = fmt::format("\n{} breaks the chip's rules:\n", subject);
  for (const std::string& violation : all.first(std::min(most, all.size())))
    text += fmt::format("  - {}\n", printable(violation));
  if (all.size() > most)
    text += fmt::format("  ... and {} more; {} has them all.\n", all.size() - most, option_name("json"));
  return text;
}

void warn_if_illegal(const Figures& figures, std::vector<std::string>& warnings) {
  if (figures.legal()) return;
  warnings.push_back(fmt::format("the chip can't run this program, so its cycles are a what-if. See the report's {}.",
                                 counted(std::ssize(figures.violations), "violation")));
}

}  // namespace tilelab::internal
