// Checks a kernel's result against its reference.
#include "verify/verification.hpp"

#include <cmath>
#include <tilelab/simulate.hpp>

#include "verify/wrong_elements.hpp"

namespace tilelab::internal {
namespace {

/// The logical elements in a corner of `padded_shape`, with `value` all around.
Tensor with_slack(const Tensor& logical, const Shape& padded_shape, Bits value) {
  Tensor padded(TensorType(padded_shape, logical.dtype()));
  const Storage storage(padded.type());
  std::byte* bytes = padded.mutable_bytes().data();
  storage.write(bytes, Box::whole(padded_shape), reinterpret_cast<const std::byte*>(&value),
                Dims::filled(padded_shape.rank(), 0));
  storage.write(bytes, Box::whole(logical.shape()), logical.bytes().data(), dense_strides(logical.shape()));
  return padded;
}

std::vector<std::string> outputs_from(const Program& program, std::span<const int> tensors) {
  std::vector<bool> spoiled(program.tensors.size());
  for (const int tensor : tensors) spoiled[tensor] = true;
  for (const Reference& reference : program.references->in_order) {
    if (std::ranges::none_of(reference.inputs, [&](int input) { return spoiled[input]; })) continue;
    for (const int result : reference.results) spoiled[result] = true;
  }
  std::vector<std::string> names;
  for (const ProgramOutput& output : program.outputs) {
    if (spoiled[output.tensor]) names.push_back(output.name);
  }
  return names;
}

std::optional<Mismatch> run_exact_pass(const Reference& reference, int threads) {
  const std::optional<ExactPass> pass = reference.exact_pass();
  if (!pass) return std::nullopt;
  Result result = simulate(pass->program, {{pass->program.tensors[0].name, pass->terms}}, {.threads = threads});
  if (result.mismatches.empty()) return std::nullopt;
  result.mismatches[0].against = "the reference, in a second pass over terms that add up exactly";
  return std::move(result.mismatches[0]);
}

std::optional<Mismatch> check(const Program& program, const Expected& expected, const GlobalMemory& memory) {
  if (volume(expected.logical.shape()) == 0) return std::nullopt;
  const Tensor stored = expected.tensor >= 0 ? memory.tensor(expected.tensor) : expected.tapped;
  const Tensor got = stored.logical();
  auto mismatch = find_mismatch(
      program, expected.tensor, got, expected.logical, [&](int64_t position, Bits got_bits, Bits right_bits) {
        const double mine = to_number(got_bits, got.dtype());
        const double right = to_number(right_bits, got.dtype());
        const double bound = expected.error_bound.empty() ? -1 : expected.error_bound[position];
        const bool is_same_number = is_float(got.dtype()) && (mine == right || (std::isnan(mine) && std::isnan(right)));
        return (expected.computed && is_same_number) || std::abs(mine - right) <= bound || std::isinf(bound);
      });
  if (!mismatch && expected.slack_value && stored.type().has_slack()) {
    mismatch = find_mismatch(program, expected.tensor, stored.padded(),
                             with_slack(got, stored.type().padded_shape(), *expected.slack_value),
                             [](int64_t, Bits, Bits) { return false; });
  }
  if (mismatch) mismatch->tensor = mismatch->op = expected.op;
  return mismatch;
}

}  // namespace

std::vector<Mismatch> verify(const Program& program, const Reference& reference, const GlobalMemory& memory,
                             KeptInputs& kept, int threads) {
  std::vector<Tensor> inputs;
  inputs.reserve(reference.inputs.size());
  for (const int input : reference.inputs) inputs.push_back(memory.tensor(input));
  // On one thread, since the taps of two tiles may overlap.
  const auto run = [](const Program& tapped, const Tensors& given) {
    return simulate(tapped, given, {.verify = false, .threads = 1}).outputs;
  };
  const auto mismatches_with = [&](const Tapping& tapping) {
    std::vector<Mismatch> found;
    reference.compute(inputs, tapping, [&](const Expected& expected) {
      std::optional<Mismatch> mismatch = check(program, expected, memory);
      // A decomposed op is checked again as a whole, and one report is enough.
      if (!mismatch || (!found.empty() && found.back().op == mismatch->op)) return;
      mismatch->outputs =
          outputs_from(program, expected.tensor >= 0 ? std::span(&expected.tensor, 1) : std::span(reference.results));
      found.push_back(std::move(*mismatch));
    });
    return found;
  };

  std::vector<Mismatch> mismatches = mismatches_with({program, run, kept, false});
  if (!mismatches.empty()) {
    // With every op checked from what its producer really made, only the culprit differs.
    const std::vector<Mismatch> culprits = mismatches_with({program, run, kept, true});
    for (Mismatch& mismatch : mismatches) mismatch.op = culprits.empty() ? mismatch.op : culprits[0].op;
  } else if (auto mismatch = reference.exact_pass ? run_exact_pass(reference, threads) : std::nullopt) {
    mismatch->outputs = outputs_from(program, std::span(&reference.results.back(), 1));
    mismatches.push_back(std::move(*mismatch));
  }
  return mismatches;
}

}  // namespace tilelab::internal
