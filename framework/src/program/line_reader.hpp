// Reads a long text file line by line.
#pragma once

#include <optional>

#include "support/files.hpp"

namespace tilelab::internal {

/// The lines of a text file, in UTF-8, without holding more than one.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& path);

  /// Valid until the next call. Nothing at the end of the file.
  std::optional<std::string_view> next();
  /// The number of the line last returned, counted from 1.
  std::int64_t number() const { return number_; }

 private:
  bool read_more();

  InputFile file_;
  std::string text_;
  std::size_t start_ = 0;
  std::int64_t number_ = 0;
};

}  // namespace tilelab::internal
