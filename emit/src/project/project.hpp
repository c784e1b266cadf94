// The files of an emitted folder.
#pragma once

#include <map>
#include <tilelab/program.hpp>
#include <tilelab/report.hpp>

namespace tilelab::internal {

inline constexpr std::string_view manifest_file = "manifest.json";
/// The inputs and the expected outputs, back to back in the order of `Project::storages`.
inline constexpr std::string_view data_file = "data.bin";

/// A range of global memory that the kernels are given.
struct NamedStorage {
  /// A donated input that becomes an output is `updated`.
  enum class Role : std::uint8_t { input, output, temporary, updated };

  /// The tensor that the storage is named after: an output, if an output shares the storage.
  int tensor = 0;
  std::string name{};
  Role role = Role::temporary;
};

struct Project {
  /// The storages, by the index of the tensor that owns each.
  std::map<int, NamedStorage> storages;
  /// The text of every file except the data file, by file name.
  std::map<std::string, std::string> files;
};

/// `report` is the program's own.
Project project_of(const Program& program, const Report& report);

}  // namespace tilelab::internal
