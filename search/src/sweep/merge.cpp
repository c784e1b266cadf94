// Reads and joins the reports of a sweep's shards, and checks that they make one whole sweep.
#include <fmt/core.h>

#include <algorithm>

#include "machine/machine_model.hpp"
#include "report/report_json.hpp"
#include "support/option_name.hpp"
#include "support/text.hpp"
#include "sweep/grid.hpp"
#include "sweep/ranking.hpp"
#include "sweep/rerun_command.hpp"

namespace tilelab::internal {
namespace {

template <typename Enum, typename Name>
Enum read_enumerator(const Field& field, Enum last, const Name& name_of) {
  std::vector<std::string> names;
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (names.emplace_back(name_of(static_cast<Enum>(value))) == field.string()) return static_cast<Enum>(value);
  }
  field.fail(unknown("value", field.string(), names));
}

std::vector<std::string> texts_in(const Field& object, std::string_view key, std::vector<std::string> if_absent = {}) {
  if (!object.find(key)) return if_absent;
  std::vector<std::string> texts;
  for (const Field& item : object[key].items()) texts.push_back(item.string());
  return texts;
}

/// A sweep's kernels are lowered, so they use only the pipes that every machine has.
Limit read_limit(const Field& field) {
  std::vector<Limit> limits = {Limit::launch, Limit::memory};
  for (const Pipe pipe : Machine().pipes()) limits.push_back({pipe});
  std::vector<std::string> names;
  for (const Limit& limit : limits) {
    if (names.emplace_back(to_string(limit)) == field.string()) return limit;
  }
  field.fail(unknown("value", field.string(), names));
}

SweepPoint read_point(const Field& field) {
  SweepPoint point{.index = field["index"].integer(-1, max_sweep_points),
                   .status = read_enumerator(field["status"], Status::error, point_status_name),
                   .machine = field["machine"].string()};
  if (const auto tile = field.find("tile")) point.tile = tile->integers();
  if (const auto cores = field.find("cores")) point.cores = cores->small_integer(1, max_cores);
  if (const auto buffers = field.find("buffers")) point.buffers = buffers->small_integer(1, max_buffers);
  for (const Field& key : field["fixed"].items()) {
    point.fixes_tile |= key.string() == "tile";
    point.fixes_cores |= key.string() == "cores";
    point.fixes_buffers |= key.string() == "buffers";
  }
  for (const auto& [name, value] : field["symbols"].members()) point.symbols[name] = value.integer();
  if (!point.ok()) {
    point.error = field["error"].string();
    return point;
  }
  point.cycles = field["cycles"].integer(0, INT64_MAX);
  point.bound_cycles = field["bound_cycles"].integer(0, INT64_MAX);
  point.limit = read_limit(field["limit"]);
  point.schedule_id = static_cast<std::uint32_t>(field["schedule_id"].integer(0, UINT32_MAX));
  // A report without `violations` was never checked against the chip's rules, so its points can't be called legal.
  point.violations = texts_in(field, "violations", {"The release that timed it didn't check the rules. Sweep again."});
  return point;
}

SweepCase read_swept_case(const Field& field) {
  SweepCase swept{.name = field["name"].string()};
  if (const auto error = field.find("error")) {
    swept.error = error->string();
    return swept;
  }
  swept.cache = field["cache"].parsed(parse_cache);
  swept.sweeps_machine = field["sweeps_machine"].boolean();
  swept.total_points = field["total_points"].integer(1, max_sweep_points);
  for (const Field& point : field["points"].items()) swept.points.push_back(read_point(point));
  swept.best = best_point(swept.points);
  swept.advice = field["advice"].string();
  swept.warnings = texts_in(field, "warnings");
  if (const auto chosen = field.find("default")) swept.default_point = read_point(*chosen);
  return swept;
}

/// Reads what `write_json` wrote. Throws `Error`, naming the file, for any other document.
SweepReport load_sweep_report(const std::filesystem::path& path) {
  return in_file(path, [&] {
    const Json document = load_json(path, max_report_bytes);
    if (find_member(document, "sweep") == nullptr || find_member(document, "tool_version") == nullptr)
      throw Error("", "this is no sweep's report. Give what `tilelab sweep` printed with " + option_name("shard") +
                          " and " + option_name("json") + ".");
    const Field root(document);
    root.require_version(report_version);
    const Field about = root["sweep"];
    const int shards = about["shards"].small_integer(1, INT32_MAX);
    SweepReport report{.file = about["file"].string(),
                       .is_suite = about["is_suite"].boolean(),
                       .shard = {about["shard"].small_integer(1, shards), shards},
                       .fingerprint = about["fingerprint"].string()};
    for (const Field& flag : about["flags"].items()) report.flags.push_back(flag.string());
    for (const Field& swept : root["cases"].items()) report.cases.push_back(read_swept_case(swept));
    return report;
  });
}

struct ShardFile {
  std::string path;
  SweepReport report;

  std::string title() const { return fmt::format("shard {}/{}", report.shard.index, report.shard.count); }
  [[noreturn]] void refuse(const std::string& why) const { throw Error("", title() + " " + why, path); }
};

/// The shards' files, by shard number.
using ShardFiles = std::map<int, ShardFile>;

void add_shard(ShardFiles& shards, ShardFile shard) {
  if (!shards.empty()) {
    const ShardFile& known = shards.begin()->second;
    if (shard.report.fingerprint != known.report.fingerprint || shard.report.shard.count != known.report.shard.count ||
        !std::ranges::equal(shard.report.cases, known.report.cases, {}, &SweepCase::name, &SweepCase::name)) {
      shard.refuse(
          fmt::format("is of another sweep than {} in {}. All need the same experiment, flags, machines, "
                      "number of shards and version of tilelab.",
                      known.title(), quote(known.path)));
    }
  }
  const int number = shard.report.shard.index;
  if (shards.contains(number))
    shard.refuse(fmt::format("is also in {}. Give each shard once.", quote(shards.at(number).path)));
  shards.emplace(number, std::move(shard));
}

void require_every_shard(const ShardFiles& shards) {
  constexpr std::size_t most_named = 20;
  if (shards.empty()) throw Error("", "there is nothing to merge. Give the report of each shard.");
  const int count = shards.begin()->second.report.shard.count;
  const int64_t absent = count - std::ssize(shards);
  if (absent == 0) return;
  std::vector<std::string> missing;
  for (int before = 0; before < count && missing.size() < most_named; ++before) {
    if (!shards.contains(before + 1)) missing.push_back(fmt::format("{}/{}", before + 1, count));
  }
  throw Error("",
              fmt::format("missing {}: {}{}. Run `tilelab sweep` with {} and {} for each, and add its report.",
                          counted(absent, "shard"), joined(missing), std::ssize(missing) < absent ? " and more" : "",
                          option_name("shard"), option_name("json")));
}

void require_own_points(const ShardFile& shard, const SweepCase& part, int64_t total) {
  int64_t index = shard.report.shard.index - 1;
  bool in_step = part.total_points == total;
  for (const SweepPoint& point : part.points) {
    in_step = in_step && point.index == index && index < total;
    index += shard.report.shard.count;
  }
  if (!in_step || index < total)
    shard.refuse(fmt::format("doesn't hold its share of the points of {}. Run it again.", quote(part.name)));
}

/// Moves the points out of `shards`.
SweepCase merged_case(ShardFiles& shards, std::size_t place) {
  for (const auto& [number, shard] : shards) {
    if (!shard.report.cases[place].error.empty()) return shard.report.cases[place];
  }
  const SweepCase& first = shards.at(1).report.cases[place];
  SweepCase whole{.name = first.name,
                  .cache = first.cache,
                  .sweeps_machine = first.sweeps_machine,
                  .total_points = first.total_points};
  for (const auto& [number, shard] : shards) require_own_points(shard, shard.report.cases[place], whole.total_points);
  const auto holder_of = [&](int64_t index) -> SweepCase& {
    return shards.at(static_cast<int>(index % std::ssize(shards)) + 1).report.cases[place];
  };
  for (int64_t index = 0; index < whole.total_points; ++index)
    whole.points.push_back(std::move(holder_of(index).points[index / std::ssize(shards)]));
  whole.best = best_point(whole.points);
  if (!whole.best) return whole;
  const SweepCase& winner = holder_of(whole.points[*whole.best].index);
  whole.advice = winner.advice;
  whole.warnings = winner.warnings;
  whole.default_point = winner.default_point;
  whole.default_rank = rank_of_default(whole);
  return whole;
}

}  // namespace
}  // namespace tilelab::internal

namespace tilelab {

SweepReport merge(std::span<const std::filesystem::path> reports) {
  internal::ShardFiles shards;
  for (const auto& path : reports) internal::add_shard(shards, {path.string(), internal::load_sweep_report(path)});
  internal::require_every_shard(shards);
  const SweepReport& first = shards.at(1).report;
  SweepReport whole{
      .file = first.file, .is_suite = first.is_suite, .flags = first.flags, .fingerprint = first.fingerprint};
  for (std::size_t place = 0; place < first.cases.size(); ++place)
    whole.cases.push_back(internal::merged_case(shards, place));
  return whole;
}

}  // namespace tilelab
