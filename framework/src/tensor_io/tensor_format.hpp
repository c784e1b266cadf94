// What each tensor format tells of a file's content.
#pragma once

#include <string>
#include <tilelab/tensor_type.hpp>

#include "support/files.hpp"

namespace tilelab::internal {

/// How a file stores one number.
struct FileElement {
  enum class Kind { boolean, signed_integer, unsigned_integer, ieee_float, brain_float };

  Kind kind = Kind::ieee_float;
  /// In bytes: 1, 2, 4 or 8.
  int size = 4;

  static FileElement of(DType dtype);
  /// The exact value of a little-endian element.
  long double number(const std::byte* stored) const;
  friend bool operator==(const FileElement&, const FileElement&) = default;
};

/// All that a format has to tell of a tensor in a file. `load_tensor` checks it, and reads and converts the data.
struct FileTensor {
  FileElement element{};
  Shape shape{};
  /// The data's place in the file, and the bytes that the format has set aside for it.
  int64_t offset = 0;
  int64_t bytes = 0;
  bool big_endian = false;
  bool column_major = false;
  /// The file declares 16-bit integers, which `element` takes as the bits of bf16.
  bool integers_as_bits = false;
};

/// `dtype` is the wanted dtype. NumPy lacks bf16, so for bf16, 16-bit integers are read as its bits.
FileTensor read_npy_header(InputFile& file, DType dtype);
std::string npy_header(const Shape& shape, DType dtype);

/// Describes the tensor called `name`, or the file's only tensor.
FileTensor read_safetensors_header(InputFile& file, std::string_view name);

/// Converts little-endian elements to `dtype`, rounding once. Throws `Error` at the first number that an integer dtype
/// can't hold. Returns how many finite numbers became infinite.
int64_t convert_elements(FileElement element, std::span<const std::byte> from, DType dtype, std::byte* stored);

}  // namespace tilelab::internal
