// Helpers that several operators share.
#pragma once

#include <fmt/core.h>

#include <tilelab/operator.hpp>

namespace tilelab {

/// The entries of `dims` on `axes`, in that order.
inline Dims picked(const Dims& dims, const Dims& axes) {
  Dims result;
  for (const int64_t axis : axes) result.push_back(dims[static_cast<int>(axis)]);
  return result;
}

/// `view` itself if it has `dtype`, and otherwise a cast of it in a new buffer.
inline View in_dtype(Tile& tile, const View& view, DType dtype) {
  if (view.dtype == dtype) return view;
  const View converted = tile.allocate(view.shape, dtype);
  tile.convert(converted, view);
  return converted;
}

inline AttributeSchema pad_value_schema() {
  return {.name = "pad_value",
          .type = AttributeType::number,
          .summary = "What the result's slack holds.",
          .fallback = Scalar(0)};
}

inline void require_arithmetic(const Call& call, std::string_view op) {
  if (has_arithmetic(call.input().dtype())) return;
  throw Error("in", fmt::format("{} takes no {}, which has no arithmetic. Cast it first, to int32 or a float.", op,
                                to_string(call.input().dtype())));
}

inline void require_float(const Call& call, std::string_view op) {
  if (is_float(call.input().dtype())) return;
  throw Error("in",
              fmt::format("{} takes fp32, fp16 or bf16, not {}. Cast it first.", op, to_string(call.input().dtype())));
}

}  // namespace tilelab
