// Tests an operator against its reference on random graphs and schedules.
#include <fmt/core.h>

#include <tilelab/check_operator.hpp>
#include <tilelab/interruption.hpp>
#include <tilelab/lower.hpp>

#include "suite/inputs.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

/// Around the sizes of a block, a repeat and a layout block. Axes before the last two take only the first five.
constexpr std::array<int64_t, 14> awkward_sizes = {1, 2, 3, 5, 7, 8, 15, 16, 17, 31, 32, 33, 47, 65};

Schedule random_schedule(Trial& trial) {
  Schedule schedule{.buffers = static_cast<int>(trial.between(1, max_buffers)), .fuse = trial.between(0, 3) > 0};
  if (trial.between(0, 3) > 0) schedule.cores = static_cast<int>(trial.between(1, 48));
  if (trial.between(0, 4) > 0)
    schedule.tile = {trial.between(1, 2), trial.between(1, 3), trial.between(1, 9), trial.between(1, 34)};
  return schedule;
}

std::string setting_text(const Program& program) {
  std::vector<std::string> parts;
  for (const GlobalTensor& tensor : program.tensors) {
    if (tensor.is_input) parts.push_back(fmt::format("{} {}", tensor.name, to_string(tensor.type)));
  }
  for (const Kernel& kernel : program.kernels) {
    parts.push_back(fmt::format("{} with tile {}, {} and {}", internal::joined(kernel.ops, "+"), to_string(kernel.tile),
                                internal::counted(kernel.cores, "core"), internal::counted(kernel.buffers, "buffer")));
  }
  return internal::joined(parts, "; ");
}

/// Random elements tie for the maximum, so a kernel could skip most of them and still be right. This tensor's elements
/// keep to the middle of their range, except for one element at each end of the range.
Tensor with_lone_extremes(const TensorType& type, Trial& trial) {
  const DType dtype = type.dtype();
  if (dtype == DType::boolean) return Tensor::random(type, trial.between(0, 1 << 30));
  const double low = is_float(dtype) ? -1 : static_cast<double>(lowest(dtype));
  const double high = is_float(dtype) ? 1 : std::min(0x1p62, static_cast<double>(highest(dtype)));
  Tensor tensor = Tensor::uniform(type, (3 * low + high) / 4, (low + 3 * high) / 4, trial.between(0, 1 << 30));
  if (volume(type.shape()) == 0) return tensor;
  for (const double extreme : {low, high}) {
    Dims index = type.shape();
    for (int axis = 0; axis < index.rank(); ++axis) index[axis] = trial.between(0, index[axis] - 1);
    tensor.set(index, extreme);
  }
  return tensor;
}

std::optional<std::string> run_trial(const std::function<Value(Trial&)>& make, std::uint64_t seed) {
  Function function("trial");
  Trial trial(function, seed);
  Program program;
  try {
    function.output("y", make(trial));
    program = lower(function, random_schedule(trial));
    Tensors inputs;
    for (const GlobalTensor& tensor : program.tensors) {
      if (!tensor.is_input) continue;
      const auto length = static_cast<double>(tensor.seeds_below.value_or(0));
      inputs.emplace(tensor.name, length > 0
                                      ? Tensor::uniform(tensor.type, tensor.indexes ? -length : 0, length - 1, seed)
                                      : Tensor::random(tensor.type, seed + inputs.size()));
    }
    Result result = simulate(program, inputs, {.threads = 1});
    if (result.verified()) {
      for (const GlobalTensor& tensor : program.tensors) {
        if (tensor.is_input && !tensor.seeds_below) inputs[tensor.name] = with_lone_extremes(tensor.type, trial);
      }
      result = simulate(program, inputs, {.threads = 1});
    }
    if (result.verified()) return std::nullopt;
    const Mismatch& mismatch = result.mismatches.front();
    const WrongElement& first = mismatch.first.front();
    return fmt::format("{} wrong; {}{} is {}, not {} ({})", internal::counted(mismatch.count, "element"),
                       mismatch.tensor, to_string(first.index), internal::element_text(first.got, mismatch.dtype),
                       internal::element_text(first.expected, mismatch.dtype), setting_text(program));
  } catch (const Interrupted&) {
    throw;
  } catch (const std::runtime_error& failure) {
    return program.tensors.empty() ? failure.what() : fmt::format("{} ({})", failure.what(), setting_text(program));
  }
}

}  // namespace

int64_t Trial::between(int64_t low, int64_t high) {
  if (high < low) throw Error("", fmt::format("there is no number from {} to {}.", low, high));
  // SplitMix64, because the standard distributions differ between libraries and a seed should repeat anywhere.
  std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15U;
  mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
  mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
  mixed ^= mixed >> 31U;
  const std::uint64_t count = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) + 1;
  return static_cast<int64_t>(static_cast<std::uint64_t>(low) + (count == 0 ? mixed : mixed % count));
}

Shape Trial::shape() {
  constexpr int64_t most_elements = 4000;
  while (true) {
    Shape made = Shape::filled(static_cast<int>(between(1, 5)), 1);
    for (int axis = 0; axis < made.rank(); ++axis) {
      made[axis] = awkward_sizes[between(0, axis >= made.rank() - 2 ? std::ssize(awkward_sizes) - 1 : 4)];
    }
    if (volume(made) <= most_elements) return made;
  }
}

DType Trial::dtype() {
  // References often work in doubles, which can't hold an int64.
  const auto is_drawn = [](DType dtype) { return has_arithmetic(dtype) && dtype != DType::int64; };
  return all_dtypes[between(0, std::ranges::count_if(all_dtypes, is_drawn) - 1)];
}

DType Trial::float_dtype() { return std::array{DType::fp32, DType::fp16, DType::bf16}[between(0, 2)]; }

Value Trial::input(const Shape& input_shape, DType input_dtype) {
  const Layout layout = input_shape.rank() >= 2 && between(0, 1) == 1 ? Layout::tile : Layout::row_major;
  Shape roomy = input_shape;
  if (between(0, 1) == 1) {
    for (int axis = 0; axis < roomy.rank(); ++axis) roomy[axis] += between(0, 2);
  }
  const Shape storage = TensorType(roomy, input_dtype, layout).padded_shape();
  return function_.input(fmt::format("x{}", inputs_++), TensorType(input_shape, input_dtype, layout, storage));
}

Value Trial::input() {
  const Shape input_shape = shape();
  return input(input_shape, dtype());
}

std::optional<std::string> check_operator(const std::function<Value(Trial&)>& make, const CheckOptions& options) {
  for (int trial = 0; trial < options.trials; ++trial) {
    const std::uint64_t seed = options.seed + static_cast<std::uint64_t>(trial);
    if (const auto failure = run_trial(make, seed))
      return fmt::format("{}. To repeat it: {{.trials = 1, .seed = {}}}", *failure, seed);
  }
  return std::nullopt;
}

}  // namespace tilelab
