// A tensor's shape, dtype and storage.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tilelab/dims.hpp>
#include <tilelab/dtype.hpp>

namespace tilelab {

/// `tile` stores the last two axes as 32×32 blocks.
enum class Layout : std::uint8_t { row_major, tile };

std::string_view to_string(Layout layout);
Layout parse_layout(std::string_view text);

/// What a tensor holds and how it is stored. The elements between `shape` and `padded_shape` are the slack.
class TensorType {
 public:
  TensorType() = default;
  /// Without `padded_shape`, the storage is the least that `layout` allows. Throws `Error` if the parts disagree.
  TensorType(const Shape& shape, DType dtype, Layout layout = Layout::row_major,
             const std::optional<Shape>& padded_shape = std::nullopt);

  const Shape& shape() const { return shape_; }
  const Shape& padded_shape() const { return padded_shape_; }
  DType dtype() const { return dtype_; }
  Layout layout() const { return layout_; }
  int rank() const { return shape_.rank(); }
  bool has_slack() const { return shape_ != padded_shape_; }
  /// The size of the storage, slack included.
  int64_t bytes() const { return volume(padded_shape_) * size_of(dtype_); }
  /// The size of the logical elements alone.
  int64_t logical_bytes() const { return volume(shape_) * size_of(dtype_); }

  /// The type of a result of `shape` made from this tensor: it keeps the layout where its rank allows.
  /// `row_major_storage` is its `padded_shape` in row-major layout; tile layout always takes the least.
  TensorType result(const Shape& shape, const std::optional<Shape>& row_major_storage = std::nullopt) const;
  TensorType with_dtype(DType dtype) const { return {shape_, dtype, layout_, padded_shape_}; }

  friend bool operator==(const TensorType&, const TensorType&) = default;

 private:
  Shape shape_;
  Shape padded_shape_;
  DType dtype_ = DType::fp32;
  Layout layout_ = Layout::row_major;
};

/// As in "bf16 [1, 128, 10[32], 32] tile".
std::string to_string(const TensorType& type);

}  // namespace tilelab
