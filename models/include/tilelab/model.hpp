// Times a whole model, fused into regions, and follows its memory.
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
  /// Where it was written, if that is known: a path such as "blocks.5.mlp", and a line such as "mlp.py:44".
  std::string module{};
  std::string source{};
};

struct ModelGraph {
  std::string name{};
  /// The file that it came from, if any. No output may replace it.
  std::filesystem::path path{};
  /// Each after those that it reads.
  std::vector<ModelNode> nodes{};
  std::vector<std::string> outputs{};
  std::vector<std::string> notes{};
  /// The tensors that change from step to step. Others that no node makes are weights.
  std::vector<std::string> inputs{};
  /// For a tensor, an earlier one whose memory it shares.
  std::map<std::string, std::string> same_storage{};
  /// The values that its open dimensions were given.
  Bindings symbols{};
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

/// A product with what fuses into it, or a connected set of other timed and free nodes that no path leaves and enters
/// again. Equal ones are merged.
struct RegionReport {
  CaseReport run{};
  /// The ops of its timed nodes, each once, such as "Add, LayerNormalization".
  std::string ops{};
  /// One occurrence's time in the kernels that only pad or move data, and those that do so beside their arithmetic.
  double layout_us = 0;
  double mixed_layout_us = 0;
  /// Those of all its occurrences, as indices into `ModelReport::nodes`.
  std::vector<std::size_t> nodes{};
  /// Those of its first occurrence.
  std::string module{};
  std::string source{};

  double total_us() const { return run.report.time_us * static_cast<double>(run.count); }
};

/// A share of the step's time, or what a change would save.
struct NamedTime {
  std::string name{};
  double time_us = 0;
};

/// The global memory in use while one region runs.
struct MemoryUse {
  double start_us = 0;
  int64_t bytes = 0;
  /// The node that the region is named after, as an index into `ModelReport::nodes`.
  std::size_t node = 0;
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
  Bindings symbols{};
  /// The largest first. Numbered modules count as one, such as "blocks.*.mlp".
  std::vector<NamedTime> by_module{};
  /// The changes that would save most, the largest first. Each is named by a sentence.
  std::vector<NamedTime> savings{};
  /// In the order of the step.
  std::vector<MemoryUse> memory{};
  /// The weights, constants and inputs, which stay throughout, and the machine's global memory.
  int64_t resident_bytes = 0;
  int64_t machine_bytes = 0;

  /// The sum over `regions`, which is the whole model's time only if the report is complete.
  double total_us() const;
  /// No node is left out.
  bool complete() const;
  double total_us(Unit unit) const;
  /// The total under the default schedules. It differs only if the model was tuned.
  double default_us() const;
  MemoryUse peak_memory() const;
  bool fits() const { return peak_memory().bytes <= machine_bytes; }
};

/// It takes the schedule, the machine and the cache from `overrides`. A region that can't be lowered goes to
/// `failed_regions`, and the rest is still timed. Throws `Error`, before any work, for a file that can't be written.
ModelReport time_model(ModelGraph model, const Overrides& overrides = {}, const ModelOptions& options = {});

/// Times one model at several sizes. The page shows the last, with a plot of all. There is no `save` or `csv`.
std::vector<ModelReport> time_sizes(std::vector<ModelGraph> sizes, const Overrides& overrides = {},
                                    const ModelOptions& options = {});

/// One screen: what to change, the time and the memory, the dearest regions, and what was left out.
std::string to_text(const ModelReport& report);
/// The document that `tilelab model --json` prints.
std::string to_json(const ModelReport& report);
/// A table with a row for each size, and a document with the reports under `runs`.
std::string to_text(const std::vector<ModelReport>& sizes);
std::string to_json(const std::vector<ModelReport>& sizes);

}  // namespace tilelab
