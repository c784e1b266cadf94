// Reads a tensor's type as other tools print it.
#pragma once

#include <string>
#include <string_view>
#include <tilelab/function.hpp>

namespace tilelab::internal {

struct PastedType {
  DimList shape{};
  DType dtype = DType::fp32;
  InputOptions options{};
};

/// Reads "bf16[1, 10[32], n]", where 10[32] is 10 elements stored in 32, and "tensor<1x?x29xbf16>". A "?" on axis 1 of
/// the input "x" is the symbol "x_dim1". Throws `Error` for anything else.
PastedType parse_pasted_type(std::string_view text, const std::string& input);

/// Whether `text` is a plain name, such as "s0" or "batch_size".
bool is_identifier(std::string_view text);

}  // namespace tilelab::internal
