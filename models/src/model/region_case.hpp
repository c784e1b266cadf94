// Joins the experiments of a region's nodes into one.
#pragma once

#include <nlohmann/json.hpp>

#include "model/regions.hpp"
#include "support/json.hpp"

namespace tilelab::internal {

/// Names that may stand in a file's name, and are unique in any letter case, since some file systems ignore it.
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

/// Its `inputs`, `ops` and `outputs`. Results are named after their nodes.
Json region_case(const ModelGraph& model, const Region& region);

/// The cases of a suite, in which experiments that differ only in their tensors' names are one, with a `count`.
class MergedCases {
 public:
  /// Returns the index of the experiment's case. A new one is named after `name`, or else `fallback`.
  std::size_t add(const Json& experiment, std::string_view name, std::string_view fallback);

  Json::array_t cases;

 private:
  SafeNames names_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace tilelab::internal
