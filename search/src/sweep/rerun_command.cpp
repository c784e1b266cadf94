// The shell command that runs one point of a sweep again.
#include "sweep/rerun_command.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string shell_word(const std::string& word) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:";
  if (!word.empty() && word.find_first_not_of(plain) == std::string::npos) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

std::string_view point_status_name(Status status) {
  constexpr std::array<std::string_view, 4> names = {"ok", "mismatch", "fault", "error"};
  return names.at(static_cast<std::size_t>(status));
}

std::string tile_word(const SweepPoint& point) {
  std::vector<std::string> sizes;
  for (const int64_t size : point.tile) sizes.push_back(std::to_string(size));
  return joined(sizes, "x");
}

void add_flag(std::vector<std::string>& words, const std::string& flag, const std::string& value) {
  if (value.starts_with('-')) return words.push_back(flag + "=" + value);
  words.insert(words.end(), {flag, value});
}

}  // namespace tilelab::internal

namespace tilelab {

std::string command_for(const SweepReport& report, const SweepCase& swept, const SweepPoint& point) {
  const std::string file = report.file.string();
  std::vector<std::string> words = {"tilelab", "run", file.starts_with('-') ? "./" + file : file};
  const auto add = [&](const std::string& flag, const std::string& value) { internal::add_flag(words, flag, value); };
  if (report.is_suite) add("--case", swept.name);
  words.insert(words.end(), report.flags.begin(), report.flags.end());
  if (swept.sweeps_machine) add("--machine", point.machine);
  for (const auto& [name, value] : point.symbols) add("--set", fmt::format("{}={}", name, value));
  if (point.fixes_tile) add("--tile", internal::tile_word(point));
  if (point.fixes_cores) add("--cores", std::to_string(point.cores));
  if (point.fixes_buffers) add("--buffers", std::to_string(point.buffers));
  std::ranges::transform(words, words.begin(), internal::shell_word);
  return internal::joined(words, " ");
}

}  // namespace tilelab
