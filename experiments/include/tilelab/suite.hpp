// An experiment file, loaded.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <tilelab/catalog.hpp>
#include <tilelab/operators.hpp>
#include <vector>

namespace tilelab {

namespace internal {
struct SuiteFile;
}

/// The cases of an experiment file. A file without `cases` is a suite of one.
class Suite {
 public:
  /// Throws `Error` for a fault in the file as a whole. A fault in one case shows only when that case is used.
  static Suite load(const std::filesystem::path& path, const Registry& operators = builtin_operators());

  /// The same from the text of such a file. Its paths start from the working folder.
  static Suite parse(std::string_view json, const Registry& operators = builtin_operators());

  /// In the file's order.
  std::vector<std::string> case_names() const;
  /// The type of the first case's last output. Throws `Error` if its graph is broken.
  TensorType result_type() const;

  /// For tilelab's own libraries: not part of the interface.
  explicit Suite(std::shared_ptr<const internal::SuiteFile> file) : file_(std::move(file)) {}
  const internal::SuiteFile& file() const { return *file_; }

 private:
  std::shared_ptr<const internal::SuiteFile> file_;
};

}  // namespace tilelab
