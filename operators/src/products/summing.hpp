// What `matmul` and `conv` share: their dtypes, their bias, and what becomes of their sums.
#pragma once

#include <tilelab/function.hpp>

#include "products/fractals.hpp"

namespace tilelab {

inline constexpr int bias_input = 2;

struct Summing {
  DType operands = DType::fp32;
  DType result = DType::fp32;
  std::optional<DType> bias{};
  bool hf32 = false;
  bool relu = false;

  DType accumulator() const { return is_float(operands) ? DType::fp32 : DType::int32; }
  /// The attributes that make another call sum in the same way.
  Attributes attributes() const { return {{"dtype", result}, {"hf32", hf32}, {"relu", relu}}; }

  /// New sums in L0C. With a bias, each row starts as the `columns` elements that `Tile::box_of` gives.
  Matrix begin(CubeTile& tile, int64_t rows, int64_t columns) const;
  /// The store that rounds the sums, and applies the ReLU.
  MicroOp store(const View& sums, MatrixSize size) const;
  /// Rounds sums that lie in the UB, and applies the ReLU. May overwrite `sums`.
  View finish(Tile& tile, const View& sums) const;
};

/// The attributes `dtype`, `hf32` and `relu`.
std::vector<AttributeSchema> summing_schemas();

/// Checks the dtypes of the inputs, and that a bias has `outputs` elements.
Summing read_summing(const Call& call, int64_t outputs);

/// Folds a ReLU, or a cast that narrows fp32, into the product's store.
std::optional<Fold> fold_into_store(const Call& product, const Call& reader);

// A cube core loads and stores only row-major matrices, and takes no bias in bf16.
Value in_rows(const Value& value, const std::string& name);
Value in_layout(const Value& value, Layout layout);
Value usable_bias(const Value& bias);

/// `reshape`, unless the value has that shape already.
Value in_shape(const Value& value, const Shape& shape, const std::string& name);

/// A call of an operator that exists only as a part of `name`.
Value call_part(const std::string& name, const Operation& operation, const std::vector<Value>& inputs);

}  // namespace tilelab
