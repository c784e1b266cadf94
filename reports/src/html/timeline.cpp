// The page's timeline, cut down to a budget of bytes.
#include "html/timeline.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "html/page.hpp"
#include "report/time_bins.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {

Timeline::Timeline(const Program& program, const Report& report, int lead, int64_t bytes)
    : program_(program), report_(report), lead_(lead), event_bytes_(bytes * 2 / 3), bin_bytes_(bytes / 3) {
  for (const Pipe pipe : report.pipes) {
    const auto has_it = [&](const KernelReport& kernel) { return std::ranges::count(kernel.pipes, pipe) > 0; };
    if (report.kernels.empty() || std::ranges::any_of(report.kernels, has_it)) pipes_.push_back(pipe);
  }
  for (const Kernel& kernel : program.kernels) cores_ = std::max(cores_, kernel.cores);
  const int64_t cycles = std::max<int64_t>(report.cycles, 1);
  bin_cycles_ = ceil_div(cycles, std::clamp<int64_t>(bin_bytes_ / (cores_ * std::ssize(pipes_)), 100, 1000));
  bins_ = ceil_div(cycles, bin_cycles_);
}

void Timeline::add(const Event& event) {
  constexpr int64_t least_event_bytes = 20;
  const Instruction& instruction = event.instruction;
  const bool critical = instruction.core == report_.kernels[event.kernel].critical_core;
  const Kept added{.rank = critical ? -1 : instruction.core,
                   .start = event.start_cycle,
                   .cycles = event.cycles,
                   .wait_memory = event.wait_memory,
                   .core = instruction.core,
                   .kernel = event.kernel,
                   .source = instruction.op.source,
                   .opcode = instruction.op.opcode,
                   .pipe = event.pipe,
                   .tile = instruction.tile};
  bin(added);
  if (std::ssize(kept_) > event_bytes_ / least_event_bytes) {
    if (!(added < kept_.top())) return drop(added);
    drop(kept_.top());
    kept_.pop();
  }
  kept_.push(added);
}

void Timeline::drop(const Kept& event) {
  ++dropped_;
  inexact_cores_.insert(event.core);
}

void Timeline::bin(const Kept& event) {
  std::vector<int64_t>& busy = busy_[event.core][event.pipe];
  busy.resize(bins_);
  for_each_bin(event.start, event.start + event.cycles, bin_cycles_, [&](int64_t index, int64_t cycles) {
    if (index < bins_) busy[index] += cycles;
  });
}

void Timeline::list_events(Json& json) {
  std::vector<Kept> events;
  for (; !kept_.empty(); kept_.pop()) events.push_back(kept_.top());
  std::ranges::reverse(events);

  std::map<std::tuple<Opcode, Pipe, std::string>, std::size_t> known;
  Json::array_t labels;
  Json::array_t listed;
  int64_t spent = 0;
  for (const Kept& event : events) {
    if (spent > event_bytes_) {
      drop(event);
      continue;
    }
    const std::vector<std::string>& ops = program_.kernels[event.kernel].ops;
    const std::string op = event.source >= 0 && event.source < std::ssize(ops) ? shortened(ops[event.source]) : "";
    const auto [label, is_new] = known.try_emplace({event.opcode, event.pipe, op}, labels.size());
    if (is_new) {
      labels.emplace_back(
          Json::array({to_string(event.opcode), std::ranges::find(pipes_, event.pipe) - pipes_.begin(), op}));
      spent += std::ssize(compact(labels.back()));
    }
    listed.emplace_back(Json::array({event.core, label->second, event.start, event.cycles, event.wait_memory,
                                     event.tile ? Json(*event.tile) : Json()}));
    spent += std::ssize(compact(listed.back())) + 1;
  }
  json["labels"] = std::move(labels);
  json["events"] = std::move(listed);
}

/// The mean occupancy of some cores, from 0 to 63. It is rounded up, so that no work disappears.
Json Timeline::band(const std::vector<int>& cores) const {
  Json json = {{"cores", cores}};
  for (const Pipe pipe : pipes_) {
    std::vector<double> sums(bins_);
    for (const int core : cores) {
      const std::vector<int64_t>& busy = busy_.at(core)[pipe];
      for (std::size_t index = 0; index < busy.size(); ++index) sums[index] += real(busy[index]);
    }
    std::string levels;
    for (const double sum : sums) {
      const double occupancy = std::min(1.0, sum / real(bin_cycles_) / real(std::ssize(cores)));
      pack(levels, std::llround(std::ceil(63 * occupancy)));
    }
    json["pipes"].push_back(std::move(levels));
  }
  return json;
}

Json Timeline::bands() const {
  const int64_t most_bands = std::max<int64_t>(1, bin_bytes_ / (bins_ * std::ssize(pipes_)));
  const int64_t cores_per_band = ceil_div(std::ssize(inexact_cores_), most_bands);
  Json::array_t list;
  std::vector<int> cores;
  for (const int core : inexact_cores_) {
    if (core == lead_) {
      list.push_back(band({lead_}));
      continue;
    }
    cores.push_back(core);
    if (std::ssize(cores) == cores_per_band) list.push_back(band(std::exchange(cores, {})));
  }
  if (!cores.empty()) list.push_back(band(cores));
  return list;
}

Json Timeline::finish() {
  Json json = {{"cores", cores_}, {"lead", lead_}, {"bin_cycles", bin_cycles_}};
  for (const Pipe pipe : pipes_) json["pipes"].push_back(to_string(pipe));
  list_events(json);
  json["binned"] = dropped_;
  json["bands"] = bands();
  return json;
}

}  // namespace tilelab::internal
