// Tests an operator against its reference on random graphs and schedules.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <tilelab/function.hpp>

namespace tilelab {

/// Seeded random choices for one trial of `check_operator`.
class Trial {
 public:
  Trial(Function function, std::uint64_t seed) : function_(std::move(function)), state_(seed) {}

  /// A random integer from `low` to `high`, both included.
  int64_t between(int64_t low, int64_t high);
  /// A small shape with awkward sizes, of rank 1 to 5.
  Shape shape();
  DType dtype();
  DType float_dtype();
  int64_t axis(const Value& value) { return between(0, value.type().rank() - 1); }

  /// A new input. Its layout and slack are random.
  Value input(const Shape& input_shape, DType input_dtype);
  Value input();

 private:
  Function function_;
  std::uint64_t state_;
  int inputs_ = 0;
};

struct CheckOptions {
  int trials = 200;
  std::uint64_t seed = 0;
};

/// Builds a graph with `make` for each trial, runs it under a random schedule and compares it with the references.
/// Returns what went wrong in the first trial that failed, and how to repeat that trial. Returns nothing if all pass.
[[nodiscard]] std::optional<std::string> check_operator(const std::function<Value(Trial&)>& make,
                                                        const CheckOptions& options = {});

}  // namespace tilelab
