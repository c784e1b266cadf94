// Prints a micro-op of the vector pipe. One table names each opcode's instruction, and `planes_of` picks its variant.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "isa/operands.hpp"
#include "machine/planes.hpp"
#include "pto/instructions.hpp"
#include "support/arithmetic.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// The PTO instruction's name without its leading "T", or the mode of a comparison.
std::string_view instruction_of(Opcode opcode) {
  using enum Opcode;
  static const std::map<Opcode, std::string_view> names = {
      {NEG, "NEG"},         {ABS, "ABS"},        {RELU, "RELU"},      {EXP, "EXP"},    {SQRT, "SQRT"},
      {LOG, "LOG"},         {ADD, "ADD"},        {SUB, "SUB"},        {MUL, "MUL"},    {DIV, "DIV"},
      {MAXIMUM, "MAX"},     {MINIMUM, "MIN"},    {ROW_SUM, "ROWSUM"}, {EQUAL, "EQ"},   {NOT_EQUAL, "NE"},
      {ROW_MAX, "ROWMAX"},  {ROW_MIN, "ROWMIN"}, {LESS, "LT"},        {GREATER, "GT"}, {LESS_EQUAL, "LE"},
      {GREATER_EQUAL, "GE"}};
  if (!names.contains(opcode)) throw Error("", fmt::format("PTO has no instruction for {}.", to_string(opcode)));
  return names.at(opcode);
}

/// An integer dtype of the same size, in which a move keeps every bit.
DType bits_dtype(DType dtype) {
  return size_of(dtype) == 1   ? DType::uint8
         : size_of(dtype) == 2 ? DType::int16
         : size_of(dtype) == 4 ? DType::int32
                               : DType::int64;
}

std::string literal(Bits bits, DType dtype) {
  if (dtype == DType::int64) return fmt::format("int64_t({}u)", hex_bits(bits, dtype));
  const double value = to_number(bits, dtype);
  if (!is_float(dtype)) return std::to_string(static_cast<int64_t>(value));
  if (std::isnan(value)) return "__builtin_nanf(\"\")";
  if (std::isinf(value)) return value < 0 ? "-__builtin_inff()" : "__builtin_inff()";
  const std::string digits = fmt::format("{}", static_cast<float>(value));
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f");
}

class VectorPrinter {
 public:
  VectorPrinter(const Scope& scope, const MicroOp& op)
      : scope_(scope),
        source_(scope.source),
        op_(op),
        planes_(planes_of(scope.program.machine.model(), op).value()),
        rows_(op.dst.rank() - 2),
        width_(op.dst.shape[rows_ + 1]),
        height_(planes_.looped_axes > rows_ ? 1 : op.dst.shape[rows_]) {}

  void print() {
    if (planes_.reading == Reading::scalar) source_.line("to_scalar_unit();");
    for (int axis = 0; axis < planes_.looped_axes; ++axis) {
      if (op_.dst.shape[axis] > 1) source_.open_loop(index_of_axis(axis), op_.dst.shape[axis]);
    }
    planes_.reading == Reading::scalar ? print_scalar() : print_instruction();
    if (planes_.instructions > 1 && planes_.scratch_bytes > 0) source_.line("pipe_barrier(PIPE_V);");
    for (int axis = 0; axis < planes_.looped_axes; ++axis) {
      if (op_.dst.shape[axis] > 1) source_.close();
    }
    if (planes_.reading == Reading::scalar) source_.line("to_vector_unit();");
  }

 private:
  static std::string index_of_axis(int axis) { return fmt::format("j{}", axis); }

  Sum with_loops(Sum start, const Dims& strides, int64_t unit) const {
    for (int axis = 0; axis < planes_.looped_axes; ++axis)
      start.add(op_.dst.shape[axis] > 1 ? strides[axis] * unit : 0, index_of_axis(axis));
    return start;
  }

  Sum address(const View& view) const { return with_loops(scope_.address_of(view), view.strides, size_of(view.dtype)); }
  int64_t pitch(const View& view) const { return height_ == 1 ? 0 : view.strides[rows_]; }

  /// The view's plane, as elements of `dtype`.
  std::string plane(const View& view, DType dtype) const {
    const auto resized = [&](int64_t elements) { return elements * size_of(view.dtype) / size_of(dtype); };
    return ub_tile(dtype, height_, resized(view.shape[rows_ + 1]), resized(pitch(view)), address(view));
  }
  std::string plane(const View& view) const { return plane(view, view.dtype); }

  std::string column(const View& view) const {
    return fmt::format("ub_column<{}, {}>({})", element_type(view.dtype), height_, address(view).text());
  }

  std::string element(const View& view, DType dtype) const {
    return fmt::format("ub_element<{}>({})", element_type(dtype), address(view).text());
  }

  /// An instruction without a scratch buffer of its own gets a little of the UB that the compiler reserves.
  std::string scratch(DType dtype, int64_t rows) const {
    if (planes_.scratch_bytes == 0) return ub_tile(dtype, 1, 64, 0, Sum().add(1, "reserved"));
    return ub_tile(dtype, rows, planes_.scratch_bytes / rows / size_of(dtype), 0,
                   Sum().add(1, fmt::format("{}0", scratch_buffer)));
  }

  /// The last operand as a scalar: the micro-op's own number, or else an element read from `b`.
  std::string number() const {
    if (!op_.number) return element(op_.b, op_.b.dtype);
    const std::string value = literal(op_.number.value_or(0), number_dtype(op_));
    return op_.a.dtype == DType::fp16 ? fmt::format("half({})", value) : value;
  }

  void print_scalar() const {
    const DType dtype = bits_dtype(op_.dst.dtype);
    const auto whole = [&](const View& view) {
      const int64_t bytes = scope_.kernel.ub[scope_.kernel.loops->in_slot(view.buffer, 0)].bytes;
      return ub_tile(dtype, 1, bytes / size_of(dtype), 0, scope_.address_of({view.buffer}));
    };
    const auto place = [&](const View& view) { return with_loops(Sum(view.offset), view.strides, 1).text(); };
    const Bits number = op_.number.value_or(0);
    const std::string value =
        op_.a.exists() ? fmt::format("{}.GetValue({})", whole(op_.a), place(op_.a))
        : op_.opcode == Opcode::IOTA
            ? with_loops(Sum(static_cast<int64_t>(to_number(number, dtype))), dense_strides(op_.dst.shape), 1).text()
            : literal(number, dtype);
    source_.call(whole(op_.dst) + ".SetValue", {place(op_.dst), value});
  }

  void print_instruction() const {
    const DType dtype = op_.dst.dtype;
    const std::string dst = plane(op_.dst);
    switch (info(op_.opcode).form) {
      case Form::fill:
        return print_fill();
      case Form::copy:
        return print_copy();
      case Form::cast:
        return print_cast();
      case Form::binary:
        return print_binary();
      case Form::compare:
        return print_comparison();
      case Form::select:
        return print_selection();
      case Form::gather: {
        const std::string table = ub_tile(bits_dtype(dtype), 1, volume(op_.a.shape), 0, scope_.address_of(op_.a));
        return source_.call("TGATHER",
                            {plane(op_.dst, bits_dtype(dtype)), table, plane(op_.b), scratch(DType::int32, 1)});
      }
      case Form::row_reduce:
        return print_reduction();
      default:
        return source_.call(fmt::format("T{}", instruction_of(op_.opcode)), {dst, plane(op_.a)});
    }
  }

  void print_reduction() const {
    const MachineModel& machine = scope_.program.machine.model();
    const DType dtype = op_.dst.dtype;
    std::vector operands = {plane(op_.dst), plane(op_.a), scratch(dtype, height_)};
    if (!has_rows_on_blocks(machine, op_.dst)) {
      // The result's column is declared in whole blocks, so the source must be declared with as many rows.
      operands[0] = column(op_.dst);
      operands[1] =
          fmt::format("ub<{}, {}, {}, {}, {}>({})", element_type(dtype), height_, op_.a.shape[rows_ + 1], pitch(op_.a),
                      round_up(height_, machine.block() / size_of(dtype)), address(op_.a).text());
    }
    source_.call(fmt::format("T{}", instruction_of(op_.opcode)), operands);
  }

  void print_fill() const {
    const Bits bits = op_.number.value_or(0);
    const DType dtype = op_.dst.dtype;
    const bool is_plain =
        dtype == DType::fp32 ? !std::isnan(to_number(bits, dtype)) : !is_float(dtype) && size_of(dtype) > 1;
    if (is_plain) return source_.call("TEXPANDS", {plane(op_.dst), literal(bits, dtype)});
    const DType stored = size_of(dtype) == 4 ? DType::uint32 : DType::uint16;
    source_.call("TEXPANDS", {plane(op_.dst, stored), hex_bits(size_of(dtype) == 1 ? bits * 0x101 : bits, stored)},
                 fmt::format("{} in {}", element_text(bits, dtype), to_string(dtype)));
  }

  void print_copy() const {
    const DType dtype = op_.dst.dtype;
    const DType moved = size_of(dtype) == 1 ? DType::int16 : bits_dtype(dtype);
    if (planes_.reading == Reading::element)
      return source_.call("TEXPANDS", {plane(op_.dst, moved), element(op_.a, moved)});
    if (planes_.reading == Reading::one_row)
      return source_.call("TCOLEXPAND", {plane(op_.dst, bits_dtype(dtype)), one_row(op_.a, bits_dtype(dtype))});
    if (planes_.reading == Reading::picked) return print_pick();
    if (planes_.reading == Reading::transposed) {
      const DType bits = bits_dtype(dtype);
      return source_.call(
          "TTRANS", {plane(op_.dst, bits), ub_tile(bits, width_, height_, op_.a.strides[rows_ + 1], address(op_.a)),
                     scratch(bits, round_up(height_, transpose_side(dtype)))});
    }
    // TMOV takes only whole blocks at one pitch. Any other rows are copied by adding an integer 0.
    if (width_ * size_of(dtype) % scope_.program.machine.model().block() == 0 && pitch(op_.dst) == pitch(op_.a))
      return source_.call("TMOV", {plane(op_.dst), plane(op_.a)});
    source_.call("TADDS", {plane(op_.dst, moved), plane(op_.a, moved), "0"}, "a copy");
  }

  /// A pattern's name has a digit for each of four elements, with the first on the right.
  void print_pick() const {
    const DType bits = bits_dtype(op_.dst.dtype);
    const int64_t step = op_.a.strides[rows_ + 1];
    View rows = op_.a.slice(rows_ + 1, 0, width_ * step);
    rows.offset -= op_.a.offset % step;
    const int pattern = (step == 2 ? 0b0101 : 0b0001) << (op_.a.offset % step);
    source_.call(fmt::format("pick<MaskPattern::P{:04b}>", pattern), {plane(op_.dst, bits), plane(rows, bits)});
  }

  std::string one_row(const View& view, DType dtype) const { return ub_tile(dtype, 1, width_, 0, address(view)); }

  void print_cast() const {
    const DType from = op_.a.dtype;
    const DType to = op_.dst.dtype;
    const bool is_exact = size_of(to) > size_of(from) || (!is_float(from) && !is_float(to));
    const std::string_view rounding = is_float(from) && !is_float(to) ? "TRUNC" : is_exact ? "NONE" : "RINT";
    source_.call("TCVT", {plane(op_.dst), plane(op_.a), fmt::format("RoundMode::CAST_{}", rounding),
                          is_float(to) ? "SaturationMode::OFF" : "SaturationMode::ON"});
  }

  void print_binary() const {
    const auto call = [&](std::string_view before, std::string_view after, const std::string& last) {
      source_.call(fmt::format("T{}{}{}", before, instruction_of(op_.opcode), after),
                   {plane(op_.dst), plane(op_.a), last});
    };
    if (op_.number || planes_.reading == Reading::element) return call("", "S", number());
    if (planes_.reading == Reading::column) return call("ROWEXPAND", "", column(op_.b));
    if (planes_.reading == Reading::one_row) return call("COLEXPAND", "", one_row(op_.b, op_.b.dtype));
    // The vendor's simulator has TADD only for tiles of one pitch.
    const bool is_uneven =
        op_.opcode == Opcode::ADD && (pitch(op_.a) != pitch(op_.dst) || pitch(op_.b) != pitch(op_.dst));
    call(is_uneven ? "PART" : "", "", plane(op_.b));
  }

  /// A bit mask. Each row's bits are packed at the start of the bytes that tilelab allocates for the row.
  std::string mask(const View& view, int64_t bits) const {
    return ub_tile(DType::uint8, height_, ceil_div(bits, 8), pitch(view), address(view));
  }

  void print_comparison() const {
    const std::string mode = fmt::format("CmpMode::{}", instruction_of(op_.opcode));
    if (op_.b.exists() && planes_.reading == Reading::rows)
      return source_.call("TCMP", {mask(op_.dst, width_), plane(op_.a), plane(op_.b), mode});
    const int64_t lanes = scope_.program.machine.model().block() / size_of(op_.a.dtype);
    source_.call("TCMPS",
                 {mask(op_.dst, std::max(pitch(op_.a), round_up(width_, lanes))), plane(op_.a), number(), mode});
  }

  void print_selection() const {
    // Each row starts on a byte of the mask.
    const int64_t width = height_ == 1 ? width_ : round_up(width_, 8);
    const auto rows = [&](const View& view) { return plane(view.slice(rows_ + 1, 0, width), bits_dtype(view.dtype)); };
    source_.call("TSEL", {rows(op_.dst), mask(op_.c, width), rows(op_.a), rows(op_.b), scratch(DType::uint32, 1)});
  }

  const Scope& scope_;
  SourceText& source_;
  const MicroOp& op_;
  Planes planes_;
  /// The axis of the rows, and the extents of one instruction.
  int rows_;
  int64_t width_;
  int64_t height_;
};

}  // namespace

void print_vector_op(const Scope& scope, const MicroOp& op) { VectorPrinter(scope, op).print(); }

}  // namespace tilelab::internal
