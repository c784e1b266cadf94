// The table of opcodes: the one source of their number and their properties.
#pragma once

#include <array>
#include <tilelab/micro_op.hpp>

namespace tilelab::internal {

constexpr bool is_transfer(const Pipe& pipe) { return pipe.flow() != Flow::compute; }

struct OpcodeRow {
  OpcodeInfo info;
  /// For a reduction, the binary opcode that joins two of its terms.
  Opcode fold = Opcode::COPY;
};

/// In the order of `Opcode`.
inline constexpr auto opcode_table = std::to_array<OpcodeRow>({
    {{Opcode::COPY_IN, "COPY_IN", Pipe::MTE2, Form::load, false}},
    {{Opcode::COPY_OUT, "COPY_OUT", Pipe::MTE3, Form::store, false}},
    {{Opcode::VEC_DUP, "VEC_DUP", Pipe::V, Form::fill, false}},
    {{Opcode::COPY, "COPY", Pipe::V, Form::copy, false}},
    {{Opcode::PAD, "PAD", Pipe::V, Form::pad, false}},
    {{Opcode::FILLPAD, "FILLPAD", Pipe::V, Form::pad, false}},
    {{Opcode::CAST, "CAST", Pipe::V, Form::cast, false}},
    {{Opcode::NEG, "NEG", Pipe::V, Form::unary, false}},
    {{Opcode::ABS, "ABS", Pipe::V, Form::unary, false}},
    {{Opcode::RELU, "RELU", Pipe::V, Form::unary, false}},
    {{Opcode::EXP, "EXP", Pipe::V, Form::unary, true}},
    {{Opcode::SQRT, "SQRT", Pipe::V, Form::unary, true}},
    {{Opcode::ADD, "ADD", Pipe::V, Form::binary, false}},
    {{Opcode::SUB, "SUB", Pipe::V, Form::binary, false}},
    {{Opcode::MUL, "MUL", Pipe::V, Form::binary, false}},
    {{Opcode::DIV, "DIV", Pipe::V, Form::binary, true}},
    {{Opcode::MAXIMUM, "MAXIMUM", Pipe::V, Form::binary, false}},
    {{Opcode::MINIMUM, "MINIMUM", Pipe::V, Form::binary, false}},
    {{Opcode::ROW_SUM, "ROW_SUM", Pipe::V, Form::row_reduce, false}, Opcode::ADD},
    {{Opcode::ROW_MAX, "ROW_MAX", Pipe::V, Form::row_reduce, false}, Opcode::MAXIMUM},
    {{Opcode::ROW_MIN, "ROW_MIN", Pipe::V, Form::row_reduce, false}, Opcode::MINIMUM},
    {{Opcode::COL_SUM, "COL_SUM", Pipe::V, Form::column_reduce, false}, Opcode::ADD},
    {{Opcode::COL_MAX, "COL_MAX", Pipe::V, Form::column_reduce, false}, Opcode::MAXIMUM},
    {{Opcode::COL_MIN, "COL_MIN", Pipe::V, Form::column_reduce, false}, Opcode::MINIMUM},
    {{Opcode::LOG, "LOG", Pipe::V, Form::unary, true}},
    {{Opcode::RSQRT, "RSQRT", Pipe::V, Form::unary, true}},
    {{Opcode::RECIPROCAL, "RECIPROCAL", Pipe::V, Form::unary, true}},
    {{Opcode::EQUAL, "EQUAL", Pipe::V, Form::compare, false}},
    {{Opcode::NOT_EQUAL, "NOT_EQUAL", Pipe::V, Form::compare, false}},
    {{Opcode::LESS, "LESS", Pipe::V, Form::compare, false}},
    {{Opcode::LESS_EQUAL, "LESS_EQUAL", Pipe::V, Form::compare, false}},
    {{Opcode::GREATER, "GREATER", Pipe::V, Form::compare, false}},
    {{Opcode::GREATER_EQUAL, "GREATER_EQUAL", Pipe::V, Form::compare, false}},
    {{Opcode::WHERE, "WHERE", Pipe::V, Form::select, false}},
    {{Opcode::IOTA, "IOTA", Pipe::V, Form::iota, false}},
    {{Opcode::GATHER, "GATHER", Pipe::V, Form::gather, false}},
    {{Opcode::FLOOR, "FLOOR", Pipe::V, Form::unary, true}},
    {{Opcode::CEIL, "CEIL", Pipe::V, Form::unary, true}},
    {{Opcode::ROUND, "ROUND", Pipe::V, Form::unary, true}},
    {{Opcode::MMAD, "MMAD", Pipe::M, Form::product, false}},
    {{Opcode::IMG2COL, "IMG2COL", Pipe::MTE1, Form::patches, false}},
});

inline constexpr std::size_t opcode_count = opcode_table.size();

constexpr std::size_t index_of(Opcode opcode) { return static_cast<std::size_t>(opcode); }
constexpr const OpcodeRow& opcode_row(Opcode opcode) { return opcode_table[index_of(opcode)]; }
/// Whether the opcode reaches global memory.
constexpr bool is_transfer(Opcode opcode) { return opcode == Opcode::COPY_IN || opcode == Opcode::COPY_OUT; }
constexpr bool is_elementwise(Form form) {
  return form == Form::cast || form == Form::unary || form == Form::binary || form == Form::compare ||
         form == Form::select;
}
/// The chip's instruction is good to only 3e-3, so lowering divides instead.
constexpr bool is_estimate(Opcode opcode) { return opcode == Opcode::RSQRT || opcode == Opcode::RECIPROCAL; }
constexpr bool only_moves(Form form) { return form == Form::fill || form == Form::copy || form == Form::pad; }
constexpr bool is_reduction(Form form) { return form == Form::row_reduce || form == Form::column_reduce; }

/// Accepts any letter case. Throws `Error`, with the nearest name, for an unknown opcode.
Opcode parse_opcode(std::string_view text);

}  // namespace tilelab::internal
