// Joins the functions of a region's nodes into one.
#pragma once

#include "model/step.hpp"
#include "support/json.hpp"

namespace tilelab::internal {

/// Makes names that are safe as file names, and unique even on a file system that ignores letter case.
class SafeNames {
 public:
  /// `fallback` stands in for text that has no letter or digit.
  std::string next(std::string_view text, std::string_view fallback);

 private:
  std::map<std::string, int> uses_;
};

/// Letters and digits, with one underscore for each run of anything else.
std::string safe_name(std::string_view text);

/// PyTorch's exporter names a module after its parent too. Of "/blocks/blocks.5/Pad", this keeps "/blocks.5/Pad".
std::string without_repeated_scopes(std::string_view node_name);

/// The function is named after the region's head, and each result after its own node. `weights` gets the function's
/// names of the inputs that are weights.
Function region_function(const ModelGraph& model, const Visit& visit, std::set<std::string>& weights);
/// The same function with bf16 in place of fp32. Throws `Error` if an op refuses bf16.
Function in_bf16(const Function& function);

struct CountedCase {
  std::string name;
  Function function;
  int64_t count = 0;

  /// As a case of a suite.
  Json json() const;
};

/// The cases of a suite, in which functions that differ only in names share one case.
class MergedCases {
 public:
  /// Returns the index of the function's case. A new case is named after the function, or else `fallback`.
  std::size_t add(const Function& function, std::string_view fallback);

  std::vector<CountedCase> cases;

 private:
  SafeNames names_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace tilelab::internal
