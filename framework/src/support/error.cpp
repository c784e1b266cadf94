// Error messages with their place, and checked size arithmetic.
#include <fmt/core.h>

#include <tilelab/error.hpp>
#include <utility>

#include "support/key_path.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

std::string located_message(const std::string& file, const std::string& key, const std::string& message) {
  std::vector<std::string> parts = {internal::printable(file), internal::printable(key), message};
  std::erase(parts, "");
  return internal::joined(parts, ": ");
}

[[noreturn]] void fail_overflow(std::int64_t left, char sign, std::int64_t right) {
  throw Error("", fmt::format("the size {} {} {} overflows 64 bits. Use smaller sizes.", left, sign, right));
}

}  // namespace

Error::Error(std::string key, std::string message, std::string file)
    : std::runtime_error(located_message(file, key, message)),
      file_(std::move(file)),
      key_(std::move(key)),
      message_(std::move(message)) {}

Error Error::under(std::string_view parent) const {
  return file_.empty() ? Error(internal::key_path(parent, key_), message_) : *this;
}

Error Error::in_file(std::string_view file) const {
  return file_.empty() ? Error(key_, message_, std::string(file)) : *this;
}

std::int64_t checked_add(std::int64_t left, std::int64_t right) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) fail_overflow(left, '+', right);
  return sum;
}

std::int64_t checked_multiply(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_overflow(left, '*', right);
  return product;
}

}  // namespace tilelab
