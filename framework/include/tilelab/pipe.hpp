// A pipe is a core's in-order queue of micro-ops. A machine has a table of pipes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace tilelab {

inline constexpr std::size_t max_pipes = 12;

/// The cores that a kernel runs on. A `mixed` kernel's core is a cube core together with its two vector cores.
enum class Unit : std::uint8_t { vector, cube, mixed };

constexpr std::string_view to_string(Unit unit) {
  return std::array{"vector", "cube", "mixed"}[static_cast<std::size_t>(unit)];
}

/// What a pipe does: move data from or to global memory, or between two of the core's memories, or compute.
enum class Flow : std::uint8_t { load, store, move, compute };

class Pipe {
 public:
  static constexpr std::size_t longest_name = 13;
  /// The pipes of a vector core, which every machine has first.
  static const Pipe MTE2, V, MTE3;
  /// The pipes of a cube core, which come next. The cube core's MTE2 loads into L1.
  static const Pipe MTE2_L1, MTE1, M, FIX;

  constexpr Pipe() = default;
  constexpr Pipe(std::size_t index, std::string_view name, Flow flow)
      : index_(static_cast<std::uint8_t>(index)), flow_(flow) {
    std::copy_n(name.begin(), std::min(name.size(), longest_name), name_.begin());
  }

  /// The pipe's row in the machine's table.
  constexpr std::size_t index() const { return index_; }
  constexpr Flow flow() const { return flow_; }
  constexpr std::string_view name() const { return name_.data(); }

  friend constexpr bool operator==(const Pipe&, const Pipe&) = default;
  friend constexpr bool operator<(const Pipe& left, const Pipe& right) { return left.index_ < right.index_; }

 private:
  std::uint8_t index_ = 0;
  Flow flow_ = Flow::load;
  std::array<char, longest_name + 1> name_{};
};

inline constexpr Pipe Pipe::MTE2{0, "MTE2", Flow::load};
inline constexpr Pipe Pipe::V{1, "V", Flow::compute};
inline constexpr Pipe Pipe::MTE3{2, "MTE3", Flow::store};
inline constexpr Pipe Pipe::MTE2_L1{3, "MTE2", Flow::load};
inline constexpr Pipe Pipe::MTE1{4, "MTE1", Flow::move};
inline constexpr Pipe Pipe::M{5, "M", Flow::compute};
inline constexpr Pipe Pipe::FIX{6, "FIX", Flow::store};

}  // namespace tilelab
