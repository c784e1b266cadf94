// An experiment file as it is written, and its cases.
#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <tilelab/attribute.hpp>
#include <tilelab/registry.hpp>
#include <vector>

#include "support/json_reader.hpp"

namespace tilelab::internal {

struct SuiteFile;

struct NamedFile {
  /// Where the path stands in `Case::merged`.
  Json::json_pointer place;
  std::filesystem::path path;
  /// What a message calls the file, such as "a machine file".
  std::string role;
};

/// One experiment as it is written: its own keys over the file's defaults. It refers to both, and copies neither.
class Case {
 public:
  /// `index` is the case's position in `cases`, if the file has that key. `file` must outlive the case.
  Case(const SuiteFile& file, const Json& own, std::optional<std::size_t> index);

  const std::string& name() const { return name_; }
  const SuiteFile& file() const { return *file_; }
  /// How many nodes of a model the case stands for. 1 if its `count` is absent or invalid.
  int64_t count() const;

  /// Throws `Error` unless the case is an object with known keys, a supported version and a name that is text.
  void check_keys() const;
  /// The field's path starts at `key`: `located` adds the rest.
  std::optional<Field> find(std::string_view key) const;
  Field operator[](std::string_view key) const;
  /// The case with the file's defaults merged in. Its paths stay relative to the file's folder.
  Json merged() const;
  /// The case's machine and data files. A broken case gives the files that can still be made out.
  std::vector<NamedFile> named_files() const;

  /// The error with this case's file and place.
  Error located(const Error& error) const;

 private:
  const SuiteFile* file_;
  const Json* own_;
  std::string place_;  // "cases[3]", or empty in a file of one experiment
  std::string name_;
};

/// Whether the path names an ONNX model to import, rather than an experiment.
bool is_onnx_file(const std::filesystem::path& path);

/// The cases point into the `SuiteFile`, so it is never copied.
struct SuiteFile {
  SuiteFile(std::filesystem::path file_path, Json content, Registry registry);
  SuiteFile(const SuiteFile&) = delete;
  SuiteFile& operator=(const SuiteFile&) = delete;

  bool lists_cases() const { return find_member(document, "cases") != nullptr; }

  std::filesystem::path path;
  Json document;
  Registry operators;
  std::vector<Case> cases;
  /// The symbols of a model that were given their values as it was imported.
  Bindings bound;
};

}  // namespace tilelab::internal
