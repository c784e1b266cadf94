// Loads a tensor from any of the formats, and saves one as .npy.
#include <fmt/core.h>

#include <cmath>
#include <tilelab/tensor_file.hpp>

#include "support/json_reader.hpp"
#include "support/text.hpp"
#include "tensor/storage.hpp"
#include "tensor/tensor_fill.hpp"
#include "tensor_io/dump.hpp"
#include "tensor_io/tensor_format.hpp"

namespace tilelab {
namespace {

using internal::FileTensor;
using internal::InputFile;

/// Only a raw file's size tells whether it includes the slack.
FileTensor describe_raw_file(const InputFile& file, const TensorType& type) {
  const int64_t bytes = file.size();
  const int64_t logical_bytes = volume(type.shape()) * size_of(type.dtype());
  if (bytes != logical_bytes && bytes != type.bytes()) {
    file.fail(fmt::format("the file has {} bytes, but {} needs {}{}.", bytes, to_string(type), logical_bytes,
                          type.has_slack() ? fmt::format(", or {} with its slack", type.bytes()) : ""));
  }
  return {.element = internal::FileElement::of(type.dtype()),
          .shape = bytes == logical_bytes ? type.shape() : type.padded_shape(),
          .bytes = bytes};
}

FileTensor describe_file(InputFile& file, const std::filesystem::path& path, const TensorType& type,
                         std::string_view name) {
  const std::string extension = internal::lower_case(path.extension().string());
  if (extension == ".npy") return internal::read_npy_header(file, type.dtype());
  if (extension == ".safetensors") return internal::read_safetensors_header(file, name);
  if (extension == ".bin") return describe_raw_file(file, type);
  if (extension == ".npz") {
    file.fail(R"(an .npz file is a zip archive of arrays. Save one as .npy: np.save("x.npy", np.load("x.npz")["x"]).)");
  }
  file.fail(internal::unknown("tensor file extension", extension, {".npy", ".safetensors", ".bin"}));
}

void check_file_tensor(const InputFile& file, const FileTensor& stored, const TensorType& type) {
  if (stored.shape != type.shape() && stored.shape != type.padded_shape()) {
    file.fail(fmt::format(
        "the file has the shape {}, but the tensor needs {}{}.", to_string(stored.shape), to_string(type.shape()),
        type.has_slack() ? fmt::format(", or {} with its slack", to_string(type.padded_shape())) : ""));
  }
  const int64_t needed = checked_multiply(volume(stored.shape), stored.element.size);
  const int64_t present = std::min(stored.bytes, file.size() - stored.offset);
  if (needed != present) {
    file.fail(fmt::format("the shape {} needs {} bytes of data, but the file has {}. It is damaged or cut short.",
                          to_string(stored.shape), needed, present));
  }
}

/// Takes the file's elements in the order in which they are stored as the logical elements of `type`.
Tensor read_in_order(InputFile& file, const FileTensor& stored, const TensorType& type, int64_t& overflows) {
  file.seek(stored.offset);
  const int size = stored.element.size;
  std::vector<std::byte> raw;
  return internal::filled_from(type, [&](int64_t /*first*/, int64_t count, std::byte* elements) {
    raw.resize(count * size);
    file.read(raw);
    if (stored.big_endian) {
      for (auto element = raw.begin(); element != raw.end(); element += size) std::reverse(element, element + size);
    }
    overflows += internal::convert_elements(stored.element, raw, type.dtype(), elements);
  });
}

Dims axes_reversed(const Dims& dims) {
  Dims reversed;
  for (int axis = dims.rank() - 1; axis >= 0; --axis) reversed.push_back(dims[axis]);
  return reversed;
}

Tensor read_elements(InputFile& file, const FileTensor& stored, const TensorType& type, int64_t& overflows) {
  if (!stored.column_major || volume(type.shape()) == 0) return read_in_order(file, stored, type, overflows);
  const Tensor transposed =
      read_in_order(file, stored, TensorType(axes_reversed(type.shape()), type.dtype()), overflows);
  Tensor tensor = internal::with_marked_slack(type);
  internal::Storage(type).write(tensor.mutable_bytes().data(), Box::whole(type.shape()), transposed.bytes().data(),
                                axes_reversed(dense_strides(transposed.shape())));
  return tensor;
}

/// The file's logical elements, unconverted, in an integer dtype of their size.
Tensor read_bits(InputFile& file, FileTensor stored, const Shape& shape) {
  constexpr std::array carriers = {DType::uint8, DType::uint16, DType::uint32, DType::int64};
  const DType carrier = *std::ranges::find(carriers, stored.element.size, size_of);
  stored.element = internal::FileElement::of(carrier);
  int64_t overflows = 0;
  const Tensor whole = read_elements(file, stored, TensorType(stored.shape, carrier), overflows);
  return whole.viewed_as(TensorType(shape, carrier, Layout::row_major, stored.shape)).logical();
}

/// Rounds, and for an integer dtype also clamps.
Tensor nearest_elements(const Tensor& bits, internal::FileElement element, DType dtype) {
  return internal::filled_from({bits.shape(), dtype}, [&](int64_t first, int64_t count, std::byte* elements) {
    const auto from = bits.bytes().subspan(first * element.size, count * element.size);
    if (is_float(dtype)) {
      internal::convert_elements(element, from, dtype, elements);
      return;
    }
    std::vector<int64_t> integers(count);
    for (int64_t index = 0; index < count; ++index) {
      const long double number = element.number(&from[index * element.size]);
      if (!std::isnan(number))
        integers[index] = std::llround(std::clamp<long double>(number, lowest(dtype), highest(dtype)));
    }
    narrow(dtype, integers, elements);
  });
}

}  // namespace

std::optional<long double> internal::Dump::unrounded(int64_t position) const {
  if (!original) return std::nullopt;
  const FileElement own = FileElement::of(nearest.dtype());
  const long double number = element.number(&original->bytes()[position * element.size]);
  const long double rounded = own.number(&nearest.bytes()[position * own.size]);
  if (number == rounded || (std::isnan(number) && std::isnan(rounded))) return std::nullopt;
  return number;
}

internal::Dump internal::load_dump(const std::filesystem::path& path, const TensorType& type, std::string_view name,
                                   std::vector<std::string>& warnings) {
  return in_file(path, [&]() -> Dump {
    InputFile file(path);
    const FileTensor stored = describe_file(file, path, type, name);
    if (stored.element == FileElement::of(type.dtype())) return {load_tensor(path, type, name, &warnings).logical()};
    check_file_tensor(file, stored, type);
    const Tensor bits = read_bits(file, stored, type.shape());
    return {nearest_elements(bits, stored.element, type.dtype()), bits, stored.element};
  });
}

Tensor load_tensor(const std::filesystem::path& path, const TensorType& type, std::string_view name,
                   std::vector<std::string>* warnings) {
  return internal::in_file(path, [&] {
    InputFile file(path);
    const FileTensor stored = describe_file(file, path, type, name);
    check_file_tensor(file, stored, type);
    int64_t overflows = 0;
    const Tensor tensor =
        read_elements(file, stored, stored.shape == type.shape() ? type : internal::slack_included(type), overflows);
    const std::string shown = internal::printable(path.string());
    if (warnings != nullptr && overflows > 0) {
      warnings->push_back(fmt::format("{}: {} overflowed {} and became infinite. Scale the data, or use a wider dtype.",
                                      shown, internal::counted(overflows, "number"), to_string(type.dtype())));
    }
    if (warnings != nullptr && stored.integers_as_bits) {
      warnings->push_back(shown + R"(: its 16-bit integers are read as the bits of bf16, not as numbers. )"
                                  R"(Save numbers with .astype("f4"), and bits with .view("V2").)");
    }
    return tensor.viewed_as(type);
  });
}

void save_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const Tensor dense = tensor.logical();
  internal::OutputFile file(path);
  file.write(internal::npy_header(dense.shape(), dense.dtype()));
  file.write(dense.bytes());
  file.commit();
}

}  // namespace tilelab
