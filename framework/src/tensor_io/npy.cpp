// The header of NumPy's .npy format: a magic string, a version, a length and a Python dictionary.

#include <fmt/core.h>

#include <bit>
#include <tilelab/error.hpp>

#include "support/arithmetic.hpp"
#include "support/text.hpp"
#include "tensor_io/tensor_format.hpp"

namespace tilelab::internal {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr int64_t npy_magic_and_version_bytes = 8;
constexpr int64_t npy_max_header_bytes = int64_t{1} << 20;
constexpr int64_t npy_data_alignment = 64;
/// In the order of `FileElement::Kind`.
constexpr std::string_view npy_kind_letters = "biufV";

[[noreturn]] void fail_npy_header(std::string_view key) {
  throw Error("", fmt::format("the .npy header has no readable \"{}\". Write the file with numpy.save.", key));
}

/// The dictionary's text from the value of `key` on.
std::string_view npy_value(std::string_view header, std::string_view key) {
  for (const char mark : {'\'', '"'}) {
    const std::size_t start = header.find(fmt::format("{0}{1}{0}", mark, key));
    if (start == std::string_view::npos) continue;
    const std::string_view rest = trimmed(header.substr(start + key.size() + 2));
    if (rest.starts_with(':') && rest.size() > 1) return trimmed(rest.substr(1));
  }
  fail_npy_header(key);
}

/// Such as "<f4": a byte order, a kind and a size.
std::optional<FileElement> npy_element(std::string_view descr) {
  if (!descr.empty() && std::string_view("<>|=").find(descr.front()) != std::string_view::npos) descr.remove_prefix(1);
  if (descr.size() != 2 || descr[1] < '1' || descr[1] > '8') return std::nullopt;
  const std::size_t kind = npy_kind_letters.find(descr[0]);
  const int size = descr[1] - '0';
  if (kind == std::string_view::npos || !std::has_single_bit(static_cast<unsigned>(size))) return std::nullopt;
  if ((descr[0] == 'b' && size != 1) || (descr[0] == 'f' && size == 1) || (descr[0] == 'V' && size != 2)) {
    return std::nullopt;
  }
  return FileElement{static_cast<FileElement::Kind>(kind), size};
}

void read_npy_descr(std::string_view value, FileTensor& tensor) {
  const bool is_quoted = value.starts_with('\'') || value.starts_with('"');
  const std::string_view descr = is_quoted ? value.substr(1, value.find(value.front(), 1) - 1) : "structured";
  const std::optional<FileElement> element = npy_element(descr);
  if (!element) {
    throw Error("",
                fmt::format("the element type {} is not supported. Save booleans, integers or floats of up to 8 bytes.",
                            quote(descr)));
  }
  tensor.element = *element;
  tensor.big_endian = descr.starts_with('>');
}

Shape npy_shape(std::string_view value) {
  const std::size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos) fail_npy_header("shape");
  std::vector<std::string_view> parts = split(value.substr(1, close - 1), ",");
  if (trimmed(parts.back()).empty()) parts.pop_back();
  std::vector<int64_t> extents;
  for (std::string_view part : parts) {
    part = trimmed(part);
    if (part.ends_with('L')) part.remove_suffix(1);  // Python 2 marked its long integers
    extents.push_back(parse_integer(part).value_or(-1));
    if (extents.back() < 0) fail_npy_header("shape");
  }
  return Shape(extents);
}

/// Reads up to the dictionary, and sets `offset` to its end.
std::string read_npy_dictionary(InputFile& file, int64_t& offset) {
  const std::string start = file.read_string(std::min(file.size(), npy_magic_and_version_bytes));
  if (std::ssize(start) < npy_magic_and_version_bytes || !start.starts_with(npy_magic)) {
    file.fail("this is not a .npy file. Write it with numpy.save, or name a file of raw elements .bin.");
  }
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  if (version < 1 || version > 3) file.fail(fmt::format(".npy version {} is not supported. Use 1 to 3.", version));
  const int length_bytes = version == 1 ? 2 : 4;
  int64_t length = 0;
  file.read(std::as_writable_bytes(std::span(&length, 1)).first(length_bytes));
  offset = npy_magic_and_version_bytes + length_bytes + length;
  if (length > npy_max_header_bytes || offset > file.size()) {
    file.fail(fmt::format("the .npy header claims {} bytes, in a file of {}. The file is damaged or cut short.", length,
                          file.size()));
  }
  return file.read_string(length);
}

}  // namespace

FileTensor read_npy_header(InputFile& file, DType dtype) {
  FileTensor tensor;
  const std::string header = read_npy_dictionary(file, tensor.offset);
  tensor.bytes = file.size() - tensor.offset;
  read_npy_descr(npy_value(header, "descr"), tensor);
  tensor.shape = npy_shape(npy_value(header, "shape"));
  const std::string_view order = npy_value(header, "fortran_order");
  tensor.column_major = order.starts_with("True");
  if (!tensor.column_major && !order.starts_with("False")) fail_npy_header("fortran_order");

  const bool holds_words =
      tensor.element == FileElement::of(DType::uint16) || tensor.element == FileElement::of(DType::int16);
  tensor.integers_as_bits = dtype == DType::bf16 && holds_words;
  if (tensor.integers_as_bits) tensor.element = FileElement::of(DType::bf16);
  return tensor;
}

std::string npy_header(const Shape& shape, DType dtype) {
  const FileElement element = FileElement::of(dtype);
  std::vector<std::string> extents;
  for (const int64_t extent : shape) extents.push_back(std::to_string(extent));
  const std::string dictionary =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}", element.size == 1 ? '|' : '<',
                  npy_kind_letters[static_cast<std::size_t>(element.kind)], element.size, joined(extents),
                  shape.rank() == 1 ? "," : "");
  const int64_t prefix = npy_magic_and_version_bytes + 2;
  const int64_t length = round_up(prefix + std::ssize(dictionary) + 1, npy_data_alignment) - prefix;
  return fmt::format("{}{}{}{}{}{:<{}}\n", npy_magic, '\1', '\0', static_cast<char>(length % 256),
                     static_cast<char>(length / 256), dictionary, length - 1);
}

}  // namespace tilelab::internal
