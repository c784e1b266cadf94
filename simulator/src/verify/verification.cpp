// Holds a kernel's result against its reference.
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

std::vector<std::string> outputs_from(const Program& program, int tensor) {
  std::vector<bool> spoiled(program.tensors.size());
  spoiled[tensor] = true;
  for (const Reference& reference : program.references->in_order) {
    if (std::ranges::any_of(reference.inputs, [&](int input) { return spoiled[input]; }))
      spoiled[reference.result] = true;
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

}  // namespace

std::optional<Mismatch> verify(const Program& program, const Reference& reference, const GlobalMemory& memory,
                               int threads) {
  if (volume(program.tensors[reference.result].type.shape()) == 0) return std::nullopt;
  std::vector<Tensor> inputs;
  inputs.reserve(reference.inputs.size());
  for (const int input : reference.inputs) inputs.push_back(memory.tensor(input));
  const Expected expected = reference.compute(inputs);
  const Tensor stored = memory.tensor(reference.result);
  const Tensor got = stored.logical();

  auto mismatch = find_mismatch(
      program, reference.result, got, expected.logical, [&](int64_t position, Bits got_bits, Bits right_bits) {
        const double mine = to_number(got_bits, got.dtype());
        const double right = to_number(right_bits, got.dtype());
        const double bound = expected.error_bound.empty() ? -1 : expected.error_bound[position];
        return (expected.computed && (mine == right || (std::isnan(mine) && std::isnan(right)))) ||
               std::abs(mine - right) <= bound || std::isinf(bound);
      });
  if (!mismatch && expected.slack_value && stored.type().has_slack()) {
    mismatch = find_mismatch(program, reference.result, stored.padded(),
                             with_slack(got, stored.type().padded_shape(), *expected.slack_value),
                             [](int64_t, Bits, Bits) { return false; });
  }
  if (!mismatch && reference.exact_pass) mismatch = run_exact_pass(reference, threads);
  if (mismatch) mismatch->outputs = outputs_from(program, reference.result);
  return mismatch;
}

}  // namespace tilelab::internal
