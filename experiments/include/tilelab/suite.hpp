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

  /// Like `load`, from the text of an experiment file. Relative paths start from the working folder.
  static Suite parse(std::string_view json, const Registry& operators = builtin_operators());

  /// In the file's order.
  std::vector<std::string> case_names() const;
  /// The first case's graph. Throws `Error` if that case is invalid.
  Function function() const;

  /// For tilelab's own libraries: not part of the interface.
  explicit Suite(std::shared_ptr<const internal::SuiteFile> file) : file_(std::move(file)) {}
  const internal::SuiteFile& file() const { return *file_; }

 private:
  std::shared_ptr<const internal::SuiteFile> file_;
};

/// The text of an experiment file that holds the function, with its ops' own schedules.
std::string to_json(const Function& function);
void save_experiment(const std::filesystem::path& path, const Function& function);

}  // namespace tilelab
