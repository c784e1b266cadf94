// Plain loops over the elements of `dst`, in row-major order.
#include "execution/vector/indexed.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "support/unaligned.hpp"

namespace tilelab::internal {

IndexedPlan::IndexedPlan(const MicroOp& op)
    : nest_(op.dst.shape, {op.dst.strides, op.b.exists() ? op.b.strides : op.dst.strides}),
      size_(size_of(op.dst.dtype)),
      length_(volume(op.a.shape)),
      first_(op.number) {}

void IndexedPlan::operator()(std::byte* dst, const std::byte* a, const std::byte* b) const {
  auto count = static_cast<std::uint32_t>(first_.value_or(0));
  nest_.for_each_outer(0, [&](const auto& offsets) {
    std::byte* const element = dst + offsets[0] * size_;
    if (first_) return store_unaligned(element, count++);
    const int64_t index = load_unaligned<std::int32_t>(b + offsets[1] * size_of(DType::int32));
    if (index < 0 || index >= length_)
      throw Fault(fmt::format("fault in GATHER: the index {} lies outside its {} elements.", index, length_));
    std::memcpy(element, a + index * size_, size_);
  });
}

}  // namespace tilelab::internal
