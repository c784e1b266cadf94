// Shapes, indices and boxes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <span>
#include <string>

namespace tilelab {

using std::int64_t;

inline constexpr int max_rank = 8;

/// One integer per axis: a shape, an index or strides. It lives on the stack, so tiles cost no allocation.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<int64_t> values) : Dims(std::span(values.begin(), values.size())) {}
  explicit Dims(std::span<const int64_t> values);
  static Dims filled(int rank, int64_t value);

  int rank() const { return rank_; }
  int64_t& operator[](int axis) { return values_[axis]; }
  int64_t operator[](int axis) const { return values_[axis]; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + rank_; }
  void push_back(int64_t value);

  /// A copy with `value` on `axis`.
  Dims with(int axis, int64_t value) const {
    Dims changed = *this;
    changed[axis] = value;
    return changed;
  }

  friend bool operator==(const Dims& left, const Dims& right) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end());
  }

 private:
  std::array<int64_t, max_rank> values_{};
  int rank_ = 0;
};

using Shape = Dims;

/// The number of elements. Throws `Error` past 64 bits.
int64_t volume(const Shape& shape);
/// The strides, in elements, of `shape` stored in row-major order without gaps.
Dims dense_strides(const Shape& shape);
/// Steps `index` to the next index in row-major order. Returns false, with `index` back at zero, after the last.
bool next_index(Dims& index, const Shape& shape);
std::string to_string(const Dims& dims);
std::ostream& operator<<(std::ostream& stream, const Dims& dims);

template <typename Visit>
void for_each_index(const Shape& shape, const Visit& visit) {
  Dims index = Dims::filled(shape.rank(), 0);
  for (bool more = volume(shape) > 0; more; more = next_index(index, shape)) visit(static_cast<const Dims&>(index));
}

/// A rectangular set of indices.
struct Box {
  Dims origin{};
  Shape shape{};

  static Box whole(const Shape& shape) { return {Dims::filled(shape.rank(), 0), shape}; }
  int rank() const { return shape.rank(); }
  int64_t end(int axis) const { return origin[axis] + shape[axis]; }
  bool empty() const { return std::find(shape.begin(), shape.end(), 0) != shape.end(); }
  bool contains(const Dims& index) const;
  /// Whether the box has the rank of `bounds` and lies inside them.
  bool within(const Shape& bounds) const;
  /// A copy that covers [`from`, `to`) on `axis`.
  Box with(int axis, int64_t from, int64_t to) const { return {origin.with(axis, from), shape.with(axis, to - from)}; }

  friend bool operator==(const Box&, const Box&) = default;
};

/// As slices: "[0:16, 32:40]".
std::string to_string(const Box& box);

}  // namespace tilelab
