// Names the operands of PTO's instructions.
#include <fmt/core.h>

#include "pto/instructions.hpp"
#include "support/arithmetic.hpp"
#include "tensor/storage.hpp"

namespace tilelab::internal {

std::string Scope::index_name(int entry) { return entry == part_entry ? "part" : fmt::format("i{}", entry); }

void Scope::add_movement(Sum& sum, const AxisOffset& offset, int64_t factor) const {
  const auto [entry, scale, divisor] = offset;
  if (!indices[entry]) return;
  const std::string index = index_name(entry);
  divisor == 1 ? sum.add(factor * scale, index) : sum.add(factor, fmt::format("({} * {} / {})", scale, index, divisor));
}

Sum Scope::address_of(const View& view) const {
  const Placement& placement = kernel.loops->placements[view.buffer];
  const bool has_slots = placement.slot_stride > 0 && kernel.buffers > 1;
  return Sum(view.offset * size_of(view.dtype)).add(1, placement.name + (has_slots ? "[slot]" : ""));
}

std::string_view element_type(DType dtype) {
  constexpr std::array<std::string_view, all_dtypes.size()> types = {"float",    "half",    "bfloat16_t", "int8_t",
                                                                     "int16_t",  "int32_t", "uint8_t",    "uint16_t",
                                                                     "uint32_t", "int64_t", "uint8_t"};
  return types[static_cast<std::size_t>(dtype)];
}

std::string ub_tile(DType dtype, int64_t rows, int64_t width, int64_t pitch, const Sum& address) {
  const bool is_least = pitch == 0 || pitch == round_up(width, buffer_alignment / size_of(dtype));
  return fmt::format("ub<{}, {}, {}{}>({})", element_type(dtype), rows, width,
                     is_least ? "" : fmt::format(", {}", pitch), address.text());
}

}  // namespace tilelab::internal
