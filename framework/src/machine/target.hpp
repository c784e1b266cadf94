// What a program is lowered for: the chip's own instructions, or a library that can express only some of them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace tilelab::internal {

/// The rules that a target adds to the chip's. docs/emit.md says what each rule costs.
struct Target {
  std::string_view name;
  /// A load may land inside a block, and may share a buffer with vector work that came before it.
  bool loads_anywhere = true;
  /// The number operand of an fp16 op is rounded to fp16.
  bool rounds_numbers = false;
  /// A cast from fp32 to fp32 can round to a whole number, as FLOOR, CEIL and ROUND need.
  bool casts_to_whole_floats = true;
  /// An `MMAD` may round fp32 to HF32.
  bool has_hf32 = true;
  /// An output may be a view of an input, of another output or of a larger tensor.
  bool shares_outputs = true;
  /// Each instruction works on one plane of rows that start on blocks, and masks are bits: see planes.hpp.
  bool needs_planes = false;
  /// The limits of such a plane.
  std::int64_t most_pitch_blocks = 0;
  std::int64_t most_loaded_rows = 0;
};

inline constexpr std::array targets = {
    Target{"chip"},
    Target{.name = "pto",
           .loads_anywhere = false,
           .rounds_numbers = true,
           .casts_to_whole_floats = false,
           .has_hf32 = false,
           .shares_outputs = false,
           .needs_planes = true,
           .most_pitch_blocks = 255,
           .most_loaded_rows = 4095},
};

/// Throws `Error`, with the nearest name, for an unknown target.
Target parse_target(std::string_view name);

}  // namespace tilelab::internal
