// The dtypes that every operator takes.
#pragma once

#include <tilelab/dtype.hpp>

namespace tilelab::test {

inline constexpr std::array arithmetic_dtypes = {DType::fp32,  DType::fp16,  DType::bf16,   DType::int8,  DType::int16,
                                                 DType::int32, DType::uint8, DType::uint16, DType::uint32};

}  // namespace tilelab::test
