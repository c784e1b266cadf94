// Compares two tensors, exactly or within a tolerance.
#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <tilelab/error.hpp>

#include "tensor_io/dump.hpp"
#include "verify/mismatch_pattern.hpp"
#include "verify/wrong_elements.hpp"

namespace tilelab {
namespace internal {
namespace {

constexpr std::size_t listed_elements = 5;

Bits bits_at(const Tensor& tensor, int64_t position) {
  const int size = size_of(tensor.dtype());
  Bits bits = 0;
  std::memcpy(&bits, tensor.bytes().data() + position * size, size);
  return bits;
}

/// The element's place among the values of its dtype. Both zeros share a place.
int64_t ordinal(Bits bits, DType dtype) {
  if (dtype == DType::int64) return static_cast<int64_t>(bits);
  if (!is_float(dtype)) return static_cast<int64_t>(to_number(bits, dtype));
  const Bits sign = Bits{1} << (8 * size_of(dtype) - 1);
  return (bits & sign) != 0 ? -static_cast<int64_t>(bits ^ sign) : static_cast<int64_t>(bits);
}

bool is_within(const Tolerance& tolerance, Bits got, Bits expected, DType dtype) {
  if (!tolerance.ulp && !tolerance.atol && !tolerance.rtol) return false;
  if (dtype == DType::int64) {
    const Bits distance = static_cast<int64_t>(got) < static_cast<int64_t>(expected) ? expected - got : got - expected;
    return distance <= static_cast<Bits>(tolerance.ulp.value_or(0)) ||
           static_cast<double>(distance) <=
               tolerance.atol.value_or(0) + tolerance.rtol.value_or(0) * std::abs(to_number(expected, dtype));
  }
  const double mine = to_number(got, dtype);
  const double right = to_number(expected, dtype);
  if (!std::isfinite(mine) || !std::isfinite(right)) return std::isnan(mine) && std::isnan(right);
  return std::abs(ordinal(got, dtype) - ordinal(expected, dtype)) <= tolerance.ulp.value_or(0) ||
         std::abs(mine - right) <= tolerance.atol.value_or(0) + tolerance.rtol.value_or(0) * std::abs(right);
}

/// The tolerance test for a `number` that `dtype` can't hold, and that rounds to `nearest`.
bool is_within(const Tolerance& tolerance, Bits got, Bits nearest, long double number, DType dtype) {
  const auto value = [&](Bits bits) {
    return is_float(dtype) ? to_number(bits, dtype) : static_cast<long double>(ordinal(bits, dtype));
  };
  if (!std::isfinite(value(got)) || !std::isfinite(number)) return false;
  const long double distance = std::abs(value(got) - number);
  if (distance <= tolerance.atol.value_or(0) + tolerance.rtol.value_or(0) * std::abs(number)) return true;
  const int64_t allowed = tolerance.ulp.value_or(0);
  if (!is_float(dtype)) return distance <= allowed;
  if (std::isinf(value(nearest))) return false;
  const bool lies_beyond = (number > value(nearest)) == (number > value(got));
  return std::abs(ordinal(got, dtype) - ordinal(nearest, dtype)) + (lies_beyond ? 1 : 0) <= allowed;
}

}  // namespace

std::optional<Mismatch> find_mismatch(const Program& program, int tensor, const Tensor& got, const Tensor& expected,
                                      const IsTolerated& is_tolerated, const Dump* dump) {
  const int64_t elements = volume(got.shape());
  const int size = size_of(got.dtype());
  Mismatch mismatch;
  WrongSet wrong{.shape = got.shape(), .against_dump = dump != nullptr};
  const bool was_rounded = dump != nullptr && dump->original;
  constexpr int64_t chunk = 256;
  for (int64_t start = 0; start < elements; start += chunk) {
    const int64_t end = std::min(start + chunk, elements);
    if (!was_rounded &&
        std::memcmp(&got.bytes()[start * size], &expected.bytes()[start * size], (end - start) * size) == 0)
      continue;
    for (int64_t position = start; position < end; ++position) {
      const Bits mine = bits_at(got, position);
      const Bits right = bits_at(expected, position);
      const bool is_inexact = was_rounded && dump->unrounded(position);
      if ((mine == right && !is_inexact) || is_tolerated(position, mine, right)) continue;
      if (++mismatch.count == 1) wrong.flags.resize(elements);
      wrong.flags[position] = true;
      if (mismatch.first.size() < listed_elements)
        mismatch.first.push_back({index_at(position, got.shape()),
                                  mine,
                                  right,
                                  {},
                                  {},
                                  is_inexact ? std::optional<double>(dump->unrounded(position)) : std::nullopt});
      wrong.one_value = wrong.one_value && mine == mismatch.first[0].got;
      wrong.one_expected = wrong.one_expected && !is_inexact && right == mismatch.first[0].expected;
      wrong.one_step_off = wrong.one_step_off && (is_inexact ? is_float(got.dtype()) && mine == right
                                                             : is_within({.ulp = 1}, mine, right, got.dtype()));
    }
  }
  if (mismatch.count == 0) return std::nullopt;
  mismatch.dtype = got.dtype();
  if (tensor < 0) return mismatch;  // the result never left the UB, so no store says where it was made
  mismatch.tensor = program.tensors[tensor].name;
  trace_mismatch(program, tensor, wrong, mismatch);
  return mismatch;
}

std::optional<Mismatch> compare_with_dump(const Program& program, const std::string& name, const Tensor& got,
                                          const Dump& dump, const Tolerance& tolerance) {
  const auto is_tolerated = [&](int64_t position, Bits mine, Bits right) {
    const std::optional<long double> number = dump.unrounded(position);
    return number ? is_within(tolerance, mine, right, *number, got.dtype())
                  : is_within(tolerance, mine, right, got.dtype());
  };
  auto mismatch = find_mismatch(program, program.output_named(name), got.logical(), dump.nearest, is_tolerated, &dump);
  if (mismatch) {
    mismatch->outputs = {name};
    mismatch->against = "the expected tensor";
  }
  return mismatch;
}

}  // namespace internal

std::optional<Mismatch> compare(const Program& program, const std::string& name, const Tensor& got,
                                const Tensor& expected, const Tolerance& tolerance) {
  const TensorType& type = program.tensors.at(program.output_named(name)).type;
  for (const Tensor* given : {&got, &expected}) {
    if (given->shape() == type.shape() && given->dtype() == type.dtype()) continue;
    throw Error(name,
                fmt::format("is {}, so it can't be compared with {}.", to_string(type), to_string(given->type())));
  }
  return internal::compare_with_dump(program, name, got, {expected.logical()}, tolerance);
}

}  // namespace tilelab
