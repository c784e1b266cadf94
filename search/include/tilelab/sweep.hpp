// Times a grid of schedules, machines and symbols, and reports the points.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tilelab/run.hpp>
#include <vector>

namespace tilelab {

/// The shard numbered `index` (from 1) takes every `count`th point.
struct Shard {
  int index = 1;
  int count = 1;
};

struct SweepOptions {
  /// Also runs each point on data, and compares it with the reference.
  bool verify = false;
  /// The number of host threads. 0 uses every host core.
  int threads = 0;
  Shard shard{};
  /// Words that `command_for` can't know, such as `--plugin LIB` or `--machine FILE`.
  std::vector<std::string> flags{};
  /// Called with the points done and their total, by one thread at a time.
  std::function<void(int64_t, int64_t)> progress{};
};

/// One schedule of one problem.
struct SweepPoint {
  /// The point's position in its case's whole sweep, or -1 for the default schedule.
  int64_t index = -1;
  /// Each setting is as given if its `fixes_*` is set. Otherwise it is as chosen for the slowest kernel, and is empty
  /// or 0 if the point didn't run.
  std::vector<int64_t> tile{};
  int cores = 0;
  int buffers = 0;
  bool fixes_tile = false;
  bool fixes_cores = false;
  bool fixes_buffers = false;
  /// `error` means that the point doesn't fit.
  Status status = Status::ok;
  Limit limit = Limit::launch;
  /// An entry of `sweep.machine` as a flag would give it, or else the machine's name.
  std::string machine{};
  /// The symbols that the sweep or `--set` gives a value.
  Bindings symbols{};
  int64_t cycles = 0;
  int64_t bound_cycles = 0;
  /// Equal for points whose kernels clamp to the same tiles, cores and buffers.
  std::uint32_t schedule_id = 0;
  /// Why the status isn't `ok`.
  std::string error{};
  /// A sentence for each rule of the chip that the point breaks.
  std::vector<std::string> violations{};

  bool ok() const { return status == Status::ok; }
  bool legal() const { return ok() && violations.empty(); }
  bool illegal() const { return !violations.empty(); }
  bool wrong() const { return status == Status::mismatch || status == Status::fault; }
};

struct SweepCase {
  std::string name{};
  /// Why the case couldn't be swept. It then has no points.
  std::string error{};
  Cache cache = Cache::cold;
  /// Whether the points' machines come from `sweep.machine`.
  bool sweeps_machine = false;
  /// The count of points in the whole sweep, of which `points` may be a shard.
  int64_t total_points = 0;
  /// In the order of their `index`.
  std::vector<SweepPoint> points{};
  /// The index in `points` of the fastest legal point, or of the fastest point if none is legal. The earliest point
  /// wins a tie. Absent if no point fits.
  std::optional<std::size_t> best{};
  /// What `run` says of the best point.
  std::string advice{};
  /// What `run` does without the swept schedule, for the best point's machine and symbols.
  std::optional<SweepPoint> default_point{};
  /// One more than the number of distinct schedules that beat `default_point` on its own problem. Any legal schedule
  /// beats any illegal schedule.
  int64_t default_rank = 0;
  /// The warnings that `run` gives at the best point. Warnings about data need `SweepOptions::verify`.
  std::vector<std::string> warnings{};
};

struct SweepReport {
  /// The experiment file, as it was given.
  std::filesystem::path file{};
  /// Whether that file has `cases`.
  bool is_suite = false;
  /// The flags that `tilelab run` needs in addition to a point's own flags.
  std::vector<std::string> flags{};
  Shard shard{};
  /// A hash of the experiment, the overrides, the machines and tilelab's version: shards of one sweep share it.
  std::string fingerprint{};
  std::vector<SweepCase> cases{};
};

/// Times every point of each case. A case or a point that fails says so in the report, and the others go on.
/// Throws `Error`, before anything runs, for overrides or options that don't suit the suite.
SweepReport sweep(const Suite& suite, const Overrides& overrides = {}, const SweepOptions& options = {});

/// Joins the JSON reports of a sweep's shards. Throws `Error` if a shard is missing, repeated or of another sweep.
SweepReport merge(std::span<const std::filesystem::path> reports);

/// The document that `tilelab sweep --json` prints, whole or piece by piece.
std::string to_json(const SweepReport& report);
void write_json(const SweepReport& report, const std::function<void(std::string_view)>& write);
/// A ranking for one case, or a table for several. It leaves out the cases' errors.
std::string to_text(const SweepReport& report);
void save_csv(const std::filesystem::path& path, const SweepReport& report);
/// One self-contained page.
void save_html(const std::filesystem::path& path, const SweepReport& report);

/// A `tilelab run` command, quoted for a POSIX shell, that gives the point's cycles.
std::string command_for(const SweepReport& report, const SweepCase& swept, const SweepPoint& point);

}  // namespace tilelab
