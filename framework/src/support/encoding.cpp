// Turns a text file's bytes into UTF-8.
#include "support/encoding.hpp"

#include <fmt/core.h>
#include <iconv.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>
#include <tilelab/error.hpp>

namespace tilelab::internal {
namespace {

using Converter = std::unique_ptr<void, int (*)(iconv_t)>;

struct Conversion {
  /// The text up to the first invalid bytes.
  std::string text;
  bool is_whole;
};

/// The conversion must not more than double the text's length.
Conversion converted(const Converter& converter, std::span<char> bytes) {
  std::string text(2 * bytes.size(), '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv(converter.get(), &in, &left, &out, &room);
  text.resize(text.size() - room);
  return {std::move(text), left == 0};
}

struct MarkedEncoding {
  std::string_view mark;
  const char* name;
};

/// A mark comes before any shorter mark that it starts with.
constexpr auto marked_encodings = std::to_array<MarkedEncoding>({{{"\xFF\xFE\0\0", 4}, "UTF-32LE"},
                                                                 {{"\0\0\xFE\xFF", 4}, "UTF-32BE"},
                                                                 {"\xFF\xFE", "UTF-16LE"},
                                                                 {"\xFE\xFF", "UTF-16BE"},
                                                                 {"\xEF\xBB\xBF", "UTF-8"},
                                                                 {"", "UTF-8"}});

}  // namespace

bool is_utf8(std::string_view bytes) {
  thread_local const Converter to_utf16(iconv_open("UTF-16LE", "UTF-8"), iconv_close);
  std::string copy(bytes);
  return converted(to_utf16, copy).is_whole;
}

std::string to_utf8(std::string bytes) {
  const MarkedEncoding encoding =
      *std::ranges::find_if(marked_encodings, [&](const MarkedEncoding& one) { return bytes.starts_with(one.mark); });
  const Converter converter(iconv_open("UTF-8", encoding.name), iconv_close);
  Conversion result = converted(converter, std::span(bytes).subspan(encoding.mark.size()));
  const std::string_view sound = std::string_view(result.text).substr(0, result.text.find('\0'));
  if (result.is_whole && sound.size() == result.text.size()) return std::move(result.text);
  throw Error(fmt::format("line {}", std::ranges::count(sound, '\n') + 1),
              fmt::format("isn't text in {}. Save the file as UTF-8 text.", encoding.name));
}

}  // namespace tilelab::internal
