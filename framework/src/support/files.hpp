// Files to read, and files that are written whole or not at all.
#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tilelab::internal {

/// The limit on an experiment, a machine or a table of measurements.
inline constexpr std::int64_t max_text_bytes = std::int64_t{64} << 20;

/// A file to read. Every failure is an `Error` that names the file.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  bool has_size() const { return size_.has_value(); }
  /// Throws for a pipe, which has no size and can't be read twice.
  std::int64_t size() const;
  void seek(std::int64_t position);
  /// Fills `bytes`, or throws because the file is cut short.
  void read(std::span<std::byte> bytes);
  std::string read_string(std::int64_t length);
  /// Returns how many bytes were read.
  std::size_t read_some(std::span<char> bytes);
  [[noreturn]] void fail(std::string message) const;

 private:
  [[noreturn]] void fail_cut_short() const;

  std::string name_;
  std::optional<std::int64_t> size_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

/// Reads a whole file. Throws `Error` if it is longer than `limit`.
std::string read_file(const std::filesystem::path& path, std::int64_t limit = max_text_bytes);

/// The file that `path` leads to, which need not exist. Empty for an open descriptor, such as /dev/stdout.
std::filesystem::path link_target(std::filesystem::path path);

/// A file that appears whole on `commit`, or not at all: until then an earlier file of its name is untouched.
/// Missing folders are made. A device or a pipe is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  void discard();
  [[noreturn]] void fail(int error_number);

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // empty when the target is written directly
  std::FILE* file_ = nullptr;
};

void write_file(const std::filesystem::path& path, std::string_view text);

}  // namespace tilelab::internal
