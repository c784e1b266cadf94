// Reads numbers in any locale's spelling.
#pragma once

#include <cstdint>
#include <string_view>

namespace tilelab::internal {

/// Reads numbers as a spreadsheet writes them in any locale. "1,263" can be 1263 or 1.263, so every cell of a file
/// is shown to `learn` first: one such as "160.5" settles which mark is the decimal one.
class SheetNumbers {
 public:
  void learn(std::string_view cell, bool whole);

  /// Both throw `Error` for what is no number, or could be two.
  double read(std::string_view cell) const;
  std::int64_t read_whole(std::string_view cell) const;

 private:
  double read(std::string_view cell, bool whole) const;

  bool decimal_points_ = false;
  bool decimal_commas_ = false;
};

}  // namespace tilelab::internal
