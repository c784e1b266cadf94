// Finds the cores of a kernel that need no timing, because an earlier core did the same. Cores don't interact, so a
// core's clock depends only on its micro-ops and their prices.
#include "timing/timer.hpp"

namespace tilelab::internal {

/// Writes down all of a core's walk that its prices depend on: each run's code, length and alignments.
class Timer::Signer final : public RunReader {
 public:
  explicit Signer(Timer& timer) : timer_(timer) { signature.reserve(most_statements); }

  std::vector<int64_t> signature;

  bool read(const TileRun& run) override {
    if (run.code_id < 0) return false;
    const std::size_t start = signature.size();
    add(run.count, run.slot, run.code_id);
    bool continues = run.is_tile && last_code_ == run.code_id;
    for (const PricedOp& priced : timer_.code_of(run).ops) {
      if (priced.varies) return false;
      if (priced.prices.size() == 1) continue;
      const int64_t address = priced.moving.at(run.offset) & priced.address_mask();
      const int64_t stride = priced.moving.stride(run.axis, run.stride) & priced.address_mask();
      const std::size_t earlier = last_run_ + signature.size() - start;
      continues = continues && signature[earlier + 1] == stride &&
                  ((signature[earlier] + signature[last_run_] * stride) & priced.address_mask()) == address;
      add(address, stride);
    }
    // Cores that enter the loops at different places are twins only once their runs are joined.
    if (continues) {
      signature[last_run_] += run.count;
      signature.resize(start);
    } else {
      last_run_ = start;
      last_code_ = run.is_tile ? run.code_id : -1;
    }
    return ++statements_ < most_statements;
  }

  bool read_loop(const WholeLoop& whole, const std::function<bool()>& walk) override {
    KnownLoop& known = timer_.known_loops_[{whole.loop, whole.first_code}];
    if (!timer_.prepare(whole, known)) {
      // The walk prices the loop's bodies, after which the loop may be signed whole as it is for later cores.
      const std::size_t start = signature.size();
      last_code_ = -1;
      if (!walk()) return false;
      if (!timer_.prepare(whole, known)) return true;
      signature.resize(start);
    }
    add(-1, whole.slot, whole.first_code, std::bit_cast<std::intptr_t>(whole.loop));
    for (const PricedOp* priced : known.ops) {
      if (priced->prices.size() > 1) add(priced->moving.at(whole.offset) & priced->address_mask());
    }
    last_code_ = -1;
    return ++statements_ < most_statements;
  }

 private:
  template <typename... Values>
  void add(Values... values) {
    (signature.push_back(values), ...);
  }

  /// A longer walk is unlikely to have a twin.
  static constexpr int most_statements = 512;

  Timer& timer_;
  int statements_ = 0;
  /// Where the last run starts in `signature`, and its code if the next run may join it.
  std::size_t last_run_ = 0;
  int last_code_ = -1;
};

int Timer::twin_of(int core) {
  if (twinless_left_ == 0) return core;
  Signer signer(*this);
  if (!timing_->kernel.loops->walk(core, signer)) {
    twinless_left_ = 0;
    return core;
  }
  const int first = first_cores_.try_emplace(std::move(signer.signature), core).first->second;
  twinless_left_ = first == core ? twinless_left_ - 1 : most_twinless;
  return first;
}

}  // namespace tilelab::internal
