// Turns a text file's bytes into UTF-8.
#include "support/encoding.hpp"

#include <iconv.h>

#include <memory>
#include <optional>
#include <tilelab/error.hpp>

namespace tilelab::internal {
namespace {

/// Between encodings that keep no state, and in which no text is more than twice as long as in the other.
class Recoder {
 public:
  Recoder(const char* from, const char* to) : iconv_(iconv_open(to, from), iconv_close) {}

  std::optional<std::string> operator()(std::string bytes) const {
    std::string result(2 * bytes.size(), '\0');
    char* in = bytes.data();
    char* out = result.data();
    std::size_t left = bytes.size();
    std::size_t room = result.size();
    if (iconv(iconv_.get(), &in, &left, &out, &room) != 0) return std::nullopt;
    result.resize(result.size() - room);
    return result;
  }

 private:
  std::unique_ptr<void, int (*)(iconv_t)> iconv_;
};

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::optional<std::string> text = Recoder(big_endian ? "UTF-16BE" : "UTF-16LE", "UTF-8")(std::string(bytes));
  if (!text) throw Error("", "starts like UTF-16 text, but is cut short or damaged. Save it as UTF-8.");
  return std::move(*text);
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  thread_local const Recoder to_utf16("UTF-8", "UTF-16LE");
  return to_utf16(std::string(bytes)).has_value();
}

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
