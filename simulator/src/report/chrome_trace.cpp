// Writes a program's events as a Chrome trace.
#include <fmt/compile.h>

#include <cmath>
#include <tilelab/simulate.hpp>
#include <utility>

#include "isa/operands.hpp"
#include "report/time_bins.hpp"
#include "report/trace_counters.hpp"
#include "support/arithmetic.hpp"
#include "support/files.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace internal {
namespace {

// Perfetto takes a thread id of 0 to mean the process id, which would put two pipes of a core on one track.
constexpr int first_tid = 1;

int tid_of(Pipe pipe) { return first_tid + static_cast<int>(pipe.index()); }

class TraceWriter {
 public:
  TraceWriter(const std::filesystem::path& path, const Program& program)
      : program_(program), report_(time_program(program)), file_(path), chip_(program.machine.cores()) {}

  void write() {
    file_.write("{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
    name_tracks();
    for_each_event(program_, [&](const Event& event) {
      if (event.kernel != kernel_) enter_kernel(event.kernel);
      write_micro_op(event);
      count(event);
    });
    leave_kernel();
    file_.write("\n]}\n");
    file_.commit();
  }

 private:
  struct CoreCounters {
    UbUse ub;
    Counter loads;
    Counter stores;
  };

  template <typename Format, typename... Parts>
  void write_event(const Format& format, const Parts&... parts) {
    line_ = std::exchange(separator_, ",\n");
    fmt::format_to(std::back_inserter(line_), format, parts...);
    file_.write(line_);
  }

  double microseconds(int64_t cycles) const { return real(cycles) / program_.machine.clock_mhz(); }

  /// A slice's `ts` and `dur`, in microseconds. Perfetto rounds each to nanoseconds on its own, which could push an end
  /// past the next start, so the two ends are rounded here.
  std::pair<double, double> slice_times(int64_t start_cycle, int64_t cycles) const {
    const double start_ns = std::round(microseconds(start_cycle) * 1e3);
    const double end_ns = std::round(microseconds(start_cycle + cycles) * 1e3);
    return {start_ns / 1e3, (end_ns - start_ns) / 1e3};
  }

  void name_tracks() {
    const auto name = [&](std::string_view kind, int pid, int tid, std::string_view text, int order) {
      write_event(FMT_COMPILE(R"({{"name":"{}_name","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})"), kind, pid,
                  tid, json_string(text));
      write_event(FMT_COMPILE(R"({{"name":"{}_sort_index","ph":"M","pid":{},"tid":{},"args":{{"sort_index":{}}}}})"),
                  kind, pid, tid, order);
    };
    name("process", chip_, first_tid, program_.machine.name(), -1);
    name("thread", chip_, first_tid, "kernels", 0);
    int cores = 0;
    for (const Kernel& kernel : program_.kernels) cores = std::max(cores, kernel.cores);
    for (int core = 0; core < cores; ++core) {
      name("process", core, first_tid, fmt::format("core {}", core), core);
      for (const Pipe pipe : report_.pipes)
        name("thread", core, tid_of(pipe), to_string(pipe), static_cast<int>(pipe.index()));
    }
  }

  /// Counters sum whole numbers, which are `per_unit` times what is shown.
  Counter::Report counter_writer(std::string_view name, std::string_view unit, int pid, double per_unit) {
    return [=, this](int64_t cycle, int64_t sum) {
      write_event(FMT_COMPILE(R"({{"name":"{}","ph":"C","pid":{},"ts":{},"args":{{"{}":{}}}}})"), name, pid,
                  microseconds(cycle), unit, real(sum) / per_unit);
    };
  }

  void enter_kernel(int kernel) {
    constexpr int64_t most_bins = 200;
    leave_kernel();
    kernel_ = kernel;
    const KernelReport& figures = report_.kernels[kernel];
    const auto [ts, dur] = slice_times(figures.start_cycle, figures.cycles);
    write_event(
        FMT_COMPILE(
            R"({{"name":{},"cat":"kernel","ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"args":{{"advice":{}}}}})"),
        json_string(joined(figures.ops)), chip_, first_tid, ts, dur, json_string(figures.advice));
    for (const std::string& op : figures.ops) sources_.push_back(json_string(op));
    for (int core = 0; core < figures.cores; ++core) {
      cores_.push_back({UbUse(program_.kernels[kernel], counter_writer("UB use", "bytes", core, 1)),
                        Counter(counter_writer("load bandwidth", "GB/s", core, 1e3)),
                        Counter(counter_writer("store bandwidth", "GB/s", core, 1e3))});
    }
    bin_cycles_ = ceil_div(figures.cycles, std::min(most_bins, 4 * figures.cores + figures.tiles));
    bin_bytes_.assign(ceil_div(figures.cycles, bin_cycles_), 0);
  }

  void leave_kernel() {
    if (kernel_ < 0) return;
    for (CoreCounters& core : cores_) {
      core.ub.flush();
      core.loads.flush();
      core.stores.flush();
    }
    const KernelReport& figures = report_.kernels[kernel_];
    Counter chip(counter_writer("memory bandwidth", "GB/s", chip_, 1e3));
    for (int64_t bin = 0; bin < std::ssize(bin_bytes_); ++bin) {
      const int64_t from = bin * bin_cycles_;
      const int64_t to = std::min(from + bin_cycles_, figures.cycles);
      chip.add(figures.start_cycle + from, figures.start_cycle + to, megabytes_per_second(bin_bytes_[bin], to - from));
    }
    chip.flush();
    cores_.clear();
    sources_.clear();
  }

  int64_t megabytes_per_second(double bytes, int64_t cycles) const {
    return std::llround(bytes / microseconds(cycles));
  }

  void write_micro_op(const Event& event) {
    const Instruction& instruction = event.instruction;
    const MicroOp& op = instruction.op;
    extras_.clear();
    auto out = std::back_inserter(extras_);
    if (op.source >= 0 && op.source < std::ssize(sources_))
      fmt::format_to(out, FMT_COMPILE(R"(,"op":{})"), sources_[op.source]);
    if (instruction.tile) fmt::format_to(out, FMT_COMPILE(R"(,"tile":{})"), to_string(*instruction.tile));
    if (op.tensor >= 0)
      fmt::format_to(out, FMT_COMPILE(R"(,"bytes":{},"wait_memory":{})"), bytes_of(op), event.wait_memory);
    if (instruction.line > 0) fmt::format_to(out, FMT_COMPILE(R"(,"line":{})"), instruction.line);
    const auto [ts, dur] = slice_times(event.start_cycle, event.cycles);
    write_event(FMT_COMPILE(R"({{"name":"{}","cat":"micro_op","ph":"X","pid":{},"tid":{},"ts":{},"dur":{},)"
                            R"("args":{{"start_cycle":{},"cycles":{}{}}}}})"),
                to_string(op.opcode), instruction.core, tid_of(event.pipe), ts, dur, event.start_cycle, event.cycles,
                extras_);
  }

  static int64_t bytes_of(const MicroOp& op) { return moved_elements(op) * size_of(global_dtype(op)); }

  void count(const Event& event) {
    const MicroOp& op = event.instruction.op;
    CoreCounters& core = cores_[event.instruction.core];
    core.ub.add(event);
    if (op.tensor < 0) return;
    const double bytes = real(bytes_of(op));
    (op.opcode == Opcode::COPY_IN ? core.loads : core.stores)
        .add(event.start_cycle, event.start_cycle + event.cycles, megabytes_per_second(bytes, event.cycles));
    const int64_t from = event.start_cycle - report_.kernels[kernel_].start_cycle;
    for_each_bin(from, from + event.cycles, bin_cycles_,
                 [&](int64_t bin, int64_t cycles) { bin_bytes_.at(bin) += bytes * real(cycles) / real(event.cycles); });
  }

  const Program& program_;
  Report report_;
  OutputFile file_;
  int chip_;  // a process id that no core has
  std::string line_;
  std::string extras_;
  std::string_view separator_;

  int kernel_ = -1;
  std::vector<std::string> sources_;
  std::vector<CoreCounters> cores_;
  int64_t bin_cycles_ = 1;
  std::vector<double> bin_bytes_;
};

}  // namespace
}  // namespace internal

void save_trace(const std::filesystem::path& path, const Program& program) {
  internal::TraceWriter(path, program).write();
}

}  // namespace tilelab
