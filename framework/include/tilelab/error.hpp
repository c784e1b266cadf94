// The three kinds of failure, and size arithmetic that can't overflow.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace tilelab {

/// A user's mistake. `what()` reads "file: key: message", and the message says what would work.
class Error : public std::runtime_error {
 public:
  Error(std::string key, std::string message, std::string file = {});

  const std::string& file() const { return file_; }
  const std::string& key() const { return key_; }
  const std::string& message() const { return message_; }

  /// The same error with `parent` before its key. An error that already names its file is returned unchanged.
  Error under(std::string_view parent) const;
  /// The same error in `file`, unless it already names a file.
  Error in_file(std::string_view file) const;

 private:
  std::string file_;
  std::string key_;
  std::string message_;
};

/// The simulated hardware stopped the program: an access out of range, a misplaced buffer or an unwritten read.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A broken invariant: a bug in tilelab, not in its input.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Size arithmetic that throws `Error` where 64 bits would overflow.
std::int64_t checked_add(std::int64_t left, std::int64_t right);
std::int64_t checked_multiply(std::int64_t left, std::int64_t right);

}  // namespace tilelab
