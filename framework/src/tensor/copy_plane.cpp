// The inner two loops of a strided copy, in one version for each kind of geometry.
#include "tensor/copy_plane.hpp"

#include <cstring>
#include <tilelab/error.hpp>
#include <utility>

#include "support/unaligned.hpp"

namespace tilelab::internal {
namespace {

/// Every 64-bit target has registers of this size, so no build flag is needed.
constexpr int64_t register_bytes = 16;

template <typename Element>
struct RegisterOf {
  using Type [[gnu::vector_size(register_bytes)]] = Element;
};
template <typename Element>
using Register = typename RegisterOf<Element>::Type;
template <typename Element>
constexpr int64_t bytes_in = sizeof(Element);
template <typename Element>
constexpr int64_t lanes_of = register_bytes / bytes_in<Element>;

// The functions below read the plane into locals first: a store of bytes could alias it, and force reloads.

template <typename CopyRow>
void for_each_row(const CopyPlane plane, std::byte* dst, const std::byte* src, const CopyRow& copy_row) {
  for (int64_t row = 0; row < plane.rows; ++row)
    copy_row(dst + row * plane.dst_row_step, src + row * plane.src_row_step);
}

/// Copies rows of one to two times `Count` words, as a first and a last `Count` words that may overlap.
template <typename Word, int Count = 1>
void copy_short_rows(const CopyPlane& plane, std::byte* dst, const std::byte* src) {
  const int64_t tail = plane.row_bytes - Count * bytes_in<Word>;
  for_each_row(plane, dst, src, [tail](std::byte* to, const std::byte* from) {
    // Rows this short are a strip of a wider array, and the strips to its right come next.
    if constexpr (Count > 1) __builtin_prefetch(from + 8 * register_bytes, 0, 2);
    std::array<Word, Count> first;
    std::array<Word, Count> last;
#pragma GCC unroll 4
    for (int word = 0; word < Count; ++word) {
      first[word] = load_unaligned<Word>(from + word * bytes_in<Word>);
      last[word] = load_unaligned<Word>(from + tail + word * bytes_in<Word>);
    }
#pragma GCC unroll 4
    for (int word = 0; word < Count; ++word) store_unaligned(to + word * bytes_in<Word>, first[word]);
#pragma GCC unroll 4
    for (int word = 0; word < Count; ++word) store_unaligned(to + tail + word * bytes_in<Word>, last[word]);
  });
}

void copy_long_rows(const CopyPlane& plane, std::byte* dst, const std::byte* src) {
  for_each_row(plane, dst, src,
               [bytes = plane.row_bytes](std::byte* to, const std::byte* from) { std::memmove(to, from, bytes); });
}

PlaneCopier row_copier(int64_t row_bytes) {
  if (row_bytes < 2) return copy_short_rows<std::uint8_t>;
  if (row_bytes < 4) return copy_short_rows<std::uint16_t>;
  if (row_bytes < 8) return copy_short_rows<std::uint32_t>;
  if (row_bytes <= 16) return copy_short_rows<std::uint64_t>;
  if (row_bytes <= 32) return copy_short_rows<Register<std::uint8_t>>;
  if (row_bytes <= 64) return copy_short_rows<Register<std::uint8_t>, 2>;
  if (row_bytes <= 128) return copy_short_rows<Register<std::uint8_t>, 4>;
  return copy_long_rows;
}

/// Repeats each row's one source element along rows of at least `Width` bytes.
template <typename Element, int64_t Width>
void fill_rows(const CopyPlane& plane, std::byte* dst, const std::byte* src) {
  for_each_row(plane, dst, src, [tail = plane.row_bytes - Width](std::byte* to, const std::byte* from) {
    const Register<Element> pattern = Register<Element>{} + load_unaligned<Element>(from);
    if constexpr (Width < register_bytes) {
      std::memcpy(to, &pattern, Width);
    } else {
#pragma GCC unroll 4
      for (int64_t offset = 0; offset < tail; offset += Width) store_unaligned(to + offset, pattern);
    }
    std::memcpy(to + tail, &pattern, Width);
  });
}

/// For rows of two elements or more.
template <typename Element>
PlaneCopier row_filler(int64_t row_bytes) {
  if (row_bytes < 4) return fill_rows<Element, 2>;
  if (row_bytes < 8) return fill_rows<Element, 4>;
  if (row_bytes < register_bytes) return fill_rows<Element, 8>;
  return fill_rows<Element, register_bytes>;
}

/// Words first, then within words by shifts: plain x86-64 has no shuffle of smaller lanes.
template <typename Element>
Register<std::uint32_t> reversed_lanes(Register<std::uint32_t> words) {
  if constexpr (sizeof(Element) == 8) return __builtin_shufflevector(words, words, 2, 3, 0, 1);
  words = __builtin_shufflevector(words, words, 3, 2, 1, 0);
  if constexpr (sizeof(Element) <= 2) words = words << 16 | words >> 16;
  if constexpr (sizeof(Element) == 1) words = (words & 0x00FF00FFU) << 8 | (words >> 8 & 0x00FF00FFU);
  return words;
}

/// For rows of at least one register.
template <typename Element>
void copy_reversed_rows(const CopyPlane& plane, std::byte* dst, const std::byte* src) {
  for_each_row(plane, dst, src, [tail = plane.row_bytes - register_bytes](std::byte* to, const std::byte* from) {
    const auto copy_at = [&](int64_t offset) {
      const std::byte* lowest = from - (offset + register_bytes - bytes_in<Element>);
      store_unaligned(to + offset, reversed_lanes<Element>(load_unaligned<Register<std::uint32_t>>(lowest)));
    };
    for (int64_t offset = 0; offset < tail; offset += register_bytes) copy_at(offset);
    copy_at(tail);
  });
}

/// Lanes of `left` and `right` in turn, starting at lane `First` of each.
template <std::size_t First, typename Vector, std::size_t... Lane>
Vector interleaved(Vector left, Vector right, std::index_sequence<Lane...> /*lanes*/) {
  return __builtin_shufflevector(left, right, (First + Lane / 2 + Lane % 2 * sizeof...(Lane))...);
}

/// Interleaving the two halves of a square of n registers log2(n) times transposes it.
template <typename Element>
void transpose_block(std::byte* dst, int64_t dst_row_step, const std::byte* src, int64_t src_step) {
  constexpr std::size_t lanes = lanes_of<Element>;
  constexpr int rounds = std::countr_zero(lanes);
  constexpr auto each_lane = std::make_index_sequence<lanes>();
  std::array<Register<Element>, lanes> block;
#pragma GCC unroll 16
  for (int64_t line = 0; line < lanes_of<Element>; ++line)
    block[line] = load_unaligned<Register<Element>>(src + line * src_step);
#pragma GCC unroll 4
  for (int round = 0; round < rounds; ++round) {
    const auto before = block;
#pragma GCC unroll 8
    for (std::size_t line = 0; line < lanes / 2; ++line) {
      block[2 * line] = interleaved<0>(before[line], before[line + lanes / 2], each_lane);
      block[2 * line + 1] = interleaved<lanes / 2>(before[line], before[line + lanes / 2], each_lane);
    }
  }
#pragma GCC unroll 16
  for (int64_t line = 0; line < lanes_of<Element>; ++line) store_unaligned(dst + line * dst_row_step, block[line]);
}

/// For planes of at least one block. The last block of each side overlaps the one before it.
template <typename Element>
void copy_transposed(const CopyPlane& shared_plane, std::byte* dst, const std::byte* src) {
  constexpr int64_t lanes = lanes_of<Element>;
  const CopyPlane plane = shared_plane;
  for (int64_t next_row = 0; next_row < plane.rows; next_row += lanes) {
    const int64_t row = std::min(next_row, plane.rows - lanes);
    for (int64_t next_column = 0; next_column < plane.columns; next_column += lanes) {
      const int64_t column = std::min(next_column, plane.columns - lanes);
      transpose_block<Element>(dst + row * plane.dst_row_step + column * bytes_in<Element>, plane.dst_row_step,
                               src + column * plane.src_step + row * bytes_in<Element>, plane.src_step);
    }
  }
}

template <typename Element>
void copy_each_element(const CopyPlane& shared_plane, std::byte* dst, const std::byte* src) {
  const CopyPlane plane = shared_plane;
  for_each_row(plane, dst, src, [&plane](std::byte* to, const std::byte* from) {
#pragma GCC unroll 4
    for (int64_t column = 0; column < plane.columns; ++column) {
      store_unaligned(to + column * plane.dst_step, load_unaligned<Element>(from + column * plane.src_step));
    }
  });
}

/// A few long runs cost less than many short ones.
template <typename Element>
void copy_down_columns(const CopyPlane& plane, std::byte* dst, const std::byte* src) {
  CopyPlane turned = plane;
  std::swap(turned.rows, turned.columns);
  std::swap(turned.dst_row_step, turned.dst_step);
  std::swap(turned.src_row_step, turned.src_step);
  copy_each_element<Element>(turned, dst, src);
}

template <typename Element>
PlaneCopier plane_copier(const CopyPlane& plane) {
  constexpr int64_t size = bytes_in<Element>;
  if (plane.columns == 1 || (plane.dst_step == size && plane.src_step == size)) return row_copier(plane.row_bytes);
  if (plane.dst_step == size && plane.src_step == 0) return row_filler<Element>(plane.row_bytes);
  if (plane.dst_step == size && plane.columns >= lanes_of<Element>) {
    if (plane.src_step == -size) return copy_reversed_rows<Element>;
    if (plane.src_row_step == size && plane.rows >= lanes_of<Element>) return copy_transposed<Element>;
  }
  return plane.columns < 8 && plane.rows > plane.columns ? copy_down_columns<Element> : copy_each_element<Element>;
}

}  // namespace

PlaneCopier choose_plane_copier(const CopyPlane& plane, int element_size) {
  switch (element_size) {
    case 1:
      return plane_copier<std::uint8_t>(plane);
    case 2:
      return plane_copier<std::uint16_t>(plane);
    case 4:
      return plane_copier<std::uint32_t>(plane);
    case 8:
      return plane_copier<std::uint64_t>(plane);
    default:
      throw InternalError("a strided copy takes elements of 1, 2, 4 or 8 bytes");
  }
}

}  // namespace tilelab::internal
