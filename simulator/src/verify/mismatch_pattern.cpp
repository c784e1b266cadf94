// Says what a tensor's wrong elements have in common.
#include "verify/mismatch_pattern.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

#include "isa/opcodes.hpp"
#include "support/text.hpp"

namespace tilelab::internal {
namespace {

/// Remembers a value for as long as no other is seen.
template <typename Value>
class Unanimous {
 public:
  void see(const Value& value) {
    if (!first_) first_ = value;
    agreed_ = agreed_ && *first_ == value;
  }
  std::optional<Value> value() const { return agreed_ ? first_ : std::nullopt; }

 private:
  std::optional<Value> first_;
  bool agreed_ = true;
};

/// How often each micro-op occurs in a tile, not counting stores.
using TileKind = std::map<Opcode, int64_t>;

/// What the stores of a tensor say about its wrong elements.
struct Writers {
  int64_t stores = 0;
  int64_t wrong_stores = 0;
  int64_t wrong_written = 0;
  std::set<TileKind> kinds;
  std::set<TileKind> wrong_kinds;
  Unanimous<int> any_core, wrong_core;
  Unanimous<Dims> wrong_tile;
  /// By axis: the distance from the start, and from the end, of the stored box.
  std::array<Unanimous<int64_t>, max_rank> from_start, from_end;
};

void add_store(const Instruction& store, const TileKind& kind, const Shape& shape, const WrongSet& wrong,
               Writers& writers) {
  const Box& box = store.op.box;
  Box inside = box;
  for (int axis = 0; axis < box.rank(); ++axis)
    inside.shape[axis] = std::clamp<int64_t>(shape[axis] - box.origin[axis], 0, box.shape[axis]);
  if (inside.empty()) return;
  const int64_t before = writers.wrong_written;
  for_each_index(inside.shape, [&](const Dims& within) {
    Dims index = within;
    for (int axis = 0; axis < box.rank(); ++axis) index[axis] += box.origin[axis];
    if (!wrong.flags[position_of(index, shape)]) return;
    ++writers.wrong_written;
    for (int axis = 0; axis < box.rank(); ++axis) {
      writers.from_start[axis].see(within[axis]);
      writers.from_end[axis].see(box.shape[axis] - 1 - within[axis]);
    }
  });
  ++writers.stores;
  writers.kinds.insert(kind);
  writers.any_core.see(store.core);
  if (writers.wrong_written == before) return;
  ++writers.wrong_stores;
  writers.wrong_kinds.insert(kind);
  writers.wrong_core.see(store.core);
  writers.wrong_tile.see(store.tile.value_or(box.origin));
}

Writers find_writers(const Program& program, int tensor, const WrongSet& wrong, Mismatch& mismatch) {
  const int written = program.storage_of(tensor);
  const Shape& shape = written == tensor ? wrong.shape : program.tensors[written].type.shape();
  Writers writers;
  for (const Kernel& kernel : program.kernels) {
    std::vector<TileKind> open_tiles(kernel.cores);
    kernel.for_each_instruction([&](const Instruction& instruction) {
      TileKind& kind = open_tiles.at(instruction.core);
      if (instruction.op.opcode != Opcode::COPY_OUT) return ++kind[instruction.op.opcode] > 0;
      if (instruction.op.tensor == written) {
        add_store(instruction, kind, shape, wrong, writers);
        for (WrongElement& element : mismatch.first) {
          if (!instruction.op.box.contains(index_at(position_of(element.index, wrong.shape), shape))) continue;
          element.tile = instruction.tile.value_or(instruction.op.box.origin);
          element.core = instruction.core;
        }
      }
      kind.clear();
      return true;
    });
  }
  return writers;
}

std::optional<std::string> kind_clause(const Writers& writers) {
  if (writers.wrong_kinds.empty()) return std::nullopt;
  for (const auto& entry : *writers.wrong_kinds.begin()) {
    const auto has_it = [&](const TileKind& kind) { return kind.contains(entry.first); };
    if (!is_transfer(entry.first) && std::ranges::all_of(writers.wrong_kinds, has_it) &&
        !std::ranges::all_of(writers.kinds, has_it)) {
      return fmt::format("lie in {} tiles", to_string(entry.first));
    }
  }
  if (writers.wrong_kinds.size() > 1 || writers.kinds.size() == 1) return std::nullopt;
  std::vector<std::string> counts;
  for (const auto& [opcode, count] : *writers.wrong_kinds.begin())
    counts.push_back(fmt::format("{} {}", count, to_string(opcode)));
  return "lie in tiles with " + joined(counts, " and ");
}

std::string line_name(int axis, int rank, std::string_view which) {
  if (axis >= rank - 2) return fmt::format("the {} {}", which, axis == rank - 1 ? "column" : "row");
  return fmt::format("the {} slice of axis {}", which, axis);
}

void add_place_clauses(const WrongSet& wrong, const Writers& writers, bool tiles_share_axes,
                       std::vector<std::string>& clauses) {
  const int rank = wrong.shape.rank();
  std::array<Unanimous<int64_t>, max_rank> shared;
  int64_t position = 0;
  for_each_index(wrong.shape, [&](const Dims& index) {
    if (!wrong.flags[position++]) return;
    for (int axis = 0; axis < rank; ++axis) shared[axis].see(index[axis]);
  });
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (wrong.shape[axis] == 1) continue;
    const std::optional<int64_t> at = shared[axis].value();
    const bool first_in_tile = writers.from_start[axis].value() == 0;
    const bool last_in_tile = writers.from_end[axis].value() == 0;
    if (at == 0 || at == wrong.shape[axis] - 1) {
      clauses.push_back("lie in " + line_name(axis, rank, at == 0 ? "first" : "last"));
    } else if (at) {
      clauses.push_back(fmt::format("have index {} on axis {}", *at, axis));
    } else if (tiles_share_axes && first_in_tile != last_in_tile) {
      clauses.push_back(
          fmt::format("lie in {} of their tile", line_name(axis, rank, first_in_tile ? "first" : "last")));
    }
  }
}

}  // namespace

void trace_mismatch(const Program& program, int tensor, const WrongSet& wrong, Mismatch& mismatch) {
  const Writers writers = find_writers(program, tensor, wrong, mismatch);
  if (mismatch.count == 1) return;
  std::vector<std::string> clauses;
  if (writers.wrong_written == 0) clauses.emplace_back("were never written");
  if (const auto clause = kind_clause(writers)) clauses.push_back(*clause);
  add_place_clauses(wrong, writers, program.storage_of(tensor) == tensor, clauses);
  if (writers.wrong_stores == 1 && writers.stores > 1)
    clauses.push_back("lie in the tile at " + to_string(*writers.wrong_tile.value()));
  if (writers.wrong_stores > 1 && writers.wrong_core.value() && !writers.any_core.value()) {
    clauses.push_back(fmt::format("come from core {}", *writers.wrong_core.value()));
  }
  const auto hold = [&](Bits bits, std::string_view where) {
    clauses.push_back(fmt::format("hold {}{}", element_text(bits, mismatch.dtype), where));
  };
  if (wrong.against_dump && wrong.one_expected) hold(mismatch.first[0].expected, " in the dump");
  if (wrong.one_value) hold(mismatch.first[0].got, wrong.against_dump ? " in the simulation" : "");
  if (wrong.one_step_off)
    clauses.emplace_back(is_float(mismatch.dtype) ? "are within 1 ulp, as after another rounding" : "are off by 1");
  if (!clauses.empty()) mismatch.pattern = fmt::format("all {} {}", grouped(mismatch.count), joined(clauses, "; all "));
}

}  // namespace tilelab::internal
