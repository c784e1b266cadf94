// What the L2 holds while a program's kernels run, one after another.
#include "timing/l2.hpp"

#include "support/arithmetic.hpp"

namespace tilelab::internal {

L2 L2::branch() const {
  L2 other(*program_);
  other.trunk_ = this;
  other.passed_ = passed_;
  other.working_set_ = working_set_;
  other.stored_ = stored_;
  other.run_start_ = run_start_;
  return other;
}

const L2::Touch* L2::find(int tensor) const {
  const auto found = touches_.find(program_->storage_of(tensor));
  if (found != touches_.end()) return &found->second;
  return trunk_ != nullptr ? trunk_->find(tensor) : nullptr;
}

double L2::hit_on(int tensor) const {
  const auto survival = [&](double since) {
    return l2_survival(program_->machine.model(), std::min(passed_ - since, working_set_));
  };
  const Touch* touch = find(tensor);
  const double given = program_->tensors[program_->storage_of(tensor)].cached * survival(run_start_);
  return touch == nullptr ? given : std::max(given, survival(touch->passed));
}

void L2::end_run() {
  run_start_ = passed_;
  stored_ = 0;
}

double L2::missing_stores(std::span<const TensorTraffic> traffic) const {
  double missing = 0;
  for (const TensorTraffic& each : traffic) missing += real(each.written) * (1 - hit_on(each.tensor));
  return missing;
}

L2Hits L2::residency(std::span<const TensorTraffic> traffic) const {
  // What the stores add to the backlog costs this kernel no write to main memory.
  const MachineModel& machine = program_->machine.model();
  const double missing = missing_stores(traffic);
  const double kept = share(l2_backlog(machine, stored_ + missing) - l2_backlog(machine, stored_), missing);
  L2Hits hits;
  for (const TensorTraffic& each : traffic) {
    const double hit = hit_on(each.tensor);
    hits.entries.push_back({each.tensor, hit, hit + (1 - hit) * kept});
  }
  return hits;
}

void L2::run(std::span<const TensorTraffic> traffic) {
  stored_ += missing_stores(traffic);
  const double start = passed_;
  for (const TensorTraffic& each : traffic) {
    const Touch* before = find(each.tensor);
    const double known = before != nullptr ? before->footprint : 0;
    working_set_ += std::max(0.0, each.footprint() - known);
    passed_ += each.footprint();
    touches_[program_->storage_of(each.tensor)] = {start, std::max(known, each.footprint())};
  }
}

}  // namespace tilelab::internal
