// Identifies files through their links, and checks that each output can be written.
#include "run/file_guard.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tilelab/error.hpp>

#include "support/files.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The inode, which hard links share, or the path of a file that isn't there yet.
std::string file_identity(const std::filesystem::path& path) {
  std::error_code ignored;
  const std::filesystem::path target = link_target(std::filesystem::absolute(path, ignored));
  const std::filesystem::path place = target.empty() ? path : std::filesystem::weakly_canonical(target, ignored);
  struct stat status {};
  if (stat(place.c_str(), &status) == 0) return fmt::format("{}:{}", status.st_dev, status.st_ino);
  return place.empty() ? path.string() : place.string();
}

bool is_absent(const std::filesystem::path& path) {
  std::error_code ignored;
  return !path.empty() && !std::filesystem::exists(std::filesystem::symlink_status(path, ignored));
}

}  // namespace

void FileGuard::will_read(const std::string& role, const std::filesystem::path& path) {
  if (!path.empty()) files_.emplace(file_identity(path), fmt::format("{}, {}", role, printable(path.string())));
}

void FileGuard::will_update(const std::filesystem::path& path) { files_.erase(file_identity(path)); }

void FileGuard::will_write(std::string_view option, const std::filesystem::path& path) {
  if (path.empty()) return;
  const auto refusal = [&](const std::string& message) { return Error(option_name(option), message, path.string()); };
  if (std::error_code ignored; std::filesystem::is_other(path, ignored)) {
    // Opening a pipe would wait for its reader, and closing it would end the reader's input.
    if (access(path.c_str(), W_OK) != 0) throw refusal("can't write the file: Permission denied.");
    return;
  }
  if (!path.has_filename()) throw refusal("this is a folder. Give the name of a file.");

  const std::string use = fmt::format("{}, which {} writes", printable(path.string()), option_name(option));
  const std::string identity = file_identity(path);
  if (const auto [earlier, is_new] = files_.emplace(identity, use); !is_new)
    throw refusal(fmt::format("it would replace {}. Give another path.", earlier->second));
  if (folders_.contains(identity))
    throw refusal(fmt::format("it is the folder of {}. Give another path.", folders_.at(identity)));

  // A trial file in place of the first missing folder shows whether the folder can be made.
  std::filesystem::path trial = path;
  while (is_absent(trial.parent_path())) {
    trial = trial.parent_path();
    const std::string folder = file_identity(trial);
    if (files_.contains(folder))
      throw refusal(fmt::format("its folder would be {}. Give another path.", files_.at(folder)));
    folders_.emplace(folder, use);
  }
  try {
    const OutputFile never_committed(trial);
  } catch (const Error& error) {
    throw refusal(error.message());
  }
}

}  // namespace tilelab::internal
