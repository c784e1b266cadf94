// Builds the experiment that stands for one kernel of a profile.
#pragma once

#include <nlohmann/json.hpp>
#include <tilelab/dtype.hpp>

#include "profile/profile.hpp"

namespace tilelab::internal {

/// Values are passed by name. Every failure is an `Error` whose message is the reason to leave the kernel out.
class KernelGraph {
 public:
  using Lengths = std::vector<int64_t>;

  KernelGraph(const KernelSignature& kernel, std::vector<std::string>& guessed)
      : kernel_(&kernel), guessed_(&guessed) {}

  std::size_t input_count() const { return kernel_->inputs.size(); }
  std::size_t output_count() const { return kernel_->outputs.size(); }
  const Lengths& shape(std::size_t input) const;
  DType dtype(std::size_t input) const;
  const Lengths& result_shape() const;
  DType result_dtype() const;

  /// One of the kernel's inputs, cast to `as` if it has another dtype. Those never asked for are never loaded.
  std::string input(std::size_t index, DType as);
  /// In the result's dtype.
  std::string input(std::size_t index) { return input(index, result_dtype()); }
  /// An input that the profile doesn't list as such.
  std::string add_input(const Lengths& shape, DType dtype);
  /// Each of `in` is a name or a number.
  std::string add(std::string_view op, Json::array_t in, const Json& attributes = Json::object());
  /// Like `add`, for attributes that the profile doesn't record.
  std::string guess(std::string_view op, Json::array_t in, const Json& attributes);
  void note_guess(std::string what) { guessed_->push_back(std::move(what)); }
  void store(const std::string& value) { outputs_.emplace_back(value); }

  Json experiment() const { return {{"inputs", inputs_}, {"ops", ops_}, {"outputs", outputs_}}; }

 private:
  const KernelSignature* kernel_;
  std::vector<std::string>* guessed_;
  Json inputs_ = Json::object();
  Json::array_t ops_;
  Json::array_t outputs_;
};

}  // namespace tilelab::internal
