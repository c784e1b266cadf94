// The instruction set: opcodes, views of the unified buffer (UB), and micro-ops.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tilelab/dims.hpp>
#include <tilelab/dtype.hpp>
#include <tilelab/pipe.hpp>

namespace tilelab {

/// The set of opcodes is closed: operators compose opcodes, and can't add any.
enum class Opcode : std::uint8_t {
  COPY_IN,
  COPY_OUT,
  VEC_DUP,
  COPY,
  PAD,
  FILLPAD,
  CAST,
  NEG,
  ABS,
  RELU,
  EXP,
  SQRT,
  ADD,
  SUB,
  MUL,
  DIV,
  MAXIMUM,
  MINIMUM,
  ROW_SUM,
  ROW_MAX,
  ROW_MIN,
  COL_SUM,
  COL_MAX,
  COL_MIN,
  LOG,
  RSQRT,
  RECIPROCAL,
  EQUAL,
  NOT_EQUAL,
  LESS,
  LESS_EQUAL,
  GREATER,
  GREATER_EQUAL,
  WHERE,
  IOTA,
  GATHER,
  FLOOR,
  CEIL,
  ROUND,
  MMAD,
  IMG2COL,
};

/// Which fields of a `MicroOp` an opcode uses.
enum class Form : std::uint8_t {
  load,           ///< `dst` = `box` of `tensor`
  store,          ///< `box` of `tensor` = `a`
  fill,           ///< `dst` = `number`
  copy,           ///< `dst` = `a`
  pad,            ///< `dst` = `number`, with `a` placed at index `at`
  cast,           ///< `dst` = `a`, in the dtype of `dst`
  unary,          ///< `dst` = f(`a`)
  binary,         ///< `dst` = f(`a`, `b` or `number`)
  row_reduce,     ///< `dst` = `a` reduced over its last axis, which is 1 long in `dst`
  column_reduce,  ///< `dst` = `a` reduced over those other axes that are 1 long in `dst`
  compare,        ///< `dst`, which is `boolean`, = f(`a`, `b` or `number`)
  select,         ///< `dst` = `a` where `c`, which is `boolean`, holds, and `b` elsewhere
  iota,           ///< `dst`, which is `int32`, = `number`, `number` + 1 and so on in row-major order
  gather,         ///< `dst` = the elements of the dense `a` at the `int32` places `b`, which count in row-major order
  product,        ///< the matrix `dst` += the matrix `a` times the matrix `b`
  patches,        ///< each row of the matrix `dst` = what one place of a window covers of the image `a`
};

struct OpcodeInfo {
  Opcode opcode;
  std::string_view name;
  /// The pipe for operands in the UB or, for the cube's opcodes, in the cube's own memories.
  Pipe pipe;
  Form form;
  bool floats_only;
};

/// In the order of `Opcode`.
std::span<const OpcodeInfo> all_opcodes();
inline const OpcodeInfo& info(Opcode opcode) { return all_opcodes()[static_cast<std::size_t>(opcode)]; }
inline std::string_view to_string(Opcode opcode) { return info(opcode).name; }
inline std::string to_string(const Pipe& pipe) { return std::string(pipe.name()); }

/// The dtype that arithmetic on `dtype` is done in. Number operands and the results of reductions have this dtype.
constexpr DType arithmetic_dtype(DType dtype) { return is_float(dtype) ? DType::fp32 : dtype; }

/// Elements of one UB buffer. `offset` and `strides` count elements. A stride may be zero or negative, so
/// broadcasts, reversals and transpositions are views, and need no opcode.
struct View {
  int buffer = -1;
  DType dtype = DType::fp32;
  int64_t offset = 0;
  Shape shape{};
  Dims strides{};

  /// `shape` at the start of `buffer`, in row-major order without gaps.
  static View dense(int buffer, DType dtype, const Shape& shape) {
    return {buffer, dtype, 0, shape, dense_strides(shape)};
  }

  /// False for an operand that the micro-op doesn't have.
  bool exists() const { return buffer >= 0; }
  int rank() const { return shape.rank(); }
  bool is_dense() const;
  int64_t offset_of(const Dims& index) const;

  View slice(const Box& box) const { return {buffer, dtype, offset_of(box.origin), box.shape, strides}; }
  View slice(int axis, int64_t start, int64_t length) const;
  View reversed(int axis) const;
  /// Axis `i` of the result is axis `axes[i]` of this view.
  View permuted(const Dims& axes) const;
  /// Broadcasts by NumPy's rule: new leading axes and axes of length 1 repeat.
  View broadcast_to(const Shape& target) const;
  /// Throws `Error` unless the view is dense and keeps its number of elements.
  View reshaped(const Shape& target) const;

  friend bool operator==(const View&, const View&) = default;
};

/// The size of a micro-op's matrices without the padding of their fractals. A matrix is a view of two axes, or of four
/// if it lies in fractals: the first two axes then number the rows, and the last two the columns.
struct MatrixSize {
  int rows = 0;
  int columns = 0;
  /// Of an `MMAD`: the columns of `a` and the rows of `b`.
  int depth = 0;

  bool exists() const { return rows != 0; }
};

/// How a window slides over an image [C1, H, W, C0]. Each pair is for H and W. A patch has its elements in the order of
/// C1, the window's rows, its columns, and C0.
struct Patches {
  using Pair = std::array<int, 2>;
  Pair window{};
  Pair strides{};
  Pair dilations{};
  /// The zero padding around the image.
  Pair before{};
  Pair after{};
  /// The element of each patch that lands in the matrix's first column.
  int first_column = 0;
};

struct MicroOp {
  Opcode opcode = Opcode::COPY;
  View dst{};
  View a{};
  View b{};
  /// A fill value in the dtype of `dst`, or a number operand in its `arithmetic_dtype`.
  std::optional<Bits> number{};
  Dims at{};
  /// An index into `Program::tensors`.
  int tensor = -1;
  Box box{};
  /// An index into `Kernel::ops`: the graph op that this micro-op works for.
  int source = 0;
  View c{};
  /// Makes a cast between integers clamp instead of wrap.
  bool saturate = false;
  /// The axis of `tensor` that the indices in `b` point into. An indexed transfer reads or writes its elements in
  /// row-major order. `box` covers all that an index may reach, and the operands have the indices' axes in place of
  /// this axis.
  int axis = 0;
  /// Makes an indexed store add to global memory instead of overwriting it.
  bool adds = false;
  /// If set, a transfer or a `COPY` converts a matrix between layouts, and zeroes or copies the padding. The rows of a
  /// box are all its axes but the last.
  MatrixSize matrix{};
  Patches patches{};
  /// A store from L0C may round fp32 to this dtype, and may apply ReLU.
  std::optional<DType> narrows{};
  bool relu = false;
  /// Makes an fp32 `MMAD` round its operands to 11 bits first.
  bool hf32 = false;
};

/// The dtype of `op.number`.
inline DType number_dtype(const MicroOp& op) {
  const Form form = info(op.opcode).form;
  return form == Form::binary || form == Form::compare ? arithmetic_dtype(op.a.dtype) : op.dst.dtype;
}

/// Throws `Error` unless the operands have the presence, shapes and dtypes that the opcode's form asks for.
void validate(const MicroOp& op);

}  // namespace tilelab
