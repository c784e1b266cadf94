// Times a whole model, fused into regions, and follows its memory.
#pragma once

#include <tilelab/run.hpp>

namespace tilelab {

/// `free` is a view or a no-op, and `constant` is known before the model runs.
enum class NodeStatus : std::uint8_t { timed, free, constant, left_out };
std::string_view to_string(NodeStatus status);

struct ModelNode {
  std::string name{};
  /// The op's name in the model's own framework.
  std::string op{};
  /// The names of tensors.
  std::vector<std::string> inputs{};
  std::vector<std::string> outputs{};
  /// The first output's dtype and shape, as far as they are known.
  std::string dtype{};
  std::optional<std::vector<int64_t>> shape{};
  NodeStatus status = NodeStatus::left_out;
  /// Why the node is left out, or why it is a no-op.
  std::string reason{};
  /// The root cause of `reason`, if the cause lies at an earlier node.
  std::string cause{};
  /// A timed or free node's work. The function's inputs match the leading `inputs`, and its outputs match `outputs`.
  std::optional<Function> function{};
  /// Where the node was written, if known: a module such as "blocks.5.mlp", and a line such as "mlp.py:44".
  std::string module{};
  std::string source{};
};

struct ModelGraph {
  std::string name{};
  /// The file that the model came from, if any. No output may replace that file.
  std::filesystem::path path{};
  /// In topological order.
  std::vector<ModelNode> nodes{};
  std::vector<std::string> outputs{};
  std::vector<std::string> notes{};
  /// The tensors that change from step to step. Any other tensor that no node makes is a weight.
  std::vector<std::string> inputs{};
  /// Maps a tensor to an earlier tensor whose memory it shares.
  std::map<std::string, std::string> same_storage{};
  /// The values that the model's open dimensions were given.
  Bindings symbols{};
};

struct ModelOptions {
  bool tune = false;
  /// The number of host threads. 0 uses every host core.
  int threads = 0;
  /// The file to save the regions to, as a suite that takes the same time.
  std::filesystem::path save{};
  std::filesystem::path csv{};
  std::filesystem::path html{};
  /// `search.progress` is called even without `tune`.
  SearchLimits search{};
};

/// A region is a product with the nodes that fuse into it, or a connected set of other timed and free nodes that no
/// path leaves and enters again. Equal regions share one report.
struct RegionReport {
  CaseReport run{};
  /// The distinct ops of the region's timed nodes, such as "Add, LayerNormalization".
  std::string ops{};
  /// One occurrence's time in kernels that only pad or move data, and in kernels that do so beside their arithmetic.
  double layout_us = 0;
  double mixed_layout_us = 0;
  /// The nodes of all the region's occurrences, as indices into `ModelReport::nodes`.
  std::vector<std::size_t> nodes{};
  /// The module and the source line of the region's first occurrence.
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
  /// The model's nodes, in order. A node that was given as timed may have turned out free, or been left out.
  std::vector<ModelNode> nodes{};
  std::vector<std::string> notes{};
  /// The regions that can't be lowered, each with the error in its `run`. Their timed nodes are left out.
  std::vector<RegionReport> failed_regions{};
  Bindings symbols{};
  /// The time of each module, largest first. Numbered modules count as one, such as "blocks.*.mlp".
  std::vector<NamedTime> by_module{};
  /// The changes that would save most, the largest first. Each is named by a sentence.
  std::vector<NamedTime> savings{};
  /// In the order of the step.
  std::vector<MemoryUse> memory{};
  /// The bytes of the weights, constants and inputs, which stay throughout, and the machine's bytes of global memory.
  int64_t resident_bytes = 0;
  int64_t machine_bytes = 0;

  /// The sum over `regions`, which is the whole model's time only if the report is complete.
  double total_us() const;
  /// Whether no node is left out.
  bool complete() const;
  double total_us(Unit unit) const;
  /// The total under the default schedules. It differs from `total_us` only if the model was tuned.
  double default_us() const;
  MemoryUse peak_memory() const;
  bool fits() const { return peak_memory().bytes <= machine_bytes; }
};

/// Takes the schedule, the machine and the cache from `overrides`. A region that can't be lowered goes to
/// `failed_regions`, and the rest is still timed. Throws `Error`, before any work, for a file that can't be written.
ModelReport time_model(ModelGraph model, const Overrides& overrides = {}, const ModelOptions& options = {});

/// Times one model at several sizes. The page shows the last size, and plots all. `save` and `csv` aren't supported.
std::vector<ModelReport> time_sizes(std::vector<ModelGraph> sizes, const Overrides& overrides = {},
                                    const ModelOptions& options = {});

/// One screen: what to change, the time and the memory, the costliest regions, and what was left out.
std::string to_text(const ModelReport& report);
/// The document that `tilelab model --json` prints.
std::string to_json(const ModelReport& report);
/// A table with a row for each size, and a document with the reports under `runs`.
std::string to_text(const std::vector<ModelReport>& sizes);
std::string to_json(const std::vector<ModelReport>& sizes);

}  // namespace tilelab
