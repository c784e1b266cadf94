// Predicts one measurement.
#include "calibration/probe.hpp"

#include <fmt/core.h>

#include <tilelab/error.hpp>

#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "machine/route.hpp"
#include "support/arithmetic.hpp"

namespace tilelab::internal {
namespace {

/// No UB holds more.
constexpr int64_t most_tile_elements = int64_t{1} << 26;
constexpr int64_t most_stride = int64_t{1} << 32;
constexpr int64_t most_offset = int64_t{1} << 40;
constexpr double most_measured_cycles = 1e12;

void require_range(const std::string& field, int64_t value, int64_t low, int64_t high) {
  if (value < low || value > high) throw Error(field, fmt::format("expected {} to {}, not {}.", low, high, value));
}

void check_ranges(const Measurement& row) {
  require_range("rows", row.rows, 1, most_tile_elements);
  require_range("cols", row.cols, 1, most_tile_elements / row.rows);
  require_range("stride", row.stride.value_or(row.cols), row.cols, most_stride);
  require_range("offset", row.offset, 0, most_offset);
  require_range("cores", row.cores, 1, max_cores);
  if (!(row.cycles >= 1 && row.cycles <= most_measured_cycles)) {
    throw Error("cycles", fmt::format("expected 1 to {:g}, not {}.", most_measured_cycles, row.cycles));
  }
}

void check_fields_apply(const Measurement& row) {
  const OpcodeInfo& kind = info(row.opcode);
  const auto refuse_if = [&](bool given, const std::string& field, std::string_view owners) {
    if (given) throw Error(field, fmt::format("is for {}, not {}. Leave it empty.", owners, kind.name));
  };
  refuse_if(row.with_number && kind.form != Form::binary, "with_number", "binary ops");
  refuse_if(row.out_dtype.value_or(row.dtype) != row.dtype && kind.form != Form::cast, "out_dtype", "CAST");
  refuse_if(row.depth != 0 && kind.form != Form::product, "depth", "MMAD");
  if (kind.form == Form::product)
    require_range("depth", row.depth, 1, most_tile_elements / std::max(row.rows, row.cols));
  if (kind.form == Form::patches) throw Error("op", "IMG2COL has no costs of its own to fit. Leave the row out.");
  if (is_transfer(kind.opcode)) return;
  refuse_if(row.unit != Unit::vector && kind.form != Form::product, "unit", "transfers and MMAD");
  refuse_if(row.stride.value_or(row.cols) != row.cols, "stride", "COPY_IN and COPY_OUT");
  refuse_if(row.offset != 0, "offset", "COPY_IN and COPY_OUT");
  refuse_if(row.cores != 1, "cores", "COPY_IN and COPY_OUT");
}

MicroOp measured_op(const Measurement& row) {
  const Shape tile = {row.rows, row.cols};
  const Form form = info(row.opcode).form;
  MicroOp op = {.opcode = row.opcode};
  if (form == Form::product || row.unit == Unit::cube)
    op.matrix = {static_cast<int>(row.rows), static_cast<int>(row.cols), static_cast<int>(row.depth)};
  if (form == Form::product) {
    const Shape sums = {ceil_div(row.rows, fractal_rows), fractal_rows, ceil_div(row.cols, fractal_rows), fractal_rows};
    op.dst = View::dense(0, is_float(row.dtype) ? DType::fp32 : DType::int32, sums);
    op.a = View::dense(1, row.dtype, sums.with(2, 1).with(3, row.depth));
    op.b = View::dense(2, row.dtype, sums.with(0, 1).with(1, row.depth));
    return op;
  }
  if (form != Form::store) op.dst = View::dense(0, row.dtype, tile);
  if (form != Form::load && form != Form::fill) op.a = View::dense(1, row.dtype, tile);
  if (form == Form::compare) op.dst.dtype = DType::boolean;
  if (form == Form::select) op.c = View::dense(3, DType::boolean, tile);
  if ((form == Form::binary && !row.with_number) || form == Form::compare || form == Form::select)
    op.b = View::dense(2, row.dtype, tile);
  if (form == Form::fill || form == Form::pad || row.with_number) op.number = 0;
  if (form == Form::iota) op = {.opcode = op.opcode, .dst = op.dst, .number = 0};
  if (form == Form::gather) op.b = View::dense(2, DType::int32, tile);
  if (form == Form::pad) op.at = {0, 0};
  if (form == Form::cast) op.dst.dtype = row.out_dtype.value_or(row.dtype == DType::fp32 ? DType::fp16 : DType::fp32);
  if (form == Form::row_reduce) op.dst = View::dense(0, arithmetic_dtype(row.dtype), {row.rows, 1});
  if (form == Form::column_reduce) op.dst = View::dense(0, arithmetic_dtype(row.dtype), {1, row.cols});
  if (form == Form::load || form == Form::store) {
    op.tensor = 0;
    op.box = {{0, 0}, tile};
  }
  return op;
}

}  // namespace

Probe::Probe(const Measurement& measurement) {
  check_ranges(measurement);
  check_fields_apply(measurement);
  op_ = measured_op(measurement);
  try {
    validate(op_);
  } catch (const Error& error) {
    throw error.under("dtype");
  }
  if (!is_transfer(op_.opcode)) return;
  const Storage storage(
      TensorType({measurement.rows, measurement.stride.value_or(measurement.cols)}, measurement.dtype));
  bursts_ = transfer_bursts(Machine().model(), storage, op_, op_.box);
  address_ = measurement.offset * storage.element_size();
  cores_ = static_cast<int>(measurement.cores);
  l2_hit_ = measurement.cache == Cache::warm ? 1 : 0;
}

double Probe::cycles(const MachineModel& machine) const {
  if (!is_transfer(op_.opcode)) return local_cost(machine, op_, {info(op_.opcode).pipe}).cost.cycles;
  const Unit unit = op_.matrix.exists() ? Unit::cube : Unit::vector;
  const Pipe pipe = op_.opcode == Opcode::COPY_IN ? load_pipe(unit) : store_pipe(unit);
  const Transfer transfer{pipe, bursts_, alignment_of(machine, address_, bursts_), l2_hit_};
  const MemoryShare memory(machine, cores_, 0, 0);  // one direction only, so nothing turns around
  const double held =
      std::max(transfer_cost(machine, transfer).cycles,
               memory.cost(real(internal::moved_bytes(machine, bursts_)), main_bytes(machine, transfer)).cycles);
  return held + latency_left(latency_of(machine, pipe, l2_hit_), held, machine.latency_overlap.value);
}

int64_t Probe::ub_bytes() const {
  if (op_.matrix.exists()) return 0;
  // An elementwise result may overwrite a source.
  int64_t read = 0;
  for_each_source(op_, [&](const View& view) { read += volume(view.shape) * size_of(view.dtype); });
  return std::max(read, op_.dst.exists() ? volume(op_.dst.shape) * size_of(op_.dst.dtype) : 0);
}

double Probe::moved_bytes() const { return real(bursts_.count * bursts_.length) * cores_; }

}  // namespace tilelab::internal
