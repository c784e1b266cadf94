// The C++ type that holds an element of each integer dtype.
#pragma once

#include <algorithm>
#include <array>
#include <tilelab/dtype.hpp>
#include <tilelab/error.hpp>

namespace tilelab::internal {

inline constexpr int largest_element_size = std::ranges::max(dtype_table, {}, &DTypeInfo::size).size;

/// Calls `visit` with a value of the C++ type that holds an element of `dtype`.
template <typename Visit>
auto with_integer_type(DType dtype, const Visit& visit) {
  if (is_float(dtype)) throw InternalError("a float dtype was taken for an integer one");
  const bool is_signed = dtype_info(dtype).kind == NumberKind::signed_integer;
  if (size_of(dtype) == 1) return is_signed ? visit(std::int8_t{}) : visit(std::uint8_t{});
  if (size_of(dtype) == 2) return is_signed ? visit(std::int16_t{}) : visit(std::uint16_t{});
  if (size_of(dtype) == 8) return visit(std::int64_t{});
  return is_signed ? visit(std::int32_t{}) : visit(std::uint32_t{});
}

}  // namespace tilelab::internal
