// Turns a text file's bytes into UTF-8.
#include "support/encoding.hpp"

#include <string_view>
#include <tilelab/error.hpp>

namespace tilelab::internal {
namespace {

void append_utf8(std::string& text, char32_t code) {
  if (code < 0x80) return text.push_back(static_cast<char>(code));
  const int followers = 1 + static_cast<int>(code >= 0x800) + static_cast<int>(code >= 0x10000);
  text.push_back(static_cast<char>((0xFF80U >> followers) | (code >> (6 * followers))));
  for (int left = followers - 1; left >= 0; --left) {
    text.push_back(static_cast<char>(0x80U | ((code >> (6 * left)) & 0x3FU)));
  }
}

[[noreturn]] void refuse_utf16() {
  throw Error("", "starts like UTF-16 text, but is cut short or damaged. Save it as UTF-8.");
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto take_unit = [&]() -> char32_t {
    if (bytes.size() < 2) refuse_utf16();
    const auto high = static_cast<unsigned char>(bytes[big_endian ? 0 : 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? 1 : 0]);
    bytes.remove_prefix(2);
    return high * 0x100U + low;
  };
  std::string text;
  while (!bytes.empty()) {
    char32_t code = take_unit();
    if (code >= 0xD800 && code < 0xE000) {
      const char32_t second = take_unit();
      if (code >= 0xDC00 || second < 0xDC00 || second >= 0xE000) refuse_utf16();
      code = 0x10000 + ((code - 0xD800) << 10) + (second - 0xDC00);
    }
    append_utf8(text, code);
  }
  return text;
}

}  // namespace

std::string to_utf8(std::string bytes) {
  using namespace std::string_view_literals;
  const std::string_view view = bytes;
  if (view.starts_with("\xFF\xFE\0\0"sv) || view.starts_with("\0\0\xFE\xFF"sv)) {
    throw Error("", "is UTF-32 text. Save it as UTF-8.");
  }
  if (view.starts_with("\xFF\xFE")) return from_utf16(view.substr(2), false);
  if (view.starts_with("\xFE\xFF")) return from_utf16(view.substr(2), true);
  if (view.size() >= 2 && (view[0] == '\0') != (view[1] == '\0')) return from_utf16(view, view[0] == '\0');
  if (view.starts_with("\xEF\xBB\xBF")) bytes.erase(0, 3);
  return bytes;
}

}  // namespace tilelab::internal
