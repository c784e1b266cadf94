// The calls with which an operator expands one tile.
#pragma once

#include <tilelab/micro_op.hpp>

namespace tilelab {

/// What an operator sees while it expands one tile: logical coordinates and UB views, never an address or a layout.
class Tile {
 public:
  Tile() = default;
  Tile(const Tile&) = delete;
  Tile& operator=(const Tile&) = delete;
  virtual ~Tile() = default;

  /// The part of the iteration space to work on: of the result, or of the input in a reduction.
  virtual const Box& box() const = 0;
  /// The box of an input that its `Access` gives for `box()`, cut off at the input's ends. It may be empty.
  virtual Box box_of(int input) const = 0;
  /// Each element's coordinate on one of the operation's `indexed_axes`, as int32 in the shape of `box()`.
  virtual View indices(int axis) = 0;
  /// A new dense UB buffer.
  virtual View allocate(const Shape& shape, DType dtype) = 0;
  /// A non-empty box of a tensor input, from global memory or from a fused producer. The view is read-only.
  virtual View load(int input, const Box& box) = 0;
  /// Loads a box into part of an allocated buffer. From a fused producer, this costs a `load` and a copy.
  virtual void load_into(const View& dst, int input, const Box& box) = 0;
  /// Gathers the slices of `box` that `indices` picks on `axis`. `box` must cover `axis` whole. `indices` has the
  /// result's shape: the box's shape, with any number of axes in place of `axis`. The input's `Access` must not be
  /// `one_box`.
  virtual View load_at(int input, const Box& box, int axis, const View& indices) = 0;
  /// For a reduction that `stores`: writes a box of the result. The box moves as the first input's `Access` says.
  virtual void store(const View& values, const Box& box) = 0;
  /// Like `store`, but at indices, as in `load_at`. Among equal indices the last value wins, or with `adds` all are
  /// added.
  virtual void store_at(const View& values, const Box& box, int axis, const View& indices, bool adds) = 0;
  /// Adds a vector micro-op. The functions below are shorthands for `emit`.
  virtual void emit(const MicroOp& op) = 0;

  void fill(const View& dst, Bits value) { emit({.opcode = Opcode::VEC_DUP, .dst = dst, .number = value}); }
  void copy(const View& dst, const View& source) { compute(Opcode::COPY, dst, source); }
  /// `COPY` or `CAST`, as the dtypes ask.
  void convert(const View& dst, const View& source) {
    compute(dst.dtype == source.dtype ? Opcode::COPY : Opcode::CAST, dst, source);
  }
  void compute(Opcode opcode, const View& dst, const View& a, const View& b = {}) {
    emit({.opcode = opcode, .dst = dst, .a = a, .b = b});
  }
  void compute_with_number(Opcode opcode, const View& dst, const View& a, Bits number) {
    emit({.opcode = opcode, .dst = dst, .a = a, .number = number});
  }
};

}  // namespace tilelab
