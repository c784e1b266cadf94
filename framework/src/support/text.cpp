// Small helpers for words, numbers and users' text in messages.
#include "support/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>

#include "support/arithmetic.hpp"
#include "support/encoding.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t max_shown_bytes = 80;

/// Only ASCII letters change, whatever the locale.
std::string with_case(std::string_view text, char from_a, char to_a) {
  std::string changed(text);
  for (char& letter : changed) {
    if (letter >= from_a && letter < from_a + 26) letter = static_cast<char>(letter - from_a + to_a);
  }
  return changed;
}

/// The bytes of the first character, or 0 if it is a control character or not UTF-8.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  const std::string_view character = text.substr(0, std::countl_one(lead));
  return character >= "\u00A0" && is_utf8(character) ? character.size() : 0;
}

std::string escaped_byte(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

/// Ends in "..." where it stops at `limit` bytes.
std::string printable_up_to(std::string_view text, std::size_t limit) {
  std::string safe;
  while (!text.empty()) {
    if (safe.size() >= limit) return safe + "...";
    const std::size_t length = printable_length(text);
    safe += length > 0 ? std::string(text.substr(0, length)) : escaped_byte(text.front());
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return safe;
}

std::string plural_of(std::string_view noun) {
  if (noun.ends_with("axis")) return fmt::format("{}es", noun.substr(0, noun.size() - 2));
  if (noun.ends_with("ry")) return fmt::format("{}ies", noun.substr(0, noun.size() - 1));
  return fmt::format("{}{}", noun, noun.ends_with('s') || noun.ends_with('x') || noun.ends_with("ch") ? "es" : "s");
}

}  // namespace

std::string lower_case(std::string_view text) { return with_case(text, 'A', 'a'); }

std::string upper_case(std::string_view text) { return with_case(text, 'a', 'A'); }

std::string snake_case(std::string_view text) {
  std::string words;
  for (const char letter : text) words.append(letter >= 'A' && letter <= 'Z' && !words.empty() ? "_" : "") += letter;
  return lower_case(words);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (true) {
    const std::size_t end = text.find_first_of(separators);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::optional<std::int64_t> parse_integer(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::string printable(std::string_view text) { return printable_up_to(text, std::string::npos); }

std::string shortened(std::string_view text) { return printable_up_to(text, max_shown_bytes); }

std::string quote(std::string_view text) { return fmt::format("\"{}\"", shortened(text)); }

std::string element_text(Bits bits, DType dtype) {
  if (dtype == DType::int64) return std::to_string(static_cast<std::int64_t>(bits));
  const double value = to_number(bits, dtype);
  return is_float(dtype) ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{:.0f}", value);
}

std::string hex_bits(Bits bits, DType dtype) { return fmt::format("0x{:0{}x}", bits, 2 * size_of(dtype)); }

std::string grouped(std::int64_t number) {
  std::string text = std::to_string(number);
  const std::int64_t first_digit = number < 0 ? 1 : 0;
  for (std::int64_t place = std::ssize(text) - 3; place > first_digit; place -= 3) text.insert(place, 1, ',');
  return text;
}

std::string percent_of(double part, double whole) { return fmt::format("{:.0f}%", 100 * share(part, whole)); }

std::string byte_size(std::int64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  constexpr std::array units = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  double amount = real(bytes) / 1024;
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return fmt::format("{:.{}f} {}", amount, amount == std::floor(amount) ? 0 : 1, units[unit]);
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}", grouped(count), count == 1 ? std::string(noun) : plural_of(noun));
}

}  // namespace tilelab::internal
