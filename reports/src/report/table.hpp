// Text in aligned columns.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tilelab::internal {

/// Text in aligned columns. Cells are made printable, so they may hold a user's names.
class Table {
 public:
  enum class Align { left, right };
  struct Column {
    std::string heading{};
    Align align = Align::left;
  };

  /// If no column has a heading, there is no row of headings.
  explicit Table(const std::vector<Column>& columns);
  /// A table of `count` columns without headings.
  static Table plain(std::size_t count) { return Table(std::vector<Column>(count)); }

  /// Cells left out at the end are empty.
  void add(std::vector<std::string> row);
  std::string text(std::string_view indent = {}) const;

 private:
  std::vector<Align> aligns_;
  std::vector<std::size_t> widths_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace tilelab::internal
