// Checks that a micro-op has the operands that its form asks for.
#include <fmt/core.h>

#include <tilelab/error.hpp>
#include <tilelab/micro_op.hpp>

#include "isa/matrices.hpp"
#include "isa/opcodes.hpp"
#include "isa/operands.hpp"
#include "support/text.hpp"

namespace tilelab {
namespace {

constexpr auto public_opcodes = [] {
  std::array<OpcodeInfo, internal::opcode_count> opcodes{};
  std::ranges::transform(internal::opcode_table, opcodes.begin(), &internal::OpcodeRow::info);
  return opcodes;
}();

[[noreturn]] void malformed(const MicroOp& op, std::string_view rule) {
  throw Error("", fmt::format("{} {}.", to_string(op.opcode), rule));
}

void check_presence(const MicroOp& op, Form form) {
  const auto expect = [&](bool present, bool wanted, std::string_view operand) {
    if (present != wanted) malformed(op, fmt::format("{} `{}`", wanted ? "needs" : "takes no", operand));
  };
  expect(op.dst.exists(), form != Form::store, "dst");
  expect(op.a.exists(), form != Form::load && form != Form::fill && form != Form::iota, "a");
  expect(op.tensor >= 0, form == Form::load || form == Form::store, "tensor");
  expect(op.c.exists(), form == Form::select, "c");
  if (form != Form::cast) expect(op.saturate, false, "saturate");
  if (form != Form::store || !op.b.exists()) expect(op.adds, false, "adds");
  if (form != Form::store) expect(op.narrows || op.relu, false, op.relu ? "relu" : "narrows");
  if (op.narrows && (op.a.dtype != DType::fp32 || !is_float(*op.narrows)))
    malformed(op, "narrows only fp32, to a float");
  if (form != Form::product) expect(op.hf32, false, "hf32");
  if (form == Form::product || form == Form::patches) expect(op.matrix.exists(), true, "matrix");
  if (form == Form::binary || form == Form::compare) {
    if (op.b.exists() == op.number.has_value()) malformed(op, "needs one of `b` and `number`");
  } else {
    if (op.tensor < 0)
      expect(op.b.exists(), form == Form::select || form == Form::gather || form == Form::product, "b");
    expect(op.number.has_value(), form == Form::fill || form == Form::pad || form == Form::iota, "number");
  }
}

void check_view(const MicroOp& op, const View& view) {
  if (view.strides.rank() != view.rank()) malformed(op, "needs one stride for each axis of an operand");
  if (std::ranges::any_of(view.shape, [](int64_t extent) { return extent < 1; })) {
    malformed(op, fmt::format("needs operands with elements, not of shape {}", to_string(view.shape)));
  }
}

void expect_shape(const MicroOp& op, std::string_view operand, const Shape& given, const Shape& wanted) {
  if (given != wanted) {
    malformed(op, fmt::format("needs `{}` of shape {}, not {}", operand, to_string(wanted), to_string(given)));
  }
}

void check_indices(const MicroOp& op) {
  const View& view = internal::main_view(op);
  if (op.b.dtype != DType::int32 && op.b.dtype != DType::int64) malformed(op, "needs indices of int32 or int64 in `b`");
  expect_shape(op, "b", op.b.shape, view.shape);
  bool fits = op.axis >= 0 && op.axis < op.box.rank() && view.rank() + 1 >= op.box.rank();
  for (int axis = 0; fits && axis < op.box.rank(); ++axis)
    fits =
        axis == op.axis || op.box.shape[axis] == view.shape[axis < op.axis ? axis : axis + view.rank() - op.box.rank()];
  if (op.adds && view.dtype == DType::boolean) malformed(op, "adds no bool");
  if (!fits) malformed(op, "needs an `axis` of its tensor, on which its operands have the indices' axes");
}

void check_shapes(const MicroOp& op, Form form) {
  const int last = op.a.rank() - 1;
  switch (form) {
    case Form::load:
    case Form::store:
      if (op.box.origin.rank() != op.box.rank()) malformed(op, "needs an origin with one entry for each axis");
      if (op.b.exists()) return check_indices(op);
      return expect_shape(op, form == Form::load ? "dst" : "a", (form == Form::load ? op.dst : op.a).shape,
                          op.box.shape);
    case Form::fill:
      return;
    case Form::gather:
      if (!op.a.is_dense()) malformed(op, "needs a dense `a`");
      return expect_shape(op, "b", op.b.shape, op.dst.shape);
    case Form::pad:
      if (op.at.rank() != op.a.rank() || !Box{op.at, op.a.shape}.within(op.dst.shape)) {
        malformed(op, fmt::format("places {} at {}, which must lie inside `dst` of shape {}", to_string(op.a.shape),
                                  to_string(op.at), to_string(op.dst.shape)));
      }
      return;
    case Form::row_reduce:
    case Form::column_reduce: {
      if (last < 0) malformed(op, "needs `a` with at least one axis");
      Shape wanted = form == Form::row_reduce ? op.a.shape.with(last, 1) : op.a.shape;
      for (int axis = 0; form == Form::column_reduce && axis < std::min(last, op.dst.rank()); ++axis) {
        if (op.dst.shape[axis] == 1) wanted[axis] = 1;
      }
      return expect_shape(op, "dst", op.dst.shape, wanted);
    }
    default:
      for (const auto& [name, view] : internal::source_fields) {
        if ((op.*view).exists()) expect_shape(op, name, (op.*view).shape, op.dst.shape);
      }
  }
}

void check_dtypes(const MicroOp& op, const OpcodeInfo& kind) {
  if (kind.form == Form::cast && op.dst.dtype == DType::boolean && op.a.dtype != DType::boolean)
    malformed(op, "makes no bool. Use NOT_EQUAL with the number 0");
  const auto expect = [&](std::string_view operand, DType given, DType wanted) {
    if (given == wanted) return;
    malformed(op, fmt::format("needs `{}` of dtype {}, not {}", operand, to_string(wanted), to_string(given)));
  };
  if (kind.form == Form::iota) expect("dst", op.dst.dtype, DType::int32);
  if (!op.dst.exists() || !op.a.exists() || kind.form == Form::cast) return;
  const bool reduces = internal::is_reduction(kind.form);
  expect("dst", op.dst.dtype,
         kind.form == Form::compare ? DType::boolean
         : reduces                  ? arithmetic_dtype(op.a.dtype)
                                    : op.a.dtype);
  if (op.c.exists()) expect("c", op.c.dtype, DType::boolean);
  if ((reduces || kind.form == Form::unary || kind.form == Form::binary) && !has_arithmetic(op.a.dtype))
    malformed(op, fmt::format("takes no {}, which has no arithmetic", to_string(op.a.dtype)));
  if (op.b.exists()) expect("b", op.b.dtype, kind.form == Form::gather ? DType::int32 : op.a.dtype);
  if (kind.floats_only && !is_float(op.a.dtype)) {
    malformed(op, fmt::format("takes fp32, fp16 or bf16, not {}", to_string(op.a.dtype)));
  }
}

}  // namespace

std::span<const OpcodeInfo> all_opcodes() { return public_opcodes; }

Opcode internal::parse_opcode(std::string_view text) {
  const std::string name = upper_case(text);
  const auto found = std::ranges::find(all_opcodes(), name, &OpcodeInfo::name);
  if (found != all_opcodes().end()) return found->opcode;
  std::vector<std::string> names;
  for (const OpcodeInfo& kind : all_opcodes()) names.emplace_back(kind.name);
  throw Error("", unknown("micro-op", text, names));
}

internal::IndexedPart::IndexedPart(const MicroOp& op) : box(op.box), strides(Dims::filled(op.box.rank(), 0)) {
  const View& view = main_view(op);
  const int own_axes = view.rank() - box.rank() + 1;
  box.shape[op.axis] = 1;
  for (int axis = 0; axis < view.rank(); ++axis) {
    const int along = axis < op.axis ? axis : axis < op.axis + own_axes ? -1 : axis - own_axes + 1;
    const bool has_own_index = along < 0 || op.b.strides[axis] != 0;
    axes.push_back(along);
    indices.push_back(has_own_index ? view.shape[axis] : 1);
    if (along >= 0) (has_own_index ? box.shape[along] : strides[along]) = has_own_index ? 1 : view.strides[axis];
  }
}

void validate(const MicroOp& op) {
  const OpcodeInfo& kind = info(op.opcode);
  check_presence(op, kind.form);
  internal::for_each_view(op, [&](const View& view) { check_view(op, view); });
  if (op.matrix.exists()) {
    if (const std::string problem = internal::matrix_problem(op); !problem.empty()) malformed(op, problem);
    return;
  }
  check_shapes(op, kind.form);
  check_dtypes(op, kind);
}

}  // namespace tilelab
