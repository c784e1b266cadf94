#pragma once

#include <fmt/core.h>

#include <string>
#include <tilelab/dtype.hpp>

namespace tilelab::internal {

/// With as many digits as the dtype has: "0x3f80".
inline std::string hex_bits(Bits bits, DType dtype) { return fmt::format("0x{:0{}x}", bits, 2 * size_of(dtype)); }

/// The shortest text that reads back as the element.
inline std::string element_text(Bits bits, DType dtype) {
  const double value = to_number(bits, dtype);
  return is_float(dtype) ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{:.0f}", value);
}

}  // namespace tilelab::internal
