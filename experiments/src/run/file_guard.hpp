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
  /// Throws `Error`, under that option, if the file is an input or another output, or can't be written.
  /// It leaves nothing behind. A device or a pipe loses nothing, so any number of outputs may share one.
  void will_write(std::string_view option, const std::filesystem::path& path);

 private:
  /// What each file is used for, and each folder that an output needs made.
  std::map<std::string, std::string> files_;
  std::map<std::string, std::string> folders_;
};

}  // namespace tilelab::internal
