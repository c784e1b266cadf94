// The HTML page of a run: each case's figures, timeline and tile maps.
#include "html/run_page.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "html/page.hpp"
#include "html/tile_map.hpp"
#include "html/timeline.hpp"
#include "loops/loops_text.hpp"
#include "program/loop_tree.hpp"
#include "report/report_json.hpp"
#include "report/report_text.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

constexpr int64_t page_budget = 850'000;
constexpr std::size_t most_page_cases = 150;

/// The whole lines of a part of the text report that fit in `bytes`.
std::string first_lines(const std::string& text, std::size_t bytes,
                        const char* rest = "The text report has the rest.") {
  if (text.size() <= bytes) return text;
  return text.substr(0, text.rfind('\n', bytes) + 1) + rest;
}

/// The figures of `--json`, without the lists that can grow without limit.
Json page_summary(CaseReport report) {
  constexpr std::size_t most_name_bytes = 200;
  constexpr std::size_t most_sentences = 3;
  constexpr std::size_t most_mismatch_bytes = 2000;
  const std::string mismatches = report.status == Status::mismatch ? findings_text(report) : "";
  const std::size_t kernels = std::exchange(report.report.kernels, {}).size();
  const bool verified = std::ranges::all_of(std::exchange(report.outputs, {}), &OutputReport::verified);
  report.name = report.name.substr(0, most_name_bytes);
  report.warnings.resize(std::min(report.warnings.size(), most_sentences));
  const std::size_t violations = report.report.violations.size();
  report.report.violations.resize(std::min(violations, most_sentences));
  Json json = case_json(report);
  json.erase("host");  // so that a run always gives the same page
  json["kernel_count"] = kernels;
  json["violation_count"] = violations;
  json["verified"] = verified;
  json["mismatch_text"] = first_lines(mismatches, most_mismatch_bytes);
  return json;
}

/// Every kernel's place in time. Neighbours are merged if there are more than `most`.
Json kernel_spans(const Report& report, int64_t most) {
  const int64_t count = std::ssize(report.kernels);
  const int64_t step = ceil_div(count, most);
  Json::array_t spans;
  for (int64_t first = 0; first < count; first += step) {
    const auto merged = std::span(report.kernels).subspan(first, std::min(step, count - first));
    int64_t cycles = 0;
    for (const KernelReport& kernel : merged) cycles += kernel.cycles;
    const KernelReport& head = merged.front();
    spans.emplace_back(Json::array({first, merged.size(), kernel_label(head), head.start_cycle, cycles,
                                    head.breakdown[head.critical_pipe].launch, head.critical_core}));
  }
  return spans;
}

std::map<int, TileMap> empty_tile_maps(const Program& program, const std::vector<int>& kernels, int64_t cells) {
  std::map<int, TileMap> maps;
  for (const int index : kernels) {
    const Kernel& kernel = program.kernels[index];
    const std::optional<Shape> space = kernel.loops->space;
    if (space && kernel.tiles > 0 && space->rank() == kernel.loops->space_tile.rank())
      maps.try_emplace(index, *space, kernel.loops->space_tile,
                       std::clamp<int64_t>(cells / std::ssize(kernels), 16, 16384));
  }
  return maps;
}

/// Half of the bytes go to the timeline, a sixth each to kernel figures and tile maps, and the rest to spans and loops.
void add_drawings(Json& json, const Program& program, const Report& report, int64_t bytes) {
  constexpr int64_t span_bytes = 60;
  constexpr int64_t kernel_bytes = 1500;
  constexpr int64_t cell_bytes = 4;
  const int64_t sixth = bytes / 6;
  const std::vector<int> shown = slowest_kernels(report, std::max<int64_t>(1, sixth / kernel_bytes));
  std::map<int, TileMap> maps = empty_tile_maps(program, shown, sixth / cell_bytes);
  Timeline timeline(program, report, shown.empty() ? 0 : report.kernels[shown.front()].critical_core, bytes / 2);
  for_each_event(program, [&](const Event& event) {
    timeline.add(event);
    if (const auto map = maps.find(event.kernel); map != maps.end()) map->second.add(event.instruction);
  });

  json["timeline"] = timeline.finish();
  json["spans"] = kernel_spans(report, sixth / 2 / span_bytes);
  for (const int index : shown) {
    Json kernel = kernel_json(report.kernels[index]);
    kernel.erase("ops");
    kernel.erase("violations");
    kernel["index"] = index;
    kernel["name"] = kernel_label(report.kernels[index]);
    std::string loops;
    write_loops(program.kernels[index], program, false, [&](std::string_view part) { loops += part; });
    kernel["loops"] = first_lines(loops, sixth / std::ssize(shown), "`tilelab lower` has the rest.");
    if (const auto map = maps.find(index); map != maps.end()) kernel["map"] = map->second.finish();
    json["kernels"].push_back(std::move(kernel));
  }
}

}  // namespace

RunPage::RunPage(std::filesystem::path path, std::size_t case_count, std::string title,
                 std::vector<std::string> findings)
    : path_(std::move(path)), case_count_(case_count), title_(std::move(title)), findings_(std::move(findings)) {}

void RunPage::add(const Program& program, const CaseReport& report, const std::string& ops) {
  if (path_.empty() || cases_.size() == most_page_cases) return;
  Json& json = cases_.emplace_back(page_summary(report));
  const int64_t summary_bytes = 1500 + std::ssize(json["mismatch_text"].get_ref<const std::string&>());
  json["ops"] = ops;
  if (!report.ran()) return;
  for (const char* key : {"memory_gb_per_s", "l2_gb_per_s"}) json[key] = program.machine.get(key).value;
  const auto sharing = static_cast<int64_t>(std::min(case_count_, most_page_cases));
  add_drawings(json, program, report.report, page_budget / sharing - summary_bytes);
}

void RunPage::save(double total_us, const std::string& failure, const std::string& omission, Json step) {
  constexpr std::size_t most_failure_bytes = 20'000;
  if (path_.empty()) return;
  Json data = document_header();
  data["title"] = title_;
  data["findings"] = findings_;
  data["failure"] = first_lines(failure, most_failure_bytes);
  data["case_count"] = case_count_;
  data["total_us"] = total_us;
  data["omission"] = omission;
  data["step"] = std::move(step);
  data["cases"] = std::move(cases_);
  save_page(path_, "tilelab run",
            {"run.html", "drawing.js", "timeline.js", "tile_map.js", "overview.js", "step.js", "run.js"},
            std::move(data));
}

}  // namespace tilelab::internal
