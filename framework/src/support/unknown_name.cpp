// The message for a name that isn't known, with the nearest one that is.
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Longer names get no suggestion, since the distance takes quadratic time.
constexpr std::size_t max_compared_bytes = 64;
constexpr std::size_t max_listing_bytes = 320;

/// Inserting, deleting or replacing a letter is one edit, and so is swapping two neighbours.
int edit_distance(std::string_view left, std::string_view right) {
  std::vector<int> older(right.size() + 1);
  std::vector<int> previous(older);
  std::vector<int> current(older);
  std::iota(current.begin(), current.end(), 0);
  for (std::size_t row = 1; row <= left.size(); ++row) {
    older.swap(previous);
    previous.swap(current);
    current[0] = static_cast<int>(row);
    for (std::size_t column = 1; column <= right.size(); ++column) {
      const int replaced = previous[column - 1] + (left[row - 1] == right[column - 1] ? 0 : 1);
      current[column] = std::min({replaced, previous[column] + 1, current[column - 1] + 1});
      if (row > 1 && column > 1 && left[row - 1] == right[column - 2] && left[row - 2] == right[column - 1]) {
        current[column] = std::min(current[column], older[column - 2] + 1);
      }
    }
  }
  return current.back();
}

std::string name_listing(const std::vector<std::string>& names) {
  std::string text;
  for (std::size_t index = 0; index < names.size(); ++index) {
    if (text.size() > max_listing_bytes) return fmt::format("{} and {} more", text, grouped(std::ssize(names) - index));
    text += fmt::format("{}{}", index > 0 ? ", " : "", shortened(names[index]));
  }
  return text;
}

}  // namespace

const std::string* nearest_name(std::string_view given, const std::vector<std::string>& known) {
  if (given.empty() || given.size() > max_compared_bytes) return nullptr;
  const std::string lowered = lower_case(given);
  const std::string* nearest = nullptr;
  int allowed = std::max(1, static_cast<int>(given.size()) / 3);
  for (const std::string& name : known) {
    if (std::abs(std::ssize(name) - std::ssize(given)) > allowed) continue;
    if (const int distance = edit_distance(lowered, lower_case(name)); distance <= allowed) {
      nearest = &name;
      allowed = distance - 1;
    }
  }
  return nearest;
}

std::string unknown(std::string_view kind, std::string_view given, const std::vector<std::string>& known) {
  std::string message = fmt::format("unknown {} {}.", kind, quote(given));
  if (known.empty()) return message + " There are none here.";
  if (const std::string* nearest = nearest_name(given, known))
    message += fmt::format(" Did you mean {}?", quote(*nearest));
  return fmt::format("{} Use one of: {}.", message, name_listing(known));
}

}  // namespace tilelab::internal
