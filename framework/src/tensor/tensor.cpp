// A tensor's elements, and the same elements in other storage.
#include <fmt/core.h>

#include <cstring>
#include <tilelab/error.hpp>
#include <tilelab/scalar.hpp>
#include <tilelab/tensor.hpp>

#include "tensor/allocation.hpp"
#include "tensor/storage.hpp"
#include "tensor/tensor_fill.hpp"

namespace tilelab {
namespace {

int64_t checked_address(const TensorType& type, const Dims& index) {
  if (!Box::whole(type.padded_shape()).contains(index)) {
    throw Error("", fmt::format("the index {} is outside the tensor {}.", to_string(index), to_string(type)));
  }
  return internal::Storage(type).address(index);
}

template <typename Number>
std::vector<double> widened_values(const Tensor& dense) {
  std::vector<Number> numbers(volume(dense.shape()));
  widen(dense.dtype(), dense.bytes().data(), std::span(numbers));
  return {numbers.begin(), numbers.end()};
}

/// The logical elements of `source` under `type`, which has its shape and dtype.
Tensor rearranged(const Tensor& source, const TensorType& type) {
  if (internal::same_storage_order(source.type(), type)) return source.viewed_as(type);
  const Box whole = Box::whole(type.shape());
  if (whole.empty()) return internal::with_marked_slack(type);

  const internal::Storage from(source.type());
  const internal::Storage to(type);
  Tensor target = internal::with_marked_slack(type);
  std::byte* stored = target.mutable_bytes().data();
  // Any two blocked storages cut a box into the same pieces, so one side's pieces suit both sides.
  (from.is_linear() ? to : from).for_each_piece(whole, [&](const Box& piece) {
    to.write(stored, piece, source.bytes().data() + from.address(piece.origin), from.strides());
  });
  return target;
}

}  // namespace

Tensor::Tensor(const TensorType& type) : type_(type), storage_(internal::allocate_zeroed(type.bytes())) {}

std::span<const std::byte> Tensor::bytes() const { return {storage_.get(), static_cast<std::size_t>(type_.bytes())}; }

std::span<std::byte> Tensor::mutable_bytes() {
  const auto size = static_cast<std::size_t>(type_.bytes());
  if (storage_.use_count() > 1) {
    std::shared_ptr<std::byte> own = internal::allocate_zeroed(type_.bytes());
    std::memcpy(own.get(), storage_.get(), size);
    storage_ = std::move(own);
  }
  return {storage_.get(), size};
}

Bits Tensor::bits(const Dims& index) const {
  Bits element = 0;
  std::memcpy(&element, storage_.get() + checked_address(type_, index), size_of(dtype()));
  return element;
}

void Tensor::set_bits(const Dims& index, Bits bits) {
  const int64_t address = checked_address(type_, index);
  std::memcpy(mutable_bytes().data() + address, &bits, size_of(dtype()));
}

void Tensor::set(const Dims& index, double value) { set_bits(index, Scalar(value).bits(dtype())); }

std::vector<double> Tensor::values() const {
  return is_float(dtype()) ? widened_values<float>(logical()) : widened_values<int64_t>(logical());
}

Tensor Tensor::logical() const { return rearranged(*this, TensorType(shape(), dtype())); }

Tensor Tensor::padded() const { return viewed_as(internal::slack_included(type_)).logical(); }

Tensor Tensor::stored_as(const TensorType& type) const {
  if (dtype() == type.dtype()) {
    if (shape() == type.shape()) return rearranged(*this, type);
    if (shape() == type.padded_shape()) return rearranged(*this, internal::slack_included(type)).viewed_as(type);
  }
  throw Error("", fmt::format("expected {}, but the tensor is {}. Give it that dtype, and that shape or padded shape.",
                              to_string(type), to_string(type_)));
}

Tensor Tensor::viewed_as(const TensorType& type) const {
  if (type.bytes() > type_.bytes()) {
    throw Error("", fmt::format("a view as {} needs {} bytes, but the tensor {} has {}.", to_string(type), type.bytes(),
                                to_string(type_), type_.bytes()));
  }
  Tensor view = *this;
  view.type_ = type;
  return view;
}

}  // namespace tilelab
