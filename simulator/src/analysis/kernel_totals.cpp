// Checks a kernel and totals its work, once for each class of tiles and before any of it runs.
#include "analysis/kernel_totals.hpp"

#include <map>
#include <tilelab/error.hpp>

#include "analysis/range_checks.hpp"
#include "isa/opcodes.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// The indices read on one axis.
class Coverage {
 public:
  void add(int64_t from, int64_t to) {
    auto next = ranges_.upper_bound(to);
    while (next != ranges_.begin() && std::prev(next)->second >= from) {
      from = std::min(from, std::prev(next)->first);
      to = std::max(to, std::prev(next)->second);
      ranges_.erase(std::prev(next));
    }
    ranges_.emplace_hint(next, from, to);
    // Closing the gaps keeps the memory bounded, whatever a program reads.
    constexpr std::size_t most_ranges = 1024;
    if (ranges_.size() > most_ranges) ranges_ = {{ranges_.begin()->first, ranges_.rbegin()->second}};
  }

  int64_t count() const {
    int64_t total = 0;
    for (const auto& [from, to] : ranges_) total += to - from;
    return total;
  }

 private:
  std::map<int64_t, int64_t> ranges_;
};

class TotalsBuilder {
 public:
  TotalsBuilder(const Program& program, const Kernel& kernel) : program_(program), kernel_(kernel) {}

  void add(const TileClass& tiles, int index) {
    const MicroOp& op = tiles.code->ops[index];
    totals_.micro_ops[index_of(op.opcode)] += tiles.count;
    if (op.tensor < 0) return add_vector_op(op, tiles.count);

    Touched& touched = tensors_[op.tensor];
    const int64_t bytes =
        checked_multiply(volume(op.box.shape) * size_of(program_.tensors[op.tensor].type.dtype()), tiles.count);
    if (op.opcode == Opcode::COPY_OUT) {
      touched.written = checked_add(touched.written, bytes);
      return;
    }
    const Box last{moved(op.box.origin, tiles.code->offset_maps[index], tiles.reach), op.box.shape};
    touched.read = checked_add(touched.read, bytes);
    for (int axis = 0; axis < last.rank(); ++axis)
      touched.covered[axis].add(std::min(op.box.origin[axis], last.origin[axis]),
                                std::max(op.box.end(axis), last.end(axis)));
  }

  KernelTotals finish() {
    for (const auto& [tensor, touched] : tensors_) {
      const TensorType& type = program_.tensors[tensor].type;
      int64_t covered_bytes = size_of(type.dtype());
      for (int axis = 0; axis < type.rank(); ++axis) covered_bytes *= touched.covered[axis].count();
      totals_.traffic.push_back({tensor, touched.read, touched.written, std::min(touched.read, covered_bytes)});
    }
    for (const auto& [key, work] : arithmetic_) {
      totals_.least_vector_cycles +=
          std::min(work.elements, real(kernel_.stream->needed_elements(key.first))) * work.least_rate;
    }
    return std::move(totals_);
  }

 private:
  struct Touched {
    int64_t read = 0;
    int64_t written = 0;
    std::array<Coverage, max_rank> covered;
  };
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
  std::map<int, Touched> tensors_;
  std::map<std::pair<int, Opcode>, Arithmetic> arithmetic_;
};

}  // namespace

KernelTotals check_and_total(const Program& program, int kernel_index, const Kernel& kernel) {
  check_kernel(program, kernel_index, kernel);
  TotalsBuilder builder(program, kernel);
  kernel.stream->for_each_class([&](const TileClass& tiles) {
    for (int op = tiles.first_op; op < tiles.end_op; ++op) {
      check_ranges(program, kernel_index, kernel, tiles, op);
      builder.add(tiles, op);
    }
  });
  return builder.finish();
}

std::vector<KernelTotals> check_and_total(const Program& program) {
  check_tensors(program);
  std::vector<KernelTotals> all_totals;
  all_totals.reserve(program.kernels.size());
  for (int index = 0; index < std::ssize(program.kernels); ++index) {
    all_totals.push_back(check_and_total(program, index, program.kernels[index]));
  }
  return all_totals;
}

}  // namespace tilelab::internal
