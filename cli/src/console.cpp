// Standard output, messages on standard error, and the exit status that they add up to.
#include "console.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <system_error>
#include <tilelab/error.hpp>

#include "support/text.hpp"

namespace tilelab::cli {
namespace {

/// One bad flag can fail every case of a long suite.
constexpr std::size_t max_complaints = 10;

[[noreturn]] void fail_to_print() {
  throw Error("standard output", fmt::format("can't write to it: {}.", std::generic_category().message(errno)));
}

void complain_of_each(std::string_view kind, const std::vector<std::string>& messages) {
  const std::size_t shown = std::min(messages.size(), max_complaints);
  for (const std::string& message : std::span(messages).first(shown)) complain(kind, message);
  if (shown < messages.size())
    complain(kind, fmt::format("and {} more; --json has them all.", messages.size() - shown));
}

ExitStatus exit_status_of(Status status) {
  if (status == Status::ok) return ExitStatus::success;
  return status == Status::error ? ExitStatus::bad_input : ExitStatus::failure;
}

}  // namespace

void print(std::string_view text) {
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_to_print();
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail_to_print();
}

void complain(std::string_view kind, std::string_view message) {
  std::string text = fmt::format("tilelab: {}: ", kind);
  for (const std::string_view line : internal::split(message, "\n")) text += internal::printable(line) + '\n';
  std::fputs(text.c_str(), stderr);
}

ExitStatus conclude(std::span<const CaseReport> reports) {
  flush_output();  // so that the messages come last on a terminal
  std::vector<std::string> warnings;
  std::vector<std::string> errors;
  ExitStatus status = ExitStatus::success;
  for (const CaseReport& report : reports) {
    for (const std::string& warning : report.warnings)
      warnings.push_back(internal::shortened(report.name) + ": " + warning);
    if (!report.ran()) errors.push_back(report.error);
    status = std::max(status, exit_status_of(report.status));
  }
  complain_of_each("warning", warnings);
  complain_of_each("error", errors);
  return status;
}

}  // namespace tilelab::cli
