// Totals a kernel's work, once for each class of tiles and before any of it runs.
#include "timing/kernel_totals.hpp"

#include <map>
#include <tilelab/error.hpp>

#include "isa/opcodes.hpp"
#include "program/routes.hpp"
#include "support/arithmetic.hpp"
#include "timing/l2.hpp"

namespace tilelab::internal {
namespace {

class TotalsBuilder {
 public:
  TotalsBuilder(const Program& program, const Kernel& kernel) : program_(program), kernel_(kernel) {}

  void add(const TileClass& tiles, int index) {
    const MicroOp& op = tiles.code->ops[index];
    totals_.micro_ops[index_of(op.opcode)] += tiles.count;
    if (pipe_of(op, kernel_, program_.machine) == Pipe::V) add_vector_op(op, tiles.count);
    if (op.opcode != Opcode::MMAD) return;
    const auto [rows, columns, depth] = op.matrix;
    totals_.macs =
        checked_add(totals_.macs, checked_multiply(checked_multiply(int64_t{rows} * columns, depth), tiles.count));
    const double rate = least_cycles_per_mac(program_.machine.model(), op);
    cycles_per_mac_ = std::min(rate, cycles_per_mac_.value_or(rate));
  }

  KernelTotals finish() {
    totals_.traffic = traffic_of(*kernel_.loops);
    const std::vector<int64_t>& needed = kernel_.loops->needed_elements;
    for (const auto& [key, work] : arithmetic_) {
      totals_.least_vector_cycles +=
          (needed.empty() ? work.elements : std::min(work.elements, real(needed[key.first]))) * work.least_rate;
    }
    totals_.unit = kernel_.unit();
    totals_.macs = kernel_.loops->needed_macs.value_or(totals_.macs);
    totals_.least_cube_cycles = real(totals_.macs) * cycles_per_mac_.value_or(0);
    return std::move(totals_);
  }

 private:
  struct Arithmetic {
    double elements = 0;
    double least_rate = std::numeric_limits<double>::max();
  };

  void add_vector_op(const MicroOp& op, int64_t count) {
    const MachineModel& machine = program_.machine.model();
    const Lanes lanes = vector_lanes(machine, op);
    totals_.lanes.used += lanes.used * real(count);
    totals_.lanes.offered += lanes.offered * real(count);
    const double rate = least_cycles_per_element(machine, op);
    if (rate == 0) return;
    Arithmetic& work = arithmetic_[{op.source, op.opcode}];
    work.elements += lanes.used * real(count);
    work.least_rate = std::min(work.least_rate, rate);
  }

  const Program& program_;
  const Kernel& kernel_;
  KernelTotals totals_;
  std::optional<double> cycles_per_mac_;
  std::map<std::pair<int, Opcode>, Arithmetic> arithmetic_;
};

}  // namespace

KernelTotals totals_of(const Program& program, const Kernel& kernel) {
  TotalsBuilder builder(program, kernel);
  kernel.loops->for_each_class([&](const TileClass& tiles) {
    for (int op = tiles.first_op; op < tiles.end_op; ++op) builder.add(tiles, op);
  });
  return builder.finish();
}

std::vector<L2Hits> l2_residency(const Program& program, const std::vector<KernelTotals>& all_totals) {
  L2 l2(program);
  std::vector<L2Hits> residency(all_totals.size());
  for (int run = program.cache == Cache::warm ? 2 : 1; run > 0; --run) {
    for (std::size_t kernel = 0; kernel < all_totals.size(); ++kernel) {
      residency[kernel] = l2.residency(all_totals[kernel].traffic);
      l2.run(all_totals[kernel].traffic);
    }
    l2.end_run();
  }
  return residency;
}

}  // namespace tilelab::internal
