// Checks a call's output files before its work starts.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace tilelab::internal {

/// Name every input first, then every output. Paths that lead to one file count as one; empty paths are passed over.
class FileGuard {
 public:
  /// `role` is for the message, such as "the experiment".
  void will_read(const std::string& role, const std::filesystem::path& path);
  /// Lets the next output replace this input.
  void will_update(const std::filesystem::path& path);
  /// Throws `Error`, keyed by `option`, if the file is an input or another output, or can't be written. The check
  /// leaves no file behind. Any number of outputs may share a device or a pipe, where nothing is overwritten.
  void will_write(std::string_view option, const std::filesystem::path& path);

 private:
  /// The use of each file, and of each folder that must be made for an output.
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> folders_;
};

}  // namespace tilelab::internal
