// What each number of a machine file means, for `tilelab machines --keys` and the manual.
#include "machine/key_meanings.hpp"

#include <fnmatch.h>

#include <array>

namespace tilelab::internal {
namespace {

constexpr auto meanings = std::to_array<KeyMeaning>({
    {"cores", "The vector cores."},
    {"cube_cores", "The cube cores. Setting only `cores` makes them half as many."},
    {"clock_mhz", "The cores' clock."},
    {"ub_bytes", "Each vector core's unified buffer."},
    {"ub_reserved_bytes", "The part of the UB that the compiler keeps."},
    {"block_bytes", "The UB's unit of alignment, a power of two."},
    {"max_bursts", "The most bursts in one transfer instruction."},
    {"memory_bytes", "The size of global memory."},
    {"memory_gb_per_s", "Its peak rate, for all cores together."},
    {"memory_turnaround", "How much longer it takes when half the traffic is reads."},
    {"l2_bytes", "The size of the L2."},
    {"l2_gb_per_s", "Its rate, for all cores together."},
    {"l2_overflow", "How many L2 sizes of traffic leave nothing of an older tensor."},
    {"l2_dirty_share", "The most of the L2 that unwritten stores may fill."},
    {"l2_write_lag", "The share of a run's stores that is unwritten at its end."},
    {"line_bytes", "The line that a burst should cover whole."},
    {"sector_bytes", "The part of a line that it should cover whole."},
    {"misaligned_rate", "The memory's relative rate for a burst that starts off a line."},
    {"misaligned_span", "How many of that burst's bytes are slowed."},
    {"miss_latency", "What a miss of the L2 adds to a latency."},
    {"latency_overlap", "The share of a transfer's streaming that hides latency."},
    {"launch.base_us", "The time to start a kernel."},
    {"launch.per_core_us", "What each core adds to that."},
    {"cube.*launch_us", "What a matmul, a conv or a mixed kernel adds to that."},
    {"cube.workspace_bytes", "The part of the L2 that a cube core shares with its vector cores."},
    {"cube.*_bytes", "The sizes of l1, l0a, l0b, l0c and bias_table."},
    {"cube.*_bytes_per_cycle", "The rates of moves into l0b and bias_table."},
    {"*.latency", "The time until a transfer's data has arrived."},
    {"*.issue", "The cost of each transfer instruction."},
    {"*.per_burst", "The cost of each burst."},
    {"*.per_partial_*", "The cost of a burst that touches part of a line or a sector."},
    {"*.per_ragged_burst", "The cost of a burst that isn't whole blocks."},
    {"*.bytes_per_cycle", "The rate of a core's link."},
    {"*.l2_bytes_per_cycle", "A load's rate for bytes that hit the L2."},
    {"vector.repeat_bytes", "The vector unit's width."},
    {"vector.partial_row", "What a micro-op pays once if its rows don't fill that."},
    {"vector.bf16_conversion", "The cost of each repeat and operand of bf16 arithmetic in a what-if."},
    {"vector.row_broadcast", "The cost of each repeat of blocks that an element is spread over."},
    {"vector.gather_per_element", "The cost of each element that is out of phase."},
    {"vector.transpose_bytes_per_cycle", "The rate of transposing 16 by 16 squares."},
    {"vector.pick_per_repeat", "The cost of each repeat from which every second element is picked."},
    {"scalar.handover", "The cost of passing work to the scalar unit and back."},
    {"scalar.per_element", "The cost of each element that it moves."},
    {"scalar.per_index", "The cost of reading an index, and making its address."},
    {"instructions.*.startup", "An opcode's fixed cost. ADDS is ADD with a number, and so on."},
    {"instructions.*.per_*", "Its cost per repeat, row or element."},
});

}  // namespace

bool KeyMeaning::covers(const std::string& key) const { return fnmatch(pattern, key.c_str(), 0) == 0; }

std::span<const KeyMeaning> key_meanings() { return meanings; }

}  // namespace tilelab::internal
