// Times all of a model's vector work, fused into regions, and ranks it.
#pragma once

#include <tilelab/run.hpp>

namespace tilelab {

/// `free` is a view or a no-op, and `constant` is known before the model runs.
enum class NodeStatus : std::uint8_t { timed, free, constant, left_out };
std::string_view to_string(NodeStatus status);

struct ModelNode {
  std::string name{};
  /// In the words of the model's own framework.
  std::string op{};
  /// The names of tensors.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// The first output's dtype and shape, as far as they are known.
  std::string dtype{};
  std::optional<std::vector<int64_t>> shape{};
  NodeStatus status = NodeStatus::left_out;
  /// Why it is left out, or why it is a no-op.
  std::string reason{};
  /// The root of `reason`, if that lies at an earlier node.
  std::string cause{};
  /// A timed or free node's work. Its inputs stand for the first of `inputs`, and its outputs for `outputs`, in order.
  std::optional<Function> function{};
};

struct ModelGraph {
  std::string name{};
  /// The file that it came from, if any. No output may replace it.
  std::filesystem::path path{};
  /// Each after those that it reads.
  std::vector<ModelNode> nodes{};
  std::vector<std::string> outputs{};
  std::vector<std::string> notes{};
};

struct ModelOptions {
  bool tune = false;
  /// Host threads; 0 takes them all.
  int threads = 0;
  /// The regions, as a suite that takes the same time.
  std::filesystem::path save{};
  std::filesystem::path csv{};
  std::filesystem::path html{};
  /// Its `progress` is called without `tune` too.
  SearchLimits search{};
};

/// A connected set of timed and free nodes that no path leaves and enters again. Equal ones are merged.
struct RegionReport {
  CaseReport run{};
  /// The ops of its timed nodes, each once, such as "Add, LayerNormalization".
  std::string ops{};
  /// One occurrence's time in the kernels that only pad or move data, and those that do so beside their arithmetic.
  double layout_us = 0;
  double mixed_layout_us = 0;
  /// Those of all its occurrences, as indices into `ModelReport::nodes`.
  std::vector<std::size_t> nodes{};

  double total_us() const { return run.report.time_us * static_cast<double>(run.count); }
};

struct ModelReport {
  std::string name{};
  /// The largest total first.
  std::vector<RegionReport> regions{};
  /// The model's own, in order. One given as timed may have turned out free, or been left out.
  std::vector<ModelNode> nodes{};
  std::vector<std::string> notes{};
  /// The regions that can't be lowered, each with the error in its `run`. Their timed nodes are left out.
  std::vector<RegionReport> failed_regions{};

  /// The sum over `regions`, which is the whole model's time only if the report is complete.
  double total_us() const;
  /// No node is left out.
  bool complete() const;
};

/// It takes the schedule, the machine and the cache from `overrides`. A region that can't be lowered goes to
/// `failed_regions`, and the rest is still timed. Throws `Error`, before any work, for a file that can't be written.
ModelReport time_model(ModelGraph model, const Overrides& overrides = {}, const ModelOptions& options = {});

/// One screen: the dearest regions, the share of layout changes, no-ops, and what was left out.
std::string to_text(const ModelReport& report);
/// The document that `tilelab model --json` prints.
std::string to_json(const ModelReport& report);

}  // namespace tilelab
