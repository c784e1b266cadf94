// Writes a file beside its target, and renames it once it is whole.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <system_error>
#include <tilelab/error.hpp>
#include <utility>

#include "support/files.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t output_buffer_bytes = std::size_t{1} << 16;
constexpr mode_t new_file_mode = 0666;
constexpr int max_link_hops = 40;

/// While it lives, a write to a closed pipe fails with EPIPE instead of killing the process.
class PipeSignalGuard {
 public:
  PipeSignalGuard() {
    sigemptyset(&pipe_signal_);
    sigaddset(&pipe_signal_, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal_, &earlier_mask_);
  }
  PipeSignalGuard(const PipeSignalGuard&) = delete;
  PipeSignalGuard& operator=(const PipeSignalGuard&) = delete;
  ~PipeSignalGuard() {
    const timespec at_once{};
    sigtimedwait(&pipe_signal_, nullptr, &at_once);
    pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
  }

 private:
  sigset_t pipe_signal_{};
  sigset_t earlier_mask_{};
};

/// The file that `path` leads to, which need not exist. Empty for an open descriptor, such as /dev/stdout.
std::filesystem::path link_target(std::filesystem::path path) {
  std::error_code ignored;
  for (int hop = 0; hop < max_link_hops && std::filesystem::is_symlink(path, ignored); ++hop) {
    if (std::filesystem::canonical(path.parent_path(), ignored).string().starts_with("/proc/")) return {};
    path = path.parent_path() / std::filesystem::read_symlink(path, ignored);
  }
  return path;
}

std::string hidden_file_name() {
  static std::atomic<int> files_named = 0;
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  return fmt::format(".tilelab-{}-{:x}-{}.tmp", getpid(), now, files_named++);
}

std::string descriptor_path(int descriptor) { return fmt::format("/proc/self/fd/{}", descriptor); }

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path) : name_(path.string()), target_(link_target(path)) {
  if (name_.empty()) throw Error("", "the name of a file to write is empty.");
  if (name_.find('\0') != std::string::npos) fail(EINVAL);
  if (!path.has_filename()) fail(EISDIR);
  struct stat status {};
  const bool exists = stat(name_.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) fail(errno);
  if (target_.empty() || (exists && !S_ISREG(status.st_mode))) {
    descriptor_ = open(name_.c_str(), O_WRONLY | O_CLOEXEC | (target_.empty() ? O_APPEND : 0));
    if (descriptor_ < 0) fail(errno);
    return;
  }
  // A rename would replace even a file that its owner has made read-only.
  if (exists && access(name_.c_str(), W_OK) != 0) fail(errno);
  open_beside_target();
  if (exists) fchmod(descriptor_, status.st_mode & ACCESSPERMS);  // some file systems have no permissions to keep
}

OutputFile::~OutputFile() { discard(); }

void OutputFile::open_beside_target() {
  const std::filesystem::path folder = target_.has_parent_path() ? target_.parent_path() : ".";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail(error.value());
  temporary_ = folder / hidden_file_name();

  // A file without a name vanishes with the process, however that ends. It can only be named through /proc.
  descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, new_file_mode);
  if (descriptor_ >= 0 && access(descriptor_path(descriptor_).c_str(), F_OK) == 0) return;
  discard();
  descriptor_ = open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, new_file_mode);
  if (descriptor_ < 0) fail(errno);
  temporary_exists_ = true;
}

void OutputFile::write(std::string_view text) {
  if (pending_.size() + text.size() > output_buffer_bytes) flush();
  if (text.size() >= output_buffer_bytes) {
    write_through(text);
  } else {
    pending_ += text;
  }
}

void OutputFile::write(std::span<const std::byte> bytes) {
  write(std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()));
}

void OutputFile::commit() {
  flush();
  if (!temporary_.empty() && !temporary_exists_) {
    // A link can't replace a file, so the rename below is needed too.
    const std::string source = descriptor_path(descriptor_);
    if (linkat(AT_FDCWD, source.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) fail(errno);
    temporary_exists_ = true;
  }
  if (close(std::exchange(descriptor_, -1)) != 0) fail(errno);
  if (temporary_exists_ && rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
  temporary_exists_ = false;
}

void OutputFile::flush() {
  write_through(pending_);
  pending_.clear();
}

void OutputFile::write_through(std::string_view text) {
  const PipeSignalGuard guard;
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

void OutputFile::discard() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
  if (std::exchange(temporary_exists_, false)) unlink(temporary_.c_str());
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
