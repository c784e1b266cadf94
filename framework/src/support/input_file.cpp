// Reads files, and names the file in every failure.
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>
#include <system_error>
#include <tilelab/error.hpp>

#include "support/files.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

std::string read_failure() { return fmt::format("can't read the file: {}.", std::generic_category().message(errno)); }

int close_stream(std::FILE* stream) { return std::fclose(stream); }

}  // namespace

InputFile::InputFile(const std::filesystem::path& path) : name_(path.string()), file_(nullptr, close_stream) {
  if (name_.empty()) fail("the name of a file to read is empty.");
  if (name_.find('\0') != std::string::npos) fail("a file's name can't hold a NUL character.");
  file_.reset(std::fopen(name_.c_str(), "rbe"));
  struct stat status {};
  if (!file_ || fstat(fileno(file_.get()), &status) != 0) fail(read_failure());
  if (S_ISDIR(status.st_mode)) fail("this is a folder. Give the path of a file.");
  if (S_ISREG(status.st_mode)) size_ = status.st_size;
}

std::int64_t InputFile::size() const {
  if (!size_) fail("this is a pipe or a device, which has no size. Give the path of a regular file.");
  return *size_;
}

void InputFile::seek(std::int64_t position) {
  if (fseeko(file_.get(), position, SEEK_SET) != 0) fail(read_failure());
}

void InputFile::read(std::span<std::byte> bytes) {
  const std::size_t count = read_some({reinterpret_cast<char*>(bytes.data()), bytes.size()});
  if (count < bytes.size()) fail_cut_short();
}

std::string InputFile::read_string(std::int64_t length) {
  if (length < 0 || (size_ && length > *size_)) fail_cut_short();
  std::string text(length, '\0');
  read(std::as_writable_bytes(std::span(text)));
  return text;
}

std::size_t InputFile::read_some(std::span<char> bytes) {
  if (bytes.empty()) return 0;
  const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), file_.get());
  if (std::ferror(file_.get()) != 0) fail(read_failure());
  return count;
}

void InputFile::fail(std::string message) const { throw Error("", std::move(message), name_); }

void InputFile::fail_cut_short() const { fail("the file is cut short. Write or copy it again."); }

std::string read_file(const std::filesystem::path& path, std::int64_t limit) {
  InputFile file(path);
  const auto check_length = [&](std::int64_t length) {
    if (length > limit) file.fail(fmt::format("the file is larger than the limit of {}.", byte_size(limit)));
  };
  std::string text;
  if (file.has_size()) {
    check_length(file.size());
    text.reserve(file.size());
  }
  std::string chunk(std::size_t{1} << 16, '\0');
  while (const std::size_t count = file.read_some(chunk)) {
    text.append(chunk, 0, count);
    check_length(std::ssize(text));
  }
  return text;
}

}  // namespace tilelab::internal
