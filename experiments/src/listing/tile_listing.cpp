// Picks the tiles that a listing shows.
#include "listing/tile_listing.hpp"

#include <map>

#include "isa/operands.hpp"

namespace tilelab::internal {
namespace {

constexpr std::size_t max_kinds_listed = 12;
constexpr int64_t max_tiles_looked_at = 100'000;

using TileInstructions = std::vector<Instruction>;

/// Visits each run of micro-ops that share a core and a tile, until `visit` returns false.
void for_each_tile_run(const Kernel& kernel, const std::function<bool(const TileInstructions&)>& visit) {
  TileInstructions run;
  bool more = true;
  kernel.for_each_instruction([&](const Instruction& next) {
    if (!run.empty() && (next.core != run.front().core || next.tile != run.front().tile)) {
      more = visit(run);
      run.clear();
    }
    run.push_back(next);
    return more;
  });
  if (more && !run.empty()) visit(run);
}

ListedTile described(const TileInstructions& run, const Kernel& kernel, const Program& program) {
  ListedTile tile{.core = run.front().core,
                  .origin = run.front().tile,
                  .rows = buffer_rows(run, kernel),
                  .bursts = burst_groups(run, program)};
  for (const Instruction& instruction : run) tile.micro_ops.push_back(describe(instruction.op, kernel, program));
  return tile;
}

std::vector<int64_t> kind_of(const TileInstructions& run) {
  std::vector<int64_t> kind;
  for (const Instruction& instruction : run) {
    const MicroOp& op = instruction.op;
    kind.push_back(static_cast<int64_t>(op.opcode));
    for_each_view(op, [&](const View& view) {
      kind.push_back(view.rank());
      kind.insert(kind.end(), view.shape.begin(), view.shape.end());
    });
  }
  return kind;
}

Omissions list_kinds(const Kernel& kernel, const Program& program,
                     const std::function<void(const ListedTile&)>& visit) {
  std::map<std::vector<int64_t>, std::size_t> places;  // in `listed`, or past its end for a kind left out
  std::vector<ListedTile> listed;
  Omissions omissions;
  int64_t looked_at = 0;
  for_each_tile_run(kernel, [&](const TileInstructions& run) {
    if (looked_at++ == max_tiles_looked_at) {
      omissions.looked_at = max_tiles_looked_at;
      return false;
    }
    const auto [entry, is_new] = places.try_emplace(kind_of(run), places.size());
    if (entry->second < listed.size()) ++listed[entry->second].alike;
    if (is_new && listed.size() < max_kinds_listed) listed.push_back(described(run, kernel, program));
    return true;
  });
  for (const ListedTile& tile : listed) visit(tile);
  omissions.kinds = std::ssize(places) - std::ssize(listed);
  return omissions;
}

}  // namespace

Omissions list_tiles(const Kernel& kernel, const Program& program, bool all,
                     const std::function<void(const ListedTile&)>& visit) {
  if (!all) return list_kinds(kernel, program, visit);
  for_each_tile_run(kernel, [&](const TileInstructions& run) {
    visit(described(run, kernel, program));
    return true;
  });
  return {};
}

}  // namespace tilelab::internal
