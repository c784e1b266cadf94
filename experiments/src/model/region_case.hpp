// Joins the experiments of a region's nodes into one.
#pragma once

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

/// Its `inputs`, `ops` and `outputs`. Results are named after their nodes.
Json region_case(const ModelGraph& model, const Region& region);

/// A text that is equal for experiments that differ only in their tensors' names.
std::string fingerprint(const Json& experiment);

}  // namespace tilelab::internal
