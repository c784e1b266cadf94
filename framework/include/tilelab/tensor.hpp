// Elements on the host.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <tilelab/tensor_type.hpp>
#include <vector>

namespace tilelab {

/// Elements on the host, stored exactly as in simulated global memory. Copies share the storage until one is changed.
///
/// The makers below give the same logical elements in any layout, and set every bit of the slack (NaN, in a float
/// dtype), so that slack mistaken for data shows.
class Tensor {
 public:
  Tensor() : Tensor(TensorType()) {}
  /// All zero.
  explicit Tensor(const TensorType& type);

  /// Floats in [-1, 1), or integers over the whole dtype.
  static Tensor random(const TensorType& type, std::uint64_t seed = 0);
  /// Numbers from `low` to `high`.
  static Tensor uniform(const TensorType& type, double low, double high, std::uint64_t seed = 0);
  /// 0, 1, 2 and so on in row-major order, rounded or wrapped to the dtype.
  static Tensor arange(const TensorType& type);
  /// The logical elements in row-major order.
  static Tensor from_values(const TensorType& type, const std::vector<double>& values);

  const TensorType& type() const { return type_; }
  const Shape& shape() const { return type_.shape(); }
  DType dtype() const { return type_.dtype(); }

  std::span<const std::byte> bytes() const;
  std::span<std::byte> mutable_bytes();

  /// One element, which may lie in the slack. Throws `Error` for an index outside `padded_shape`.
  Bits bits(const Dims& index) const;
  Bits wide_bits(const Dims& index) const { return bits(index); }
  double at(const Dims& index) const { return to_number(bits(index), dtype()); }
  void set_bits(const Dims& index, Bits bits);
  /// Throws `Error` if the dtype can't hold `value`.
  void set(const Dims& index, double value);
  /// The logical elements in row-major order.
  std::vector<double> values() const;

  /// The logical elements alone, in row-major layout.
  Tensor logical() const;
  /// The whole storage, slack included, as the logical elements of a row-major tensor.
  Tensor padded() const;
  /// These logical elements in the storage of `type`, whose `shape` or `padded_shape` is this tensor's shape.
  Tensor stored_as(const TensorType& type) const;
  /// The same bytes, reinterpreted as `type`, which must not need more bytes.
  Tensor viewed_as(const TensorType& type) const;

 private:
  TensorType type_;
  std::shared_ptr<std::byte> storage_;
};

}  // namespace tilelab
