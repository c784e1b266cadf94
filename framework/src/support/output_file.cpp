// Writes a file beside its target, and renames it once it is whole.
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <system_error>
#include <tilelab/error.hpp>
#include <utility>

#include "support/files.hpp"
#include "support/unfinished_files.hpp"

namespace tilelab::internal {
namespace {

std::string hidden_file_name() {
  static std::atomic<int> files_named = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return fmt::format(".tilelab-{}-{:x}-{}.tmp", getpid(), now, files_named++);
}

}  // namespace

std::filesystem::path link_target(std::filesystem::path path) {
  constexpr int max_hops = 40;
  std::error_code ignored;
  for (int hop = 0; hop < max_hops && std::filesystem::is_symlink(path, ignored); ++hop) {
    if (std::filesystem::canonical(path.parent_path(), ignored).string().starts_with("/proc/")) return {};
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  }
  return path;
}

OutputFile::OutputFile(const std::filesystem::path& path) : name_(path.string()), target_(link_target(path)) {
  if (name_.empty()) throw Error("", "the name of a file to write is empty.");
  if (name_.find('\0') != std::string::npos) fail(EINVAL);
  if (!path.has_filename()) fail(EISDIR);
  struct stat status {};
  const bool exists = stat(name_.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) fail(errno);
  if (target_.empty() || (exists && !S_ISREG(status.st_mode))) {
    file_ = std::fopen(name_.c_str(), "ae");
    if (file_ == nullptr) fail(errno);
    return;
  }
  // A rename would replace even a file that its owner has made read-only.
  if (exists && access(name_.c_str(), W_OK) != 0) fail(errno);
  std::error_code error;
  if (target_.has_parent_path()) std::filesystem::create_directories(target_.parent_path(), error);
  if (error) fail(error.value());
  const std::filesystem::path temporary = target_.parent_path() / hidden_file_name();
  const int descriptor = create_unfinished_file(temporary);
  if (descriptor < 0) fail(errno);
  temporary_ = temporary;
  file_ = fdopen(descriptor, "w");
  if (file_ == nullptr) {
    close(descriptor);
    fail(ENOMEM);
  }
  if (exists) fchmod(fileno(file_), status.st_mode & ACCESSPERMS);  // some file systems have no permissions to keep
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::write(std::string_view text) {
  if (file_ == nullptr) fail(EBADF);
  if (!text.empty() && std::fwrite(text.data(), text.size(), 1, file_) != 1) fail(errno);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

void OutputFile::commit() {
  if (file_ == nullptr) fail(EBADF);
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail(errno);
  if (!temporary_.empty() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  forget_unfinished_file(std::exchange(temporary_, {}));
}

void OutputFile::discard() {
  if (file_ != nullptr) std::fclose(std::exchange(file_, nullptr));
  if (temporary_.empty()) return;
  std::remove(temporary_.c_str());
  forget_unfinished_file(std::exchange(temporary_, {}));
}

void OutputFile::fail(int error_number) {
  discard();  // so that no later commit can publish a part
  throw Error("", fmt::format("can't write the file: {}.", std::generic_category().message(error_number)), name_);
}

void write_file(const std::filesystem::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace tilelab::internal
